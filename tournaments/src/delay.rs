//! The broadcast delay: a second copy of the tournament that applies each batch of events late.

use std::collections::VecDeque;

use crate::{Event, Tournament};

/// The tournament as far as the public may know it.
pub(crate) struct DelayedTournament {
    pub tournament: Tournament,
    /// Batches that are not public yet, each with its publication time.
    hidden_batches: VecDeque<(i64, Vec<Event>)>,
}

impl DelayedTournament {
    pub fn new(tournament: Tournament) -> Self {
        Self { tournament, hidden_batches: VecDeque::new() }
    }

    pub fn push_batch(&mut self, publish_at: i64, events: Vec<Event>) {
        self.hidden_batches.push_back((publish_at, events));
    }

    /// Applies the batches that are due at `now`. A batch never overtakes an earlier one.
    pub fn publish_due_batches(&mut self, now: i64) {
        while let Some((_, events)) = self.hidden_batches.pop_front_if(|(publish_at, _)| *publish_at <= now) {
            events.iter().for_each(|event| self.tournament.apply_event(event));
        }
    }

    pub fn next_publication_time(&self) -> Option<i64> {
        self.hidden_batches.front().map(|&(publish_at, _)| publish_at)
    }

    pub fn hidden_batch_count(&self) -> usize {
        self.hidden_batches.len()
    }
}
