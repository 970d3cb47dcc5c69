//! Recorded games, and the file that holds one. `docs/api/replay-format.md` describes the format.

mod input_log;

use arrayvec::ArrayVec;
use downstack_engine::{
    Board, BoardEnd, Entrant, Field, Game, NoRemoteEventError, RULES_VERSION, RuleError, Rules, Seat, Seed,
    Tick, Verdict,
};
use serde::{Deserialize, Deserializer, Serialize};

use self::input_log::INPUT_LOG_BYTES_MAX;
pub use self::input_log::{InputLog, ReplayStep};
use crate::codec::{from_bincode, to_bincode};
use crate::{NAME_CHARS_MAX, SEATS_MAX, TEAMS_MAX};

pub const REPLAY_BYTES_MAX: usize = INPUT_LOG_BYTES_MAX + (1 << 20);
const MAGIC: &[u8; 4] = b"DSRP";
const FORMAT_VERSION: u16 = 2;
/// A room makes boards apply their remote events within seconds, so only a forged log exceeds this.
const PENDING_REMOTE_EVENTS_MAX: usize = 1 << 18;
const INBOX_CHECK_INTERVAL_STEPS: usize = 256;

/// Rejects a list as soon as it exceeds `SEATS_MAX`, because an item can be 50 times larger in memory than in a file.
fn deserialize_per_seat<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    ArrayVec::<T, { SEATS_MAX as usize }>::deserialize(deserializer).map(Vec::from_iter)
}

/// The inputs from which a game can be simulated again.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    pub rules: Rules,
    pub seed: Seed,
    #[serde(deserialize_with = "deserialize_per_seat")]
    pub entrants: Vec<Entrant>,
    #[serde(rename = "journal")]
    pub input_log: InputLog,
    /// Each seat's team, or empty for a free-for-all.
    pub teams: Vec<u8>,
}

impl Recording {
    pub fn new(rules: Rules, seed: Seed, entrants: Vec<Entrant>) -> Self {
        Self { rules, seed, entrants, input_log: InputLog::default(), teams: Vec::new() }
    }

    pub fn create_game(&self) -> Game {
        Game::with_teams(self.rules, self.seed, &self.entrants, self.teams.clone())
    }

    /// Simulates the whole game, and calls `on_step` after each step.
    pub fn simulate_game(&self, mut on_step: impl FnMut(&Game, Seat)) -> Result<Game, NoRemoteEventError> {
        let mut game = self.create_game();
        for (seat, step) in self.input_log.steps() {
            step.apply_to_game(&mut game, seat)?;
            on_step(&game, seat);
        }
        Ok(game)
    }

    /// The checksum of the stepped board after every step.
    pub fn compute_checksums(&self) -> Result<Vec<u32>, NoRemoteEventError> {
        let mut checksums = Vec::new();
        self.simulate_game(|game, seat| checksums.push(game.board(seat).compute_checksum()))
            .map(|_| checksums)
    }
}

/// One board's state at the end of a game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FinalBoardState {
    pub tick: Tick,
    pub end: Option<BoardEnd>,
    pub score: u32,
    pub lines: u32,
    pub pieces: u32,
    pub attack: u32,
    pub field: Field,
}

impl FinalBoardState {
    pub fn from_board(board: &Board) -> Self {
        let (stats, field) = (board.stats(), board.field().clone());
        Self {
            tick: board.tick(),
            end: board.end(),
            score: stats.score,
            lines: stats.lines,
            pieces: stats.pieces,
            attack: stats.attack,
            field,
        }
    }
}

