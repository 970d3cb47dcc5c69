//! Every WebSocket message of both released subprotocols. JSON may gain fields; the binary bytes must not change.

use std::collections::BTreeSet;

use downstack_engine::Ruleset;
use downstack_protocol::ServerMessage;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::packed::{pack_deltas, pack_message, pack_skip};
use downstack_testkit::{Socket, expect_string};
use futures_util::SinkExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message};

use super::{assert_superset, get_fixture_path};
use crate::harness::{build_marathon_request, start_server};

const JSON_SUBPROTOCOL: &str = "downstack.v1.json";
const BINARY_SUBPROTOCOL: &str = "downstack.v1.bincode";

#[derive(Deserialize)]
struct RecordedMessage {
    json: Value,
    /// In hexadecimal.
    binary: String,
}

#[derive(Deserialize)]
struct RecordedFrame {
    items: Vec<FrameItem>,
    binary: String,
    /// What a client reads from the frame.
    messages: Vec<ServerMessage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum FrameItem {
    Skip(u8),
    Deltas(Vec<downstack_protocol::BoardDelta>),
    Message(ServerMessage),
}

fn read_json_lines<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let lines = std::fs::read_to_string(get_fixture_path(name)).unwrap();
    assert!(!lines.is_empty(), "{name} is empty");
    lines.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

fn find_format(subprotocol: &str) -> WireFormat {
    WireFormat::ALL.into_iter().find(|format| format.subprotocol() == subprotocol).expect(subprotocol)
}

fn encode_json(message: &impl serde::Serialize) -> Value {
    serde_json::from_slice(&find_format(JSON_SUBPROTOCOL).encode(message)).unwrap()
}

#[test]
fn client_messages_keep_both_encodings() {
    let (json_format, binary_format) = (find_format(JSON_SUBPROTOCOL), find_format(BINARY_SUBPROTOCOL));
    for RecordedMessage { json, binary } in read_json_lines("client-messages.jsonl") {
        let label = json.to_string();
        let message = json_format.decode_from_client(label.as_bytes()).expect(&label);
        assert_superset("message", &encode_json(&message), &json);
        assert_eq!(hex::encode(binary_format.encode(&message)), binary, "{label}");
        assert_eq!(binary_format.decode_from_client(&hex::decode(binary).unwrap()), Ok(message), "{label}");
    }
}

#[test]
fn server_messages_keep_both_encodings() {
    let (json_format, binary_format) = (find_format(JSON_SUBPROTOCOL), find_format(BINARY_SUBPROTOCOL));
    for RecordedMessage { json, binary } in read_json_lines("server-messages.jsonl") {
        let label = json.to_string();
        let messages = json_format.decode_from_server(label.as_bytes()).expect(&label);
        assert_superset("message", &encode_json(&messages[0]), &json);
        let mut frame = Vec::new();
        pack_message(&messages[0], &mut frame);
        assert_eq!(hex::encode(&frame), binary, "{label}");
        assert_eq!(binary_format.decode_from_server(&frame), Ok(messages), "{label}");
    }
}

#[test]
fn packed_frames_with_several_items_keep_their_bytes() {
    for RecordedFrame { items, binary, messages } in read_json_lines("packed-frames.jsonl") {
        let mut frame = Vec::new();
        for item in items {
            match item {
                FrameItem::Skip(seat) => pack_skip(seat, &mut frame),
                FrameItem::Deltas(deltas) => pack_deltas(&deltas, &mut frame),
                FrameItem::Message(message) => pack_message(&message, &mut frame),
            }
        }
        assert_eq!(hex::encode(&frame), binary);
        assert_eq!(find_format(BINARY_SUBPROTOCOL).decode_from_server(&frame), Ok(messages));
    }
}

fn get_message_kind(message: &Value) -> String {
    message.as_object().map_or_else(|| expect_string(message), |fields| fields.keys().next().unwrap().clone())
}

/// A released binary client cannot skip a variant that it does not know, so it must never be sent one.
#[tokio::test]
async fn both_subprotocols_are_negotiated_by_name_and_binary_clients_receive_only_released_messages() {
    let recorded = read_json_lines::<RecordedMessage>("server-messages.jsonl");
    let released_kinds = BTreeSet::from_iter(recorded.iter().map(|message| get_message_kind(&message.json)));
    let server = start_server().await;
    for subprotocol in [JSON_SUBPROTOCOL, BINARY_SUBPROTOCOL] {
        let (format, token) = (find_format(subprotocol), server.create_session("Maple").await);
        let code = expect_string(
            &server.expect_success("solo", &token, build_marathon_request(Ruleset::Modern)).await["code"],
        );
        let url = format!("ws://{}/ws?room={code}", server.0);
        let request = ClientRequestBuilder::new(url.parse().unwrap()).with_sub_protocol(subprotocol);
        let stream = TcpStream::connect(server.0).await.unwrap();
        let (socket, response) = tokio_tungstenite::client_async(request, stream).await.unwrap();
        assert_eq!(response.headers()["sec-websocket-protocol"], subprotocol);

        let mut socket = Socket(socket);
        let inputs = json!({"epoch": 0, "first": 0, "inputs": [[0, {"press": "hard_drop"}]], "tick": 1});
        for (request, response_kind) in [
            (json!({"join": {"session": token}}), "board"),
            (json!({"inputs": inputs}), "ack"),
            (json!("restart"), "verdict"),
            (json!({"ping": 1}), "pong"),
        ] {
            let request = WireFormat::Json.decode_from_client(request.to_string().as_bytes()).unwrap();
            socket.0.send(Message::binary(format.encode(&request))).await.unwrap();
            let mut kinds = BTreeSet::new();
            while !kinds.contains(response_kind) {
                let frame = socket.receive_frame().await;
                assert_eq!(frame.is_binary(), subprotocol == BINARY_SUBPROTOCOL, "{frame:?}");
                let messages = format.decode_from_server(&frame.into_data()).unwrap();
                kinds.extend(messages.iter().map(|message| get_message_kind(&encode_json(message))));
            }
            assert!(subprotocol == JSON_SUBPROTOCOL || kinds.is_subset(&released_kinds), "{kinds:?}");
        }
    }
}
