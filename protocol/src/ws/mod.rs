//! WebSocket messages, their encodings, and the client-side views that they update.

mod board_view;
mod clock;
pub mod codec;
mod matchmaking;
mod message;
pub mod packed;
mod room;
mod room_kind;
mod room_view;

pub use board_view::{BoardDelta, BoardView, Change};
pub use clock::{Clock, LAG_TICKS_MAX, LEAD_TICKS_MAX, Millis, SeatClock};
pub use matchmaking::QueueStatus;
pub use message::{
    Ack, BATCH_INPUTS_MAX, BoardState, ClientMessage, InputBatch, Join, KEYS_PER_TICK_MAX, Membership,
    ServerMessage, StateCause,
};
pub use room::{
    BOT_LEVELS, CHAT_CHARS_MAX, ChatLine, Member, MemberId, NAME_CHARS_MAX, Role, RoomInfo, RoomSettings,
    RoomStatus, SEATS_MAX, SetEnd, SetResult, SetScore, TEAMS_MAX, normalize_text,
};
pub use room_kind::{RoomKind, ScheduledInfo, ScheduledPurpose, SoloInfo, UnrankedReason};
pub use room_view::{GameView, RoomView};
