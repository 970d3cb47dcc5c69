//! The types that clients and the server exchange. `docs/api/protocol.md` specifies them for other programs.

/// Derives the traits of a type that appears in the web client's bindings and the OpenAPI document.
macro_rules! api_type {
    ($item:item) => {
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "ts", derive(ts_rs::TS))]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        $item
    };
}

mod error;
pub mod http;
mod replay;
mod rule_overrides;
mod ws;

pub use error::{ApiError, ErrorCode};
pub use replay::{FinalBoardState, InputLog, REPLAY_BYTES_MAX, Recording, Replay, ReplayError, ReplayStep};
pub use rule_overrides::{apply_rule_overrides, deserialize_with_path};
pub use ws::*;
