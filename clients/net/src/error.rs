use downstack_protocol::{ApiError, ErrorCode};

/// The messages are shown to players.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiClientError {
    #[error("Cannot reach {server}: {cause}.")]
    Unreachable { server: String, cause: String },
    #[error("{0} does not answer like a Downstack server of this version.")]
    InvalidResponse(String),
    #[error(transparent)]
    Rejected(#[from] ApiError),
}

impl ApiClientError {
    pub fn is_unknown_session(&self) -> bool {
        matches!(self, Self::Rejected(ApiError { code: ErrorCode::UnknownSession, .. }))
    }
}
