//! Version 1 of a room's stored JSON, which every release so far has written. It has no version key.
//!
//! The keys and variant names are fixed: a room that fails to parse is not recovered, and a renamed `Option` silently
//! becomes `None`. A new field needs `#[serde(default)]`; any other change needs a new version.

use downstack_engine::{GameSnapshot, Handling, Seed, Tick};
use downstack_protocol::http::{GameRecord, PlayerId};
use downstack_protocol::{
    MemberId, Millis, Recording, RoomSettings, ScheduledPurpose, SetResult, SetScore, UnrankedReason,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Room {
    pub code: String,
    pub settings: RoomSettings,
    #[serde(rename = "programme")]
    pub mode: Mode,
    pub members: Members,
    pub set: Option<Set>,
    pub games: Vec<GameRecord>,
}

#[derive(Serialize, Deserialize)]
pub enum Mode {
    Casual,
    Solo {
        #[serde(rename = "member")]
        member_id: MemberId,
        kind: SoloKind,
        #[serde(rename = "unranked")]
        unranked_reason: Option<UnrankedReason>,
        #[serde(rename = "lapsed_on")]
        pause_expired_tick: Option<Tick>,
    },
    #[serde(rename = "Fixture")]
    Scheduled {
        #[serde(rename = "fixture")]
        scheduled_match: ScheduledMatch,
        #[serde(rename = "members")]
        member_ids: [MemberId; 2],
        walkover: Option<SetResult>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum SoloKind {
    Free,
    Challenge(String, Seed),
    Qualifier(String),
}

#[derive(Serialize, Deserialize)]
pub struct ScheduledMatch {
    pub purpose: ScheduledPurpose,
    /// The set's id and the attempt number.
    #[serde(rename = "sitting")]
    pub set_attempt: (u32, u32),
    pub sides: [MatchSide; 2],
    #[serde(rename = "ready_ms")]
    pub ready_timeout_ms: Millis,
    pub is_held: bool,
    pub is_paused: bool,
    #[serde(rename = "delay_ms")]
    pub spectator_delay_ms: Millis,
    #[serde(rename = "insiders")]
    pub staff_player_ids: Vec<PlayerId>,
}

#[derive(Serialize, Deserialize)]
pub struct MatchSide {
    pub name: String,
    pub player: Option<PlayerId>,
    pub is_bot: bool,
    pub wins: u8,
}

#[derive(Serialize, Deserialize)]
pub struct Members {
    #[serde(rename = "people")]
    pub entries: Vec<Member>,
    pub host: Option<MemberId>,
    pub last_id: MemberId,
    #[serde(rename = "has_seated_visitor")]
    pub has_seated_account: bool,
    #[serde(rename = "banned")]
    pub banned_players: Vec<PlayerId>,
}

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub public: downstack_protocol::Member,
    #[serde(rename = "guest")]
    pub identity: Identity,
    pub seat_token: String,
    #[serde(rename = "is_booked")]
    pub is_reserved: bool,
    pub handling: Handling,
    pub bot_level: Option<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct Identity {
    pub player: Option<PlayerId>,
    pub name: String,
    pub is_muted: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Set {
    #[serde(rename = "contenders")]
    pub players: Vec<SetPlayer>,
    #[serde(rename = "contest")]
    pub session: GameSession,
    #[serde(rename = "stage")]
    pub phase: SetPhase,
    #[serde(rename = "draws_in_a_row")]
    pub consecutive_draw_count: u8,
}

#[derive(Serialize, Deserialize)]
pub struct SetPlayer {
    pub score: SetScore,
    #[serde(rename = "player")]
    pub player_id: Option<PlayerId>,
    #[serde(rename = "allowance_ms")]
    pub pause_budget_ms: Millis,
    pub has_left: bool,
    #[serde(default)]
    pub is_too_fast: bool,
}

#[derive(Serialize, Deserialize)]
pub enum SetPhase {
    Playing,
    NextGameAt(Millis),
    #[serde(rename = "Over")]
    Finished(SetResult),
}

#[derive(Serialize, Deserialize)]
pub struct GameSession {
    pub id: String,
    pub players: Vec<SetScore>,
    /// Its input log is empty; the snapshot stores that separately.
    #[serde(rename = "beginning")]
    pub initial_recording: Recording,
    pub next_epoch: u32,
    /// If set, the stored input log starts from this state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<GameSnapshot>,
}
