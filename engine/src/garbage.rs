use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::{Seat, Tick};

/// Garbage rows that have been received but not yet inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingGarbage {
    pub rows: u16,
    /// Bit `x` is set where column `x` has a gap.
    pub holes: u16,
    /// The first tick on which the rows can rise.
    #[serde(rename = "ripe_at")]
    pub ready_tick: Tick,
}

/// Running totals of the rows exchanged with one other board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PeerGarbageTotals {
    pub sent: u32,
    pub received: u32,
    /// Received rows that were cancelled by this board's rows in flight.
    pub crossed: u32,
    /// The number of sent rows that the peer has received or that were cancelled in flight.
    #[serde(rename = "settled")]
    acknowledged: u32,
}

/// Totals of the rows that have left a board's garbage queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GarbageTotals {
    pub cancelled: u32,
    pub risen: u32,
}

/// One board's garbage queue, and its per-peer state for cancelling rows in flight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Garbage {
    pending: ArrayVec<PendingGarbage, 48>,
    peers: Vec<PeerGarbageTotals>,
    #[serde(rename = "ledger")]
    totals: GarbageTotals,
}

impl Garbage {
    pub fn new(seat_count: usize) -> Self {
        Self {
            pending: ArrayVec::new(),
            peers: vec![PeerGarbageTotals::default(); seat_count],
            totals: GarbageTotals::default(),
        }
    }

    pub fn pending(&self) -> &[PendingGarbage] {
        &self.pending
    }

    pub fn pending_rows(&self) -> u32 {
        self.pending.iter().map(|pending| u32::from(pending.rows)).sum()
    }

    pub fn peers(&self) -> &[PeerGarbageTotals] {
        &self.peers
    }

    pub fn totals(&self) -> GarbageTotals {
        self.totals
    }

    pub(crate) fn add_peer(&mut self) {
        self.peers.push(PeerGarbageTotals::default());
    }

    /// Records `rows` as sent to `target`, and returns the total received from `target`.
    pub fn record_sent_rows(&mut self, target: Seat, rows: u16) -> u32 {
        self.peers.get_mut(usize::from(target)).map_or(0, |peer| {
            peer.sent += u32::from(rows);
            peer.received
        })
    }

    /// Queues `attack`, minus this board's rows in flight: those sent to `from` beyond its `received_rows`. The sender
    /// does the same, so both boards cancel the same rows. If `received_rows` is `None`, nothing is cancelled.
    pub fn receive_attack(&mut self, from: Seat, received_rows: Option<u32>, mut attack: PendingGarbage) {
        if let Some(peer) = self.peers.get_mut(usize::from(from)) {
            peer.received += u32::from(attack.rows);
            if let Some(received_rows) = received_rows {
                let first_unacknowledged = peer.acknowledged.max(received_rows);
                let crossed = peer.sent.saturating_sub(first_unacknowledged).min(attack.rows.into());
                peer.acknowledged = first_unacknowledged + crossed;
                peer.crossed += crossed;
                attack.rows -= crossed as u16;
            }
        }
        // A full queue already holds more than a board can survive, so its last hole may be shared.
        if attack.rows > 0
            && self.pending.try_push(attack).is_err()
            && let Some(last) = self.pending.last_mut()
        {
            last.rows = last.rows.saturating_add(attack.rows);
        }
    }

    /// Cancels the oldest pending rows, ready or not, against `attack`. Returns the remaining attack rows.
    pub fn cancel_rows(&mut self, mut attack: u16) -> u16 {
        while let Some(taken) = self.take_oldest(attack, Tick::MAX) {
            attack -= taken.rows;
            self.totals.cancelled += u32::from(taken.rows);
        }
        attack
    }

    /// Dequeues up to `cap` rows that are ready on tick `now`, one attack at a time.
    pub fn take_ready_rows(&mut self, now: Tick, mut cap: u16) -> impl Iterator<Item = PendingGarbage> {
        std::iter::from_fn(move || {
            let taken = self.take_oldest(cap, now)?;
            cap -= taken.rows;
            self.totals.risen += u32::from(taken.rows);
            Some(taken)
        })
    }

    fn take_oldest(&mut self, max_rows: u16, now: Tick) -> Option<PendingGarbage> {
        let oldest = self.pending.first_mut().filter(|oldest| max_rows > 0 && oldest.ready_tick <= now)?;
        let taken = PendingGarbage { rows: oldest.rows.min(max_rows), ..*oldest };
        oldest.rows -= taken.rows;
        if oldest.rows == 0 {
            self.pending.remove(0);
        }
        Some(taken)
    }
}
