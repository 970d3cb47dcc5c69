//! Beam search over the known pieces: each layer expands the best nodes of the previous one until its budget is
//! exhausted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::network::{Network, SCORE_PER_ROW};
use super::position::{Position, SearchContext};
use crate::movegen::Move;

pub const TOP_OUT_SCORE: i32 = -40 * SCORE_PER_ROW;

/// The progress of a search, from which the caller enforces its budget.
#[derive(Clone, Copy)]
pub struct SearchProgress {
    /// The number of completed layers.
    pub layer: usize,
    pub layer_count: usize,
    /// The number of nodes expanded into the current layer.
    pub expanded_count: usize,
}

/// A sequence of moves from the start position.
#[derive(Clone, Copy)]
pub struct SearchPath {
    /// An index into the search's `first_moves`.
    pub first_move_index: usize,
    pub end: Position,
    pub length: usize,
    pub score: i32,
    reward: i32,
}

/// An unexpanded node. Most are never expanded, so it stores only its parent's index and its move.
struct ChildNode {
    parent: u32,
    last_move: Move,
}

#[derive(Default)]
struct Layer {
    parents: Vec<SearchPath>,
    children: Vec<ChildNode>,
    /// The score and index of each child.
    ranking: Vec<(i32, Reverse<u32>)>,
}

pub struct Search<'a> {
    pub network: &'a Network,
    pub context: &'a SearchContext,
    pub depth: usize,
}

/// Discounts `score` by about 3% for each of `move_count` moves.
fn discount_score(score: i32, move_count: usize) -> i32 {
    const DISCOUNT_FACTORS_Q10: [i32; 7] = [1024, 992, 961, 931, 902, 874, 846];
    (score * DISCOUNT_FACTORS_Q10[move_count]) >> 10
}

impl Search<'_> {
    /// Returns the best of the longest paths that do not top out. Each of `first_moves` has a score bias.
    pub fn find_best_path(
        &self,
        start: Position,
        first_moves: &[(Move, i32)],
        should_continue: &mut dyn FnMut(SearchProgress) -> bool,
    ) -> Option<SearchPath> {
        let layer_count = self.depth.min(self.context.queue.len());
        let mut layer = Layer::default();
        for (first_move_index, &(placement, bias)) in first_moves.iter().enumerate() {
            layer.parents.push(SearchPath {
                first_move_index,
                end: start,
                length: 0,
                score: 0,
                reward: bias,
            });
            self.add_child(&mut layer, placement);
        }
        let mut best = None;
        for finished_count in 1..=layer_count {
            let (mut ranking, mut next) = (BinaryHeap::from(layer.ranking), Layer::default());
            while let Some((score, Reverse(child_index))) = ranking.pop() {
                let ChildNode { parent, last_move } = layer.children[child_index as usize];
                let path =
                    SearchPath { score, ..self.extend_path(&layer.parents[parent as usize], last_move)? };
                if next.parents.is_empty() {
                    best = Some(path);
                }
                // Skip transpositions, which have equal scores and are therefore adjacent in the ranking.
                if next
                    .parents
                    .iter()
                    .rev()
                    .take_while(|other| other.score == score)
                    .any(|other| other.end == path.end)
                {
                    continue;
                }
                let progress =
                    SearchProgress { layer: finished_count, layer_count, expanded_count: next.parents.len() };
                if finished_count == layer_count || !next.children.is_empty() && !should_continue(progress) {
                    break;
                }
                next.parents.push(path);
                path.end.for_each_move(self.context, |placement| self.add_child(&mut next, placement));
            }
            layer = next;
        }
        best
    }

    #[inline(always)]
    fn extend_path(&self, path: &SearchPath, placement: Move) -> Option<SearchPath> {
        let mut end = path.end;
        let sent_rows = end.apply_move(self.context, placement)?;
        let reward = path.reward + discount_score(i32::from(sent_rows) * SCORE_PER_ROW, path.length);
        Some(SearchPath { end, reward, length: path.length + 1, ..*path })
    }

    /// Adds `last_move` as a child of the last parent in `layer`.
    fn add_child(&self, layer: &mut Layer, last_move: Move) {
        let parent = layer.parents.len() - 1;
        if let Some(path) = self.extend_path(&layer.parents[parent], last_move) {
            let score = path.reward
                + discount_score(self.network.evaluate_position(&path.end, self.context), path.length);
            layer.ranking.push((score, Reverse(layer.children.len() as u32)));
            layer.children.push(ChildNode { parent: parent as u32, last_move });
        }
    }
}
