use serde::{Deserialize, Serialize};

use crate::Turn;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Key {
    Left,
    Right,
    SoftDrop,
    HardDrop,
    Clockwise,
    CounterClockwise,
    HalfTurn,
    Hold,
}

impl Key {
    pub const ALL: [Self; 8] = {
        use Key::*;
        [Left, Right, SoftDrop, HardDrop, Clockwise, CounterClockwise, HalfTurn, Hold]
    };

    pub fn to_turn(self) -> Option<Turn> {
        match self {
            Self::Clockwise => Some(Turn::Clockwise),
            Self::CounterClockwise => Some(Turn::CounterClockwise),
            Self::HalfTurn => Some(Turn::Half),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeySet(pub(crate) u8);

impl KeySet {
    pub fn contains(self, key: Key) -> bool {
        self.0 >> key as u8 & 1 != 0
    }

    pub fn set(&mut self, key: Key, is_down: bool) {
        self.0 = self.0 & !(1 << key as u8) | u8::from(is_down) << key as u8;
    }

    pub fn iter(self) -> impl Iterator<Item = Key> {
        Key::ALL.into_iter().filter(move |&key| self.contains(key))
    }
}
