use macro_rules_attribute::apply;

use super::PlayerId;

pub const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 8..=200;

/// Signs in if `password` is present; otherwise creates a guest account.
#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = NewSession))]
pub struct CreateSessionRequest {
    pub name: String,
    #[cfg_attr(feature = "ts", ts(optional))]
    pub password: Option<String>,
}

#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = OpenedSession))]
pub struct SessionResponse {
    /// Sent afterwards as a bearer token.
    pub token: String,
    /// The normalized display name.
    pub name: String,
    pub player: PlayerId,
}

#[apply(api_type)]
pub struct Account {
    pub id: PlayerId,
    pub name: String,
    /// A guest has no password, and so only one session.
    pub is_guest: bool,
    pub is_admin: bool,
    pub is_muted: bool,
    pub is_banned: bool,
}

#[apply(api_type)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(as = NewName))]
pub struct RenameRequest {
    pub name: String,
}

#[apply(api_type)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(as = NewPassword))]
pub struct ChangePasswordRequest {
    pub password: String,
    /// The current password. Required if the account has one.
    pub current: Option<String>,
}

#[apply(api_type)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(as = Farewell))]
pub struct DeleteAccountRequest {
    /// Required unless the account is a guest.
    pub password: Option<String>,
    /// Must be true to delete the server's only admin.
    #[serde(default)]
    pub confirm_last_admin: bool,
}

/// The secret part of a one-time link.
#[apply(api_type)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(as = Ticket))]
pub struct OneTimeToken {
    #[serde(rename = "ticket")]
    pub token: String,
}

#[apply(api_type)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(as = PasswordReset))]
pub struct ResetPasswordRequest {
    #[serde(rename = "ticket")]
    pub token: String,
    pub password: String,
}

#[apply(api_type)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = Moderation))]
pub enum ModerationAction {
    /// Also renames the player in past games and replays.
    Rename(String),
    Mute(bool),
    Ban(bool),
    /// Removes the player from every room. They can rejoin.
    Kick,
}

/// Features that the admins have enabled.
#[apply(api_type)]
#[derive(Copy)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(as = Policy))]
pub struct ServerPolicy {
    pub chat: bool,
    pub public_rooms: bool,
}

#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = ServerFacts))]
pub struct ServerInfo {
    pub version: String,
    /// The origin to use in invite links, if it differs from the request's.
    pub invite_origin: Option<String>,
    pub policy: ServerPolicy,
}
