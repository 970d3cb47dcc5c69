//! The error of the service layer, and its one conversion to the error that clients receive.

use downstack_engine::RuleError;
use downstack_protocol::{ApiError, ErrorCode};
use tokio::task::JoinError;

use crate::store::StoreError;

pub type ServiceResult<T> = Result<T, ServiceError>;

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// The request is invalid or not permitted. It is the client's error, so it is not logged.
    #[error(transparent)]
    Rejected(#[from] ApiError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("database timed out during {operation}")]
    DatabaseTimeout { operation: &'static str },
    #[error("stored {subject} cannot be decoded: {reason}")]
    CorruptData { subject: &'static str, reason: String },
    #[error("task failed: {0}")]
    Task(#[from] JoinError),
    #[error("tournament job panicked")]
    TournamentJob,
}

impl ServiceError {
    /// Whether the same request can be expected to succeed later.
    pub fn is_unavailable(&self) -> bool {
        match self {
            Self::Rejected(error) => error.code == ErrorCode::Unavailable,
            Self::Store(error) => error.is_unavailable(),
            Self::DatabaseTimeout { .. } => true,
            Self::CorruptData { .. } | Self::Task(_) | Self::TournamentJob => false,
        }
    }

    pub fn has_code(&self, code: ErrorCode) -> bool {
        matches!(self, Self::Rejected(error) if error.code == code)
    }
}

impl From<RuleError> for ServiceError {
    fn from(error: RuleError) -> Self {
        Self::Rejected(error.into())
    }
}

impl From<ServiceError> for ApiError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::Rejected(error) => error,
            error if error.is_unavailable() => {
                tracing::error!(%error, "database unavailable");
                ErrorCode::Unavailable
                    .with_message("The server's database cannot be reached just now. Try again shortly.")
            }
            error => {
                tracing::error!(%error, "internal error");
                ErrorCode::Internal.with_message("The server had an internal error. Its log has the details.")
            }
        }
    }
}
