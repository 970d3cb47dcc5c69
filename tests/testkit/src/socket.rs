//! A WebSocket client for the JSON subprotocol.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use crate::{TIMEOUT, expect_string};

pub struct Socket(pub WebSocketStream<TcpStream>);

impl Socket {
    pub async fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).await.unwrap();
    }

    /// The next frame that is not a ping.
    pub async fn receive_frame(&mut self) -> Message {
        let deadline = tokio::time::Instant::now() + TIMEOUT;
        loop {
            match tokio::time::timeout_at(deadline, self.0.next()).await.unwrap().unwrap().unwrap() {
                Message::Ping(_) => {}
                frame => return frame,
            }
        }
    }

    /// The body of the next JSON message of this kind.
    pub async fn receive_message(&mut self, kind: &str) -> Value {
        loop {
            let frame = self.receive_frame().await;
            assert!(frame.is_text(), "waiting for {kind}, got {frame:?}");
            if let Some(body) = serde_json::from_str::<Value>(frame.to_text().unwrap()).unwrap().get(kind) {
                return body.clone();
            }
        }
    }

    /// The next message of any of these `kinds`, whole.
    pub async fn receive_any_of(&mut self, kinds: &[&str]) -> Value {
        loop {
            let message: Value = serde_json::from_str(self.receive_frame().await.to_text().unwrap()).unwrap();
            if kinds.iter().any(|kind| message.get(kind).is_some()) {
                return message;
            }
        }
    }

    /// Waits for the next game and drops pieces on its first tick. Returns its id.
    pub async fn drop_pieces(&mut self, drop_count: usize) -> String {
        let (game, board) = (self.receive_message("game").await, self.receive_message("board").await);
        let inputs =
            vec![[json!([0, {"press": "hard_drop"}]), json!([0, {"release": "hard_drop"}])]; drop_count]
                .concat();
        self.send(json!({"inputs": {"epoch": board["epoch"], "first": 0, "inputs": inputs, "tick": 1}}))
            .await;
        self.receive_message("ack").await;
        expect_string(&game["id"])
    }

    /// Closes the connection with a TCP reset, as a killed process does.
    pub fn reset(self) {
        socket2::SockRef::from(self.0.get_ref()).set_linger(Some(Duration::ZERO)).unwrap();
    }

    pub async fn receive_close_code(&mut self) -> u16 {
        let Message::Close(Some(close)) = self.receive_frame().await else {
            panic!("expected a close frame")
        };
        close.code.into()
    }

    /// Reads the TCP stream directly, and so sends no pongs, until the server closes it. Returns the byte count.
    pub async fn read_to_end(&mut self) -> usize {
        let mut bytes = Vec::new();
        _ = timeout(TIMEOUT, self.0.get_mut().read_to_end(&mut bytes))
            .await
            .expect("the server did not close the connection");
        bytes.len()
    }

    /// Sends a ping, and returns every message that arrives before its pong or before the socket closes.
    pub async fn drain_messages(&mut self) -> Vec<Value> {
        _ = self.0.send(json!({"ping": 7}).to_string().into()).await;
        let mut messages = Vec::new();
        loop {
            let frame = self.receive_frame().await;
            match serde_json::from_slice::<Value>(&frame.clone().into_data()) {
                Ok(message) if frame.is_text() && message["pong"]["ping"] != 7 => messages.push(message),
                _ => return messages,
            }
        }
    }

    /// Skips the messages before the close frame.
    pub async fn skip_to_close_code(&mut self) -> u16 {
        loop {
            if let Message::Close(frame) = self.receive_frame().await {
                return frame.expect("the close frame has no code").code.into();
            }
        }
    }
}
