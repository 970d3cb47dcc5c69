use serde::{Deserialize, Serialize};

use crate::{PlacedPiece, RowSet, Seat, Spin, Tick};

/// An effect of one simulation step, other than piece movement and drop points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Spawned,
    Locked {
        placed: PlacedPiece,
        rows_dropped: u8,
    },
    Cleared(Clear),
    GarbageRose {
        rows: u16,
        holes: u16,
    },
    /// The board sent `rows` to `target`, after receiving `received_rows` from it in total.
    Attacked {
        target: Seat,
        rows: u16,
        received_rows: u32,
    },
    SwapTriggered {
        ticks: Tick,
    },
    /// The garbage queue, the target or the shape set may have changed.
    RemoteStateChanged,
    Ended,
}

/// One scoring step: rows removed, or a spin or colour run that removed none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clear {
    pub removed: RowSet,
    pub spin: Spin,
    /// The number of consecutive clears before this one.
    pub combo: u16,
    /// The length of the back-to-back run, counting this clear; 0 if it is not part of one.
    pub back_to_back: u16,
    pub perfect: bool,
    /// Attack rows, before cancelling.
    pub attack: u16,
    pub points: u32,
}

impl Clear {
    pub fn row_count(&self) -> u8 {
        self.removed.count_ones() as u8
    }
}
