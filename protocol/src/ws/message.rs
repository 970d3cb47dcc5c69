use downstack_engine::{
    BoardStream, Deal, Handicap, Handling, Input, RemoteEvent, Seat, Targeting, Tick, Verdict,
};
use serde::{Deserialize, Serialize};

use crate::http::PendingMatch;
use crate::{
    ApiError, BoardDelta, ChatLine, GameView, MemberId, Millis, QueueStatus, Role, RoomInfo, RoomSettings,
    SeatClock,
};

pub const BATCH_INPUTS_MAX: usize = 256;
/// Counts presses and releases; far above any human rate.
pub const KEYS_PER_TICK_MAX: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ClientMessage {
    #[cfg_attr(feature = "ts", ts(skip))]
    Inputs(InputBatch),
    /// An arbitrary id, echoed in the pong.
    #[cfg_attr(feature = "ts", ts(skip))]
    Ping(u32),
    #[cfg_attr(feature = "ts", ts(skip))]
    Join(Join),
    #[cfg_attr(feature = "ts", ts(skip))]
    Away,
    #[cfg_attr(feature = "ts", ts(skip))]
    Back,
    /// An acknowledgement's checksum differed from the client's.
    #[cfg_attr(feature = "ts", ts(skip))]
    Mismatch {
        epoch: u32,
    },
    Ready(bool),
    Role(Role),
    Chat(String),
    /// Applies from the next game.
    Handling(Handling),
    Leave,
    Settings(RoomSettings),
    Handicap {
        member: MemberId,
        handicap: Handicap,
    },
    AddBot {
        level: u8,
    },
    Remove {
        member: MemberId,
    },
    /// Solo: ends the game, if it is running, and starts another.
    Restart,
    /// For the running game.
    Targeting(Targeting),
    /// A player may set their own team; the host may set anyone's.
    Team {
        member: MemberId,
        team: u8,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Join {
    pub session: String,
    /// The token from an earlier welcome, to reclaim that membership.
    #[serde(default)]
    pub seat_token: Option<String>,
    #[serde(default)]
    pub handling: Handling,
    #[serde(default)]
    pub bot: bool,
    /// If true, the server may delay an `Ack` and piggyback it on a later message.
    #[serde(default, rename = "patient")]
    pub accepts_delayed_acks: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputBatch {
    pub epoch: u32,
    /// The 0-based index, within the game, of the first entry of `inputs`.
    #[serde(rename = "first")]
    pub first_index: u32,
    pub inputs: Vec<(Tick, Input)>,
    /// The client's current tick. It has simulated every earlier tick.
    pub tick: Tick,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServerMessage {
    Delta(BoardDelta),
    Ack(Ack),
    #[serde(rename = "notice")]
    RemoteEvent(RemoteEvent),
    Pong {
        ping: u32,
        now_ms: Millis,
    },
    /// `membership` is null for a spectator who has not joined.
    Welcome {
        now_ms: Millis,
        membership: Option<Membership>,
    },
    Room(Box<RoomInfo>),
    Chat(ChatLine),
    /// A snapshot of a new game, or a resynchronization of this viewer.
    Game(Box<GameView>),
    Clocks(Vec<SeatClock>),
    Verdict(Verdict),
    Board(Box<BoardState>),
    Error(ApiError),
    Queue(QueueStatus),
    #[serde(rename = "calls")]
    PendingMatches(Vec<PendingMatch>),
    KnockOut {
        seat: Seat,
        by: Seat,
    },
    /// True precedes a result that is not yet durable, which a crash could undo. False follows once it is durable.
    Provisional(bool),
}

impl ServerMessage {
    /// Whether a client of `downstack.v1.bincode` can decode it.
    pub fn is_in_version_1(&self) -> bool {
        !matches!(self, Self::Provisional(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub member: MemberId,
    pub seat_token: String,
}

/// The server's progress in simulating a board, and the deals that it has since generated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ack {
    /// The number of inputs that the server has applied.
    #[serde(rename = "inputs")]
    pub input_count: u32,
    pub tick: Tick,
    /// The low half of the board's checksum.
    pub checksum: u16,
    /// The board's total deal count, including `deals`.
    #[serde(rename = "dealt")]
    pub deal_count: u32,
    pub deals: Vec<Deal>,
}

/// A player's complete board. It starts a new epoch; input from older epochs is discarded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardState {
    pub seat: Seat,
    pub epoch: u32,
    /// A client whose epoch is at least this may replay its unacknowledged input on this board.
    #[serde(rename = "unbroken_since")]
    pub min_replay_epoch: u32,
    pub cause: StateCause,
    /// How many inputs the server has applied.
    #[serde(rename = "inputs")]
    pub input_count: u32,
    pub stream: BoardStream,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateCause {
    Start,
    /// A new connection took the seat.
    Takeover,
    /// The server fast-forwarded the board while its player was unresponsive.
    #[serde(rename = "played_on")]
    FastForwarded,
    /// The lateness budget was exhausted, so the server applied a remote event itself.
    Late,
    #[serde(rename = "refused")]
    InputRejected,
    Mismatch,
}
