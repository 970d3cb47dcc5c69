use downstack_engine::Tick;
use downstack_protocol::{BoardView, Change};

/// The maximum number of changes to apply to a keyframe when seeking.
const CHANGES_PER_KEYFRAME: usize = 512;

/// One board's whole game, indexed for seeking.
pub struct Track {
    changes: Vec<(Tick, Change)>,
    keyframes: Vec<BoardView>,
    last_tick: Tick,
}

impl Track {
    pub fn new(mut view: BoardView, changes: Vec<(Tick, Change)>, last_tick: Tick) -> Self {
        let mut keyframes = vec![view.clone()];
        for chunk in changes.as_chunks::<CHANGES_PER_KEYFRAME>().0 {
            chunk.iter().for_each(|(_, change)| view.apply_change(change));
            keyframes.push(view.clone());
        }
        Self { changes, keyframes, last_tick }
    }

    fn count_changes_before(&self, tick: Tick) -> usize {
        self.changes.partition_point(|&(change_tick, _)| change_tick < tick)
    }

    /// The board's tick at replay `tick`, clamped to its last tick.
    pub fn clamp_tick(&self, tick: Tick) -> Tick {
        tick.min(self.last_tick)
    }

    /// The board at the start of `tick`.
    pub fn build_view_at(&self, tick: Tick) -> BoardView {
        let count = self.count_changes_before(tick);
        let mut view = self.keyframes[count / CHANGES_PER_KEYFRAME].clone();
        self.changes[count - count % CHANGES_PER_KEYFRAME..count]
            .iter()
            .for_each(|(_, change)| view.apply_change(change));
        view.tick = self.clamp_tick(tick);
        view
    }

    pub fn get_changes_between(&self, from: Tick, to: Tick) -> &[(Tick, Change)] {
        &self.changes[self.count_changes_before(from)..self.count_changes_before(to)]
    }

    /// The tick after the next lock if `is_forward`, and otherwise after the previous lock.
    pub fn find_lock_boundary(&self, tick: Tick, is_forward: bool) -> Option<Tick> {
        let tick_after_lock = |(change_tick, change): &(Tick, Change)| {
            matches!(change, Change::Lock { .. }).then_some(change_tick + 1)
        };
        match is_forward {
            true => self.changes[self.count_changes_before(tick)..].iter().find_map(tick_after_lock),
            false => self.changes[..self.count_changes_before(tick.saturating_sub(1))]
                .iter()
                .rev()
                .find_map(tick_after_lock),
        }
    }
}
