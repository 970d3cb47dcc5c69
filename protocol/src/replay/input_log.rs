use downstack_engine::{Game, Input, Key, NoRemoteEventError, Seat, Targeting};
use serde::{Deserialize, Serialize};

/// About eight hours of a fast duel. These limits bound a room's memory and the time to verify an untrusted file.
pub(super) const INPUT_LOG_BYTES_MAX: usize = 4 << 20;
pub(super) const INPUT_LOG_TICKS_MAX: u32 = 10_000_000;

// Each entry is one byte. A value below `REMOTE_EVENT` is twice a key's index, plus 1 for a press.
const REMOTE_EVENT: u8 = 16;
const FORFEIT: u8 = 17;
/// Values above this and below `SEAT` encode a run of `value - TICKS` ticks.
const TICKS: u8 = FORFEIT;
/// `SEAT + seat` selects the board to which the following entries apply.
const SEAT: u8 = 128;
/// `TARGETING + index` selects a mode from `Targeting::ALL`.
const TARGETING: u8 = 253;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplayStep {
    Input(Input),
    FinishTick,
    Forfeit,
    Target(Targeting),
}

impl ReplayStep {
    pub fn apply_to_game(self, game: &mut Game, seat: Seat) -> Result<(), NoRemoteEventError> {
        match self {
            Self::Input(input) => game.apply_input(seat, input)?,
            Self::FinishTick => game.finish_tick(seat),
            Self::Forfeit => game.forfeit_seat(seat),
            Self::Target(targeting) => game.set_targeting(seat, targeting),
        }
        Ok(())
    }
}

/// A game's steps in the order in which they were applied, so that every prefix is a consistent game. Attacks and
/// scores are not stored: the simulation derives them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputLog {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    last_seat: Seat,
    ticks: u32,
}

impl InputLog {
    pub fn push(&mut self, seat: Seat, step: ReplayStep) {
        if self.has_overflowed() {
            return;
        }
        if std::mem::replace(&mut self.last_seat, seat) != seat {
            self.bytes.push(SEAT + seat);
        }
        self.ticks += u32::from(step == ReplayStep::FinishTick);
        match (step, self.bytes.last_mut()) {
            (ReplayStep::FinishTick, Some(run_byte)) if (TICKS + 1..SEAT - 1).contains(run_byte) => {
                *run_byte += 1
            }
            (ReplayStep::FinishTick, _) => self.bytes.push(TICKS + 1),
            (ReplayStep::Forfeit, _) => self.bytes.push(FORFEIT),
            (ReplayStep::Target(targeting), _) => self.bytes.push(TARGETING + targeting as u8),
            (ReplayStep::Input(Input::ApplyRemoteEvent), _) => self.bytes.push(REMOTE_EVENT),
            (ReplayStep::Input(Input::Press(key)), _) => self.bytes.push(2 * key as u8 + 1),
            (ReplayStep::Input(Input::Release(key)), _) => self.bytes.push(2 * key as u8),
        }
    }

    /// Only the last byte is ever modified, so the log can be persisted incrementally.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        let mut input_log = Self { bytes, ..Self::default() };
        (input_log.last_seat, input_log.ticks) =
            input_log.decode_runs().fold((0, 0), |(_, ticks), (seat, step, count)| {
                (seat, ticks + if step == ReplayStep::FinishTick { count as u32 } else { 0 })
            });
        input_log
    }

    /// A placeholder for the log of a game that has exceeded the limits.
    pub fn overflowed() -> Self {
        Self { ticks: INPUT_LOG_TICKS_MAX + 1, ..Self::default() }
    }

    /// Whether the game exceeded the limits, so that the log is truncated.
    pub fn has_overflowed(&self) -> bool {
        self.bytes.len() > INPUT_LOG_BYTES_MAX || self.ticks > INPUT_LOG_TICKS_MAX
    }

    /// Whether an untrusted log is within the limits, has a correct tick count, and refers only to seats below
    /// `seat_count`.
    pub(super) fn is_valid(&self, seat_count: usize) -> bool {
        let ticks = self.bytes.iter().map(|&byte| if byte < SEAT { byte.saturating_sub(TICKS) } else { 0 });
        let seat_indices =
            self.bytes.iter().map(|&byte| if byte < TARGETING { byte.saturating_sub(SEAT) } else { 0 });
        !self.has_overflowed()
            && ticks.map(u64::from).sum::<u64>() == u64::from(self.ticks)
            && usize::from(seat_indices.max().unwrap_or(0)) < seat_count
    }

    pub fn steps(&self) -> impl Iterator<Item = (Seat, ReplayStep)> {
        self.decode_runs().flat_map(|(seat, step, count)| std::iter::repeat_n((seat, step), count))
    }

    fn decode_runs(&self) -> impl Iterator<Item = (Seat, ReplayStep, usize)> {
        let mut seat = 0;
        self.bytes.iter().filter_map(move |&byte| {
            let (step, count) = match byte {
                ..REMOTE_EVENT => {
                    (ReplayStep::Input(Input::from_key(Key::ALL[usize::from(byte / 2)], byte % 2 == 1)), 1)
                }
                REMOTE_EVENT => (ReplayStep::Input(Input::ApplyRemoteEvent), 1),
                FORFEIT => (ReplayStep::Forfeit, 1),
                TARGETING.. => (ReplayStep::Target(Targeting::ALL[usize::from(byte - TARGETING)]), 1),
                SEAT.. => {
                    seat = byte - SEAT;
                    return None;
                }
                _ => (ReplayStep::FinishTick, byte - TICKS),
            };
            Some((seat, step, count.into()))
        })
    }
}
