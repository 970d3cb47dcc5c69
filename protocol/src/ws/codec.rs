//! The bincode and JSON encodings of messages. No other module uses bincode directly.

use bincode::config;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ApiError, ClientMessage, ErrorCode, ServerMessage};

pub const CLIENT_MESSAGE_BYTES_MAX: usize = 16 * 1024;
/// Limits the allocation that a length prefix in a server message or a recording can request.
const DECODED_BYTES_MAX: usize = 16 << 20;

/// The close code for an unsupported protocol version. It is the same in every version.
pub const CLOSE_UPDATE_NEEDED: u16 = 4426;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WireFormat {
    Bincode,
    Json,
    /// Bincode without the server messages that version 2 added.
    BincodeV1,
}

impl WireFormat {
    pub const ALL: [Self; 3] = [Self::Bincode, Self::Json, Self::BincodeV1];

    pub fn subprotocol(self) -> &'static str {
        match self {
            Self::Bincode => "downstack.v2.bincode",
            Self::BincodeV1 => "downstack.v1.bincode",
            Self::Json => "downstack.v1.json",
        }
    }

    pub fn encode_into(self, message: &impl Serialize, bytes: &mut Vec<u8>) {
        match self {
            Self::Bincode | Self::BincodeV1 => to_bincode(message, bytes),
            Self::Json => {
                serde_json::to_writer(bytes, message).expect("serializing a message to memory cannot fail")
            }
        }
    }

    pub fn encode(self, message: &impl Serialize) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode_into(message, &mut bytes);
        bytes
    }

    pub fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, ApiError> {
        match self {
            Self::Bincode | Self::BincodeV1 => from_bincode(bytes),
            Self::Json => serde_json::from_slice(bytes).map_err(make_malformed_error),
        }
    }

    /// A binary frame may hold several messages.
    pub fn decode_from_server(self, frame: &[u8]) -> Result<Vec<ServerMessage>, ApiError> {
        match self {
            Self::Bincode | Self::BincodeV1 => crate::packed::unpack_frame(frame),
            Self::Json => self.decode(frame).map(|message| vec![message]),
        }
    }

    /// Decodes an untrusted message, with a much smaller allocation limit.
    pub fn decode_from_client(self, bytes: &[u8]) -> Result<ClientMessage, ApiError> {
        match self {
            Self::Bincode | Self::BincodeV1 => {
                from_bincode_with_limit::<_, { 4 * CLIENT_MESSAGE_BYTES_MAX }>(bytes)
            }
            Self::Json => self.decode(bytes),
        }
    }
}

/// For clients that use only bincode, so that they link no JSON code.
pub fn to_bincode(message: &impl Serialize, bytes: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(message, bytes, config::standard())
        .expect("serializing a message to memory cannot fail");
}

pub fn from_bincode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ApiError> {
    from_bincode_with_limit::<T, DECODED_BYTES_MAX>(bytes)
}

fn from_bincode_with_limit<T: DeserializeOwned, const LIMIT: usize>(mut bytes: &[u8]) -> Result<T, ApiError> {
    let message = read_bincode_prefix_with_limit::<T, LIMIT>(&mut bytes)?;
    if bytes.is_empty() {
        Ok(message)
    } else {
        Err(make_malformed_error("bytes are left over after the message"))
    }
}

/// Decodes one value from the start of `bytes`, and advances `bytes` past it.
pub(crate) fn read_bincode_prefix<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, ApiError> {
    read_bincode_prefix_with_limit::<T, DECODED_BYTES_MAX>(bytes)
}

fn read_bincode_prefix_with_limit<T: DeserializeOwned, const LIMIT: usize>(
    bytes: &mut &[u8],
) -> Result<T, ApiError> {
    let (message, byte_count) =
        bincode::serde::decode_from_slice(bytes, config::standard().with_limit::<LIMIT>())
            .map_err(make_malformed_error)?;
    *bytes = &bytes[byte_count..];
    Ok(message)
}

pub(crate) fn make_malformed_error(cause: impl std::fmt::Display) -> ApiError {
    // Truncated, because a parser's error may quote the entire input.
    let cause: String = cause.to_string().chars().take(400).collect();
    ErrorCode::Malformed.with_message(format!("The message could not be read: {cause}"))
}