/// A finished game as the server recorded it. Its lists are indexed by seat.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    pub id: String,
    #[serde(deserialize_with = "deserialize_per_seat")]
    pub names: Vec<String>,
    pub verdict: Verdict,
    #[serde(deserialize_with = "deserialize_per_seat")]
    #[serde(rename = "finishes")]
    pub final_states: Vec<FinalBoardState>,
    pub recording: Recording,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    #[error("this is not a Downstack replay")]
    NotAReplay,
    #[error("a replay has at most {} MiB", REPLAY_BYTES_MAX >> 20)]
    TooLarge,
    #[error("this replay has {0} version {1}, which is newer than this Downstack knows; update it")]
    UnsupportedVersion(&'static str, u16),
    #[error("this replay is cut short or damaged")]
    Corrupt,
    #[error("this replay has an impossible setting: {0}")]
    InvalidSetting(#[from] RuleError),
    #[error("this replay has been altered: its keys do not lead to its recorded result")]
    VerificationFailed,
}

impl Replay {
    pub fn to_file(&self) -> Vec<u8> {
        let mut body = Vec::new();
        to_bincode(self, &mut body);
        let compressed = miniz_oxide::deflate::compress_to_vec(&body, 6);
        let mut file =
            [MAGIC, &FORMAT_VERSION.to_le_bytes()[..], &RULES_VERSION.to_le_bytes(), &compressed].concat();
        file.extend(crc32fast::hash(&file).to_le_bytes());
        file
    }

    /// Decodes `file` and checks that it is safe to simulate. [`Self::verify_result`] checks its recorded result.
    pub fn from_file(file: &[u8]) -> Result<Self, ReplayError> {
        let after_magic = file.strip_prefix(MAGIC).ok_or(ReplayError::NotAReplay)?;
        let (&[a, b, c, d], rest) = after_magic.split_first_chunk().ok_or(ReplayError::Corrupt)?;
        for (name, version, supported_version) in
            [("format", [a, b], FORMAT_VERSION), ("rules", [c, d], RULES_VERSION)]
        {
            if u16::from_le_bytes(version) > supported_version {
                return Err(ReplayError::UnsupportedVersion(name, u16::from_le_bytes(version)));
            }
        }
        if file.len() > REPLAY_BYTES_MAX {
            return Err(ReplayError::TooLarge);
        }
        let has_valid_crc =
            |(_, crc): &(&[u8], &[u8; 4])| crc32fast::hash(&file[..file.len() - 4]).to_le_bytes() == **crc;
        let (compressed, _) = rest.split_last_chunk().filter(has_valid_crc).ok_or(ReplayError::Corrupt)?;
        let mut body = miniz_oxide::inflate::decompress_to_vec_with_limit(compressed, REPLAY_BYTES_MAX)
            .map_err(|error| match error.status {
                miniz_oxide::inflate::TINFLStatus::HasMoreOutput => ReplayError::TooLarge,
                _ => ReplayError::Corrupt,
            })?;
        // Format 1 has no list of teams, so append an empty one.
        body.extend((u16::from_le_bytes([a, b]) < 2).then_some(0));
        from_bincode::<Self>(&body).map_err(|_| ReplayError::Corrupt)?.validate_contents()
    }

    fn validate_contents(self) -> Result<Self, ReplayError> {
        let Recording { rules, entrants, input_log, teams, .. } = &self.recording;
        rules.validate()?;
        RuleError::check_range("seats", entrants.len(), 1..=SEATS_MAX.into())?;
        for entrant in entrants {
            entrant.handling.validate()?;
            entrant.handicap.validate(rules.ruleset)?;
        }
        // A room may have appended a number to a duplicate name.
        let is_short = |text: &String| text.chars().count() <= 2 * NAME_CHARS_MAX;
        let is_valid = self.names.iter().chain([&self.id]).all(is_short)
            && self.names.len() == entrants.len()
            && (teams.is_empty() || teams.len() == entrants.len())
            && teams.iter().all(|&team| team < TEAMS_MAX)
            && input_log.is_valid(entrants.len());
        if is_valid { Ok(self) } else { Err(ReplayError::VerificationFailed) }
    }

    /// Simulates the game and checks that it reaches the recorded result. Calls `on_step` after each step.
    pub fn verify_result(&self, mut on_step: impl FnMut(&Game, Seat)) -> Result<(), ReplayError> {
        let mut game = self.recording.create_game();
        for (step_index, (seat, step)) in self.recording.input_log.steps().enumerate() {
            step.apply_to_game(&mut game, seat).map_err(|_| ReplayError::VerificationFailed)?;
            let inbox_lengths = game.seats().map(|seat| game.stream(seat).inbox.len());
            if step_index.is_multiple_of(INBOX_CHECK_INTERVAL_STEPS)
                && inbox_lengths.sum::<usize>() > PENDING_REMOTE_EVENTS_MAX
            {
                return Err(ReplayError::VerificationFailed);
            }
            on_step(&game, seat);
        }
        let final_states: Vec<FinalBoardState> =
            game.seats().map(|seat| FinalBoardState::from_board(game.board(seat))).collect();
        let is_match =
            final_states == self.final_states && game.compute_verdict().as_ref() == Some(&self.verdict);
        if is_match { Ok(()) } else { Err(ReplayError::VerificationFailed) }
    }
}
