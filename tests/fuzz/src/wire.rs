//! The wire decoders. The first byte selects the format and the direction.

use std::collections::HashSet;
use std::fmt::Debug;
use std::mem::discriminant;
use std::sync::LazyLock;

use downstack_protocol::codec::WireFormat;
use downstack_protocol::http::PendingMatch;
use downstack_protocol::packed::{pack_message, unpack_frame};
use downstack_protocol::{ApiError, ClientMessage, ErrorCode, Join, QueueStatus, RoomView, ServerMessage};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{room, run_with_heap_limit};

/// A list's length prefix can allocate up to 1 MiB before its items are found missing, and a string's up to its
/// limit.
const MAX_CLIENT_MESSAGE_HEAP_BYTES: usize = (1 << 20) + (128 << 10);
const MAX_SERVER_MESSAGE_HEAP_BYTES: usize = 20 << 20;

/// One message of each type, recorded from a room.
static SAMPLE_MESSAGES: LazyLock<(Vec<ClientMessage>, Vec<ServerMessage>)> = LazyLock::new(|| {
    let (mut client_messages, mut server_messages) = room::record_transcript();
    client_messages.push(ClientMessage::Join(Join { seat_token: Some("seat".into()), ..Join::default() }));
    let pending_match = PendingMatch { code: "ABCD".into(), name: "Final".into(), tournament: None };
    server_messages.extend([
        ServerMessage::PendingMatches(vec![pending_match]),
        ServerMessage::Provisional(true),
        ServerMessage::Queue(QueueStatus::Offer { seconds: 9 }),
    ]);
    let (mut client_kinds, mut server_kinds, mut changes) = (HashSet::new(), HashSet::new(), HashSet::new());
    client_messages.retain(|message| client_kinds.insert(discriminant(message)));
    server_messages.retain(|message| match message {
        ServerMessage::Delta(delta) => {
            delta.changes.iter().filter(|(_, change)| changes.insert(discriminant(change))).count() > 0
        }
        _ => server_kinds.insert(discriminant(message)),
    });
    (client_messages, server_messages)
});

pub fn build_examples() -> Vec<Vec<u8>> {
    let (client_messages, server_messages) = &*SAMPLE_MESSAGES;
    let encode_samples = |(format_index, format): (u8, WireFormat)| {
        let client_messages =
            client_messages.iter().map(move |message| [vec![format_index], format.encode(message)].concat());
        client_messages.chain(
            server_messages
                .iter()
                .map(move |message| [vec![2 + format_index], encode_server_frame(format, message)].concat()),
        )
    };
    (0..2).zip(WireFormat::ALL).flat_map(encode_samples).collect()
}

/// Encodes `message` as the server does.
fn encode_server_frame(format: WireFormat, message: &ServerMessage) -> Vec<u8> {
    let mut frame = Vec::new();
    match format {
        WireFormat::Bincode | WireFormat::BincodeV1 => pack_message(message, &mut frame),
        WireFormat::Json => format.encode_into(message, &mut frame),
    }
    frame
}

/// Returns whether `bytes` decoded to a message.
pub fn check_input(bytes: &[u8]) -> bool {
    let Some((&selector, bytes)) = bytes.split_first() else { return false };
    let format = WireFormat::ALL[usize::from(selector % 2)];
    if selector & 2 == 0 {
        return check_decoded(run_with_heap_limit(MAX_CLIENT_MESSAGE_HEAP_BYTES + 32 * bytes.len(), || {
            format.decode_from_client(bytes)
        }))
        .is_some();
    }
    // One bit of a packed frame can expand to a large part of a message.
    let messages =
        check_decoded(run_with_heap_limit(MAX_SERVER_MESSAGE_HEAP_BYTES + 1024 * bytes.len(), || {
            format.decode_from_server(bytes)
        }));
    for message in messages.iter().flatten() {
        assert_eq!(
            unpack_frame(&encode_server_frame(WireFormat::Bincode, message)),
            Ok(vec![message.clone()])
        );
    }
    messages.map(check_room_view).is_some()
}

/// Checks that a message survives a round trip in every format, and that an error's length is bounded.
fn check_decoded<T: Debug + PartialEq + Serialize + DeserializeOwned>(
    decoded: Result<T, ApiError>,
) -> Option<T> {
    match &decoded {
        Ok(message) => {
            for format in WireFormat::ALL {
                assert_eq!(format.decode(&format.encode(message)).as_ref(), Ok(message));
            }
        }
        Err(error) => {
            assert_eq!(error.code, ErrorCode::Malformed);
            assert!(error.message.chars().count() < 500, "{error}");
        }
    }
    decoded.ok()
}

/// Checks that a `RoomView` accepts any `messages` during a game, and that its snapshot still reproduces it.
fn check_room_view(messages: Vec<ServerMessage>) {
    let (_, samples) = &*SAMPLE_MESSAGES;
    let game = samples.iter().filter(|message| matches!(message, ServerMessage::Game(_)));
    let deltas = samples.iter().filter(|message| matches!(message, ServerMessage::Delta(_)));
    let (mut view, mut restored_view) = (RoomView::default(), RoomView::default());
    game.chain(&messages).chain(deltas).for_each(|message| view.apply_message(message));
    view.to_snapshot_messages().iter().for_each(|message| restored_view.apply_message(message));
    assert_eq!(restored_view, view);
}
