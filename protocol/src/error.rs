use downstack_engine::RuleError;
use serde::{Deserialize, Serialize};

/// The reason for which a request was rejected. It is sent only to the requester.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[error("{message}")]
#[cfg_attr(feature = "openapi", schema(as = Refusal))]
pub struct ApiError {
    pub code: ErrorCode,
    /// A sentence that can be shown to a person.
    pub message: String,
    /// The name of the invalid field, if there is one.
    pub field: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = RefusalCode))]
pub enum ErrorCode {
    UpdateNeeded,
    Malformed,
    TooLarge,
    TooFast,
    NotFound,
    UnknownRoom,
    UnknownSession,
    ServerFull,
    RoomFull,
    SpectatorsFull,
    SeatsFull,
    NotJoined,
    NotAllowed,
    SetInProgress,
    InvalidSetting,
    OutOfOrder,
    ImpossibleTick,
    /// The seat's token was used from another connection.
    Replaced,
    Removed,
    /// The database is temporarily unavailable.
    Unavailable,
    NameTaken,
    WrongPassword,
    Banned,
    /// Only the room's players and staff may join it.
    WatchOnly,
    /// An unexpected server-side failure, such as a panic or corrupt stored data.
    Internal,
}

impl ErrorCode {
    pub fn with_message(self, message: impl Into<String>) -> ApiError {
        ApiError { code: self, message: message.into(), field: None }
    }

    /// Whether a client must not reconnect automatically after this error.
    pub fn is_final(self) -> bool {
        use ErrorCode::*;
        matches!(
            self,
            UpdateNeeded
                | UnknownRoom
                | UnknownSession
                | RoomFull
                | SpectatorsFull
                | Replaced
                | Removed
                | Banned
                | WatchOnly
        )
    }
}

impl From<RuleError> for ApiError {
    fn from(error: RuleError) -> Self {
        Self { field: Some(error.field.into()), ..ErrorCode::InvalidSetting.with_message(error.to_string()) }
    }
}
