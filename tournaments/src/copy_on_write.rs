//! Collections that fork in constant time. A fork borrows its base and copies an item on the first write to it.

use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CowVec<'a, T> {
    /// Empty unless this is a fork.
    base: &'a [T],
    /// Modified copies of items in `base`, by index.
    overrides: BTreeMap<usize, T>,
    /// The items after `base`.
    tail: Vec<T>,
}

impl<T> Default for CowVec<'_, T> {
    fn default() -> Self {
        Self { base: &[], overrides: BTreeMap::new(), tail: Vec::new() }
    }
}

impl<T: Clone> CowVec<'_, T> {
    pub fn fork(&self) -> CowVec<'_, T> {
        assert!(self.base.is_empty(), "a fork cannot be forked");
        CowVec { base: &self.tail, ..CowVec::default() }
    }

    pub fn len(&self) -> usize {
        self.base.len() + self.tail.len()
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        match self.base.get(index) {
            Some(item) => Some(self.overrides.get(&index).unwrap_or(item)),
            None => self.tail.get(index - self.base.len()),
        }
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        match self.base.get(index) {
            Some(item) => Some(self.overrides.entry(index).or_insert_with(|| item.clone())),
            None => self.tail.get_mut(index - self.base.len()),
        }
    }

    pub fn push(&mut self, item: T) {
        self.tail.push(item);
    }

    pub fn truncate(&mut self, length: usize) {
        self.tail.truncate(length.saturating_sub(self.base.len()));
        self.base = &self.base[..length.min(self.base.len())];
        self.overrides.split_off(&length);
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        let base = self.base.iter().enumerate();
        base.map(|(index, item)| self.overrides.get(&index).unwrap_or(item)).chain(&self.tail)
    }

    /// Yields `(original, copy)` for each base item that has been written to, in index order.
    pub fn modified_items(&self) -> impl Iterator<Item = (&T, &T)> {
        self.overrides.iter().map(|(&index, copy)| (&self.base[index], copy))
    }

    /// Finds the first item at or after index `start` that has been written to or pushed.
    pub fn find_next_written(&self, start: usize) -> Option<&T> {
        let copy = self.overrides.range(start..).next().map(|(_, copy)| copy);
        copy.or_else(|| self.tail.get(start.saturating_sub(self.base.len())))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CowMap<'a, K, V> {
    /// `None` unless this is a fork.
    base: Option<&'a BTreeMap<K, V>>,
    /// Inserted entries, and modified copies of entries in `base`.
    written: BTreeMap<K, V>,
}

impl<K, V> Default for CowMap<'_, K, V> {
    fn default() -> Self {
        Self { base: None, written: BTreeMap::new() }
    }
}

impl<K: Copy + Ord, V: Clone> CowMap<'_, K, V> {
    pub fn fork(&self) -> CowMap<'_, K, V> {
        CowMap { base: Some(self.as_map()), written: BTreeMap::new() }
    }

    pub fn get(&self, key: K) -> Option<&V> {
        self.written.get(&key).or_else(|| self.base?.get(&key))
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        match self.base.and_then(|base| base.get(&key)) {
            Some(value) => Some(self.written.entry(key).or_insert_with(|| value.clone())),
            None => self.written.get_mut(&key),
        }
    }

    pub fn get_or_insert_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        let base = self.base;
        self.written
            .entry(key)
            .or_insert_with(|| base.and_then(|base| base.get(&key)).cloned().unwrap_or_default())
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.written.insert(key, value);
    }

    /// Panics on a fork.
    pub fn remove(&mut self, key: K) {
        assert!(self.base.is_none(), "a fork does not support removal");
        self.written.remove(&key);
    }

    /// The whole map. Panics on a fork.
    pub fn as_map(&self) -> &BTreeMap<K, V> {
        assert!(self.base.is_none(), "a fork has no single underlying map");
        &self.written
    }

    /// The keys that have been inserted or written to since the fork.
    pub fn written_keys(&self) -> impl Iterator<Item = K> {
        self.written.keys().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_fork_tracks_writes_across_truncation() {
        let mut root = CowVec::default();
        (0..4).for_each(|item| root.push(item));
        let mut fork = root.fork();
        for index in [1, 3] {
            *fork.get_mut(index).unwrap() += 10;
        }
        fork.truncate(3);
        fork.push(7);
        assert!(fork.iter().eq(&[0, 11, 2, 7]));
        assert!(fork.modified_items().eq([(&1, &11)]));
        assert_eq!([0, 2, 4].map(|start| fork.find_next_written(start)), [Some(&11), Some(&7), None]);
        assert!(root.iter().eq(&[0, 1, 2, 3]));
    }

    #[test]
    fn map_fork_copies_only_written_entries() {
        let mut root = CowMap::default();
        (1..=3).for_each(|key| root.insert(key, key));
        let mut fork = root.fork();
        *fork.get_mut(1).unwrap() += 10;
        for key in [2, 4] {
            *fork.get_or_insert_default(key) += 10;
        }
        assert_eq!([1, 2, 3, 4].map(|key| fork.get(key).copied()), [11, 12, 3, 10].map(Some));
        assert!(fork.written_keys().eq([1, 2, 4]));
        assert_eq!(root.get(1), Some(&1));
    }
}
