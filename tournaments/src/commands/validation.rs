//! Precondition checks that the commands share.

use downstack_protocol::{ApiError, ErrorCode};

/// A command's one-line summary for the log, or the reason for its rejection.
pub(super) type SummaryResult = Result<String, ApiError>;

/// Fails with `message` unless `condition` holds. For authorised commands that the tournament's state does not permit.
pub(super) fn require_state(condition: bool, message: &str) -> Result<(), ApiError> {
    if condition { Ok(()) } else { Err(ErrorCode::InvalidSetting.with_message(message)) }
}
