//! Errors as HTTP responses.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use downstack_protocol::{ApiError, ErrorCode};

/// An error response, in the same shape as on a socket.
#[derive(serde::Serialize, utoipa::ToSchema)]
#[schema(as = Refused)]
pub struct ErrorResponse {
    error: ApiError,
}

pub fn make_not_found_error() -> ErrorResponse {
    ErrorCode::NotFound.with_message("There is nothing at this address.").into()
}

impl<E: Into<ApiError>> From<E> for ErrorResponse {
    fn from(error: E) -> Self {
        Self { error: error.into() }
    }
}

impl IntoResponse for ErrorResponse {
    fn into_response(self) -> Response {
        use ErrorCode::*;
        let status = match self.error.code {
            NotFound | UnknownRoom => StatusCode::NOT_FOUND,
            UnknownSession | WrongPassword => StatusCode::UNAUTHORIZED,
            NotAllowed | Banned | WatchOnly => StatusCode::FORBIDDEN,
            NameTaken => StatusCode::CONFLICT,
            TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            TooFast => StatusCode::TOO_MANY_REQUESTS,
            ServerFull | Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Internal => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, Json(self)).into_response()
    }
}
