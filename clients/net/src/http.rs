//! A blocking client for the HTTP API.

use std::time::Duration;

use downstack_engine::Ruleset;
use downstack_protocol::http::{
    Account, CreateRoomResponse, CreateSessionRequest, PendingMatch, RenameRequest, RoomDescription,
    RoomListing, ServerInfo, SessionResponse,
};
use downstack_protocol::{ApiError, REPLAY_BYTES_MAX};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ureq::http::Request;

use crate::error::ApiClientError;
use crate::server_url::ServerUrl;
use crate::tls::create_https_config;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

/// A session on one server. The desktop client stores it in its settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    pub token: String,
    pub name: String,
    pub is_guest: bool,
}

pub struct ApiClient {
    server: ServerUrl,
    agent: ureq::Agent,
}

impl ApiClient {
    pub fn new(server: &ServerUrl) -> Self {
        // Proxies are disabled, because WebSocket connections would not use them.
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .timeout_global(Some(REQUEST_TIMEOUT))
            .tls_config(create_https_config())
            .proxy(None);
        Self { server: server.clone(), agent: config.build().new_agent() }
    }

    /// Creates a guest if `password` is `None`.
    pub fn sign_in(&self, name: String, password: Option<String>) -> Result<Credentials, ApiClientError> {
        let is_guest = password.is_none();
        let SessionResponse { token, name, .. } =
            self.send_json("POST", "sessions", None, &CreateSessionRequest { name, password })?;
        Ok(Credentials { token, name, is_guest })
    }

    pub fn sign_out(&self, credentials: &Credentials) -> Result<(), ApiClientError> {
        self.send_request("DELETE", "sessions", Some(credentials), Vec::new()).map(drop)
    }

    /// Validates `stored`, or creates a guest if it is `None` or an expired guest. A guest is renamed to `guest_name`.
    pub fn ensure_session(
        &self,
        stored: Option<Credentials>,
        guest_name: String,
    ) -> Result<Credentials, ApiClientError> {
        let Some(stored) = stored else { return self.sign_in(guest_name, None) };
        let account = match self.get_json::<Account>("me", Some(&stored)) {
            Err(error) if error.is_unknown_session() && stored.is_guest => {
                return self.sign_in(guest_name, None);
            }
            Ok(account) if account.is_guest && account.name != guest_name => {
                self.send_json("PATCH", "me", Some(&stored), &RenameRequest { name: guest_name })?
            }
            result => result?,
        };
        Ok(Credentials { name: account.name, is_guest: account.is_guest, ..stored })
    }

    pub fn list_rooms(&self) -> Result<Vec<RoomListing>, ApiClientError> {
        self.get_json("rooms", None)
    }

    pub fn list_pending_matches(
        &self,
        credentials: &Credentials,
    ) -> Result<Vec<PendingMatch>, ApiClientError> {
        self.get_json("me/calls", Some(credentials))
    }

    /// Returns the join code.
    pub fn create_room(
        &self,
        credentials: &Credentials,
        ruleset: Ruleset,
        bot_levels: &[u8],
    ) -> Result<String, ApiClientError> {
        let body = serde_json::json!({ "ruleset": ruleset, "bots": bot_levels });
        Ok(self.send_json::<CreateRoomResponse>("POST", "rooms", Some(credentials), &body)?.code)
    }

    pub fn get_room(&self, code: &str) -> Result<RoomDescription, ApiClientError> {
        self.get_json(&format!("rooms/{code}"), None)
    }

    pub fn download_replay(&self, game_id: &str) -> Result<Vec<u8>, ApiClientError> {
        self.send_request("GET", &format!("games/{game_id}/replay"), None, Vec::new())
    }

    /// The URL to share with other players. For a loopback server, this is the LAN address that it reports, if any.
    pub fn get_invite_url(&self) -> Result<ServerUrl, ApiClientError> {
        let origin = if self.server.is_loopback() {
            self.get_json::<ServerInfo>("server", None)?.invite_origin
        } else {
            None
        };
        origin.map_or_else(|| Ok(self.server.clone()), |origin| ServerUrl::parse(&origin))
    }

    /// `route` is relative to `/api/v1/`.
    pub fn get_json<T: DeserializeOwned>(
        &self,
        route: &str,
        credentials: Option<&Credentials>,
    ) -> Result<T, ApiClientError> {
        self.parse_json(&self.send_request("GET", route, credentials, Vec::new())?)
    }

    /// `route` is relative to `/api/v1/`.
    pub fn send_json<T: DeserializeOwned>(
        &self,
        method: &str,
        route: &str,
        credentials: Option<&Credentials>,
        body: &impl Serialize,
    ) -> Result<T, ApiClientError> {
        let body = serde_json::to_vec(body).expect("request bodies are serializable");
        self.parse_json(&self.send_request(method, route, credentials, body)?)
    }

    fn send_request(
        &self,
        method: &str,
        route: &str,
        credentials: Option<&Credentials>,
        body: Vec<u8>,
    ) -> Result<Vec<u8>, ApiClientError> {
        #[derive(Deserialize)]
        struct ErrorBody {
            error: ApiError,
        }
        let mut request =
            Request::builder().method(method).uri(self.server.to_http_url(&format!("/api/v1/{route}")));
        if let Some(credentials) = credentials {
            request = request.header("authorization", format!("Bearer {}", credentials.token));
        }
        let request = request.body(body).map_err(|error| self.map_transport_error(error))?;
        let mut response = self.agent.run(request).map_err(|error| self.map_transport_error(error))?;
        let bytes = response.body_mut().with_config().limit(REPLAY_BYTES_MAX as u64).read_to_vec();
        let bytes = bytes.map_err(|error| self.map_transport_error(error))?;
        if response.status().is_success() {
            Ok(bytes)
        } else {
            Err(self.parse_json::<ErrorBody>(&bytes)?.error.into())
        }
    }

    fn parse_json<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, ApiClientError> {
        serde_json::from_slice(bytes).map_err(|_| ApiClientError::InvalidResponse(self.server.to_string()))
    }

    fn map_transport_error(&self, error: impl Into<ureq::Error>) -> ApiClientError {
        let cause = match error.into() {
            ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
                "nothing is listening there".into()
            }
            ureq::Error::Io(error) => error.to_string(),
            ureq::Error::Timeout(_) => "it did not answer in time".into(),
            ureq::Error::Http(_) | ureq::Error::BadUri(_) => "that is not an address".into(),
            other => other.to_string(),
        };
        ApiClientError::Unreachable { server: self.server.to_string(), cause }
    }
}
