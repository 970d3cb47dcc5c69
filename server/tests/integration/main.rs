//! The server over real sockets on loopback.

mod access;
mod accounts;
mod admin;
mod api;
mod binary;
mod broadcast;
mod cluster;
mod databases;
mod failures;
mod formats;
mod limits;
mod matches;
mod plausibility;
mod playing;
mod postgres;
mod quotas;
mod ranked;
mod records;
mod rfc6455;
mod soak;
mod solo;
mod stalling;
mod store;
mod tournaments;
mod watch_codes;
mod watching;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use downstack::limits::Limits;
use downstack::net::{Config, serve};
use downstack::store::{Store, WriteQueue};
use downstack_engine::{Rules, Ruleset, SoloMode};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::header::SEC_WEBSOCKET_PROTOCOL;

/// Only a hung test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

const PASSWORD: &str = "café au lait";

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).into()
}

/// One field of every row of a list.
fn column(rows: &Value, field: &str) -> Value {
    rows.as_array()
        .unwrap_or_else(|| panic!("{rows} is not a list"))
        .iter()
        .map(|row| row[field].clone())
        .collect()
}

fn marathon(ruleset: Ruleset) -> Value {
    json!({"rules": Rules::solo(ruleset, SoloMode::Marathon)})
}

/// Polls `read_value` until `is_expected` accepts it.
async fn wait_until<T: std::fmt::Debug>(
    read_value: impl AsyncFn() -> T,
    is_expected: impl Fn(&T) -> bool,
) -> T {
    let started = tokio::time::Instant::now();
    loop {
        let value = read_value().await;
        if is_expected(&value) {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "timed out after {PATIENCE:?}; last value: {value:?}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

fn limited(limits: Limits) -> Config {
    Config { limits, ..Config::default() }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

async fn start_write_queue(store: Store) -> Arc<WriteQueue> {
    WriteQueue::start(store, Default::default()).await.unwrap()
}

async fn scratch_store() -> Store {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_file(&Store::file_in(folder.path())).await.unwrap();
    // The folder goes when the test's runtime does.
    tokio::spawn(async move {
        std::future::pending::<()>().await;
        drop(folder)
    });
    store
}

#[derive(Clone, Copy)]
struct Server(SocketAddr);

impl Server {
    async fn start() -> Self {
        Self::start_with(Config::default()).await
    }

    async fn start_with(config: Config) -> Self {
        Self::start_on(config, start_write_queue(scratch_store().await).await).await
    }

    async fn start_at(url: &str) -> Self {
        Self::start_on(Config::default(), start_write_queue(Store::open(url).await.unwrap()).await).await
    }

    async fn start_on(config: Config, write_queue: Arc<WriteQueue>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener, config, write_queue, std::future::pending()));
        Self(address)
    }

    /// `route` starts with its method, unless it is a GET or, with a body, a POST.
    /// Returns the status and the JSON answer.
    async fn call(self, route: &str, token: &str, body: Option<String>) -> (u16, Value) {
        let (method, route) =
            route.split_once(' ').unwrap_or((if body.is_some() { "POST" } else { "GET" }, route));
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://{}/api/v1/{route}", self.0))
            .header("authorization", format!("Bearer {token}"))
            .body(body.unwrap_or_default());
        let request = move || agent().run(request.unwrap());
        let read = |mut response: ureq::http::Response<ureq::Body>| {
            (response.status().as_u16(), response.body_mut().read_json().unwrap())
        };
        tokio::task::spawn_blocking(move || read(request().unwrap())).await.unwrap()
    }

    async fn get(self, route: &str) -> Value {
        self.call(route, "", None).await.1
    }

    /// The answer to a request that must succeed. A null body is none.
    async fn ok(self, route: &str, token: &str, body: Value) -> Value {
        let (status, answer) = self.call(route, token, (!body.is_null()).then(|| body.to_string())).await;
        assert!(matches!(status, 200 | 202), "{route}: {answer}");
        answer
    }

    /// The code of the refusal that a request must get.
    async fn refused(self, route: &str, token: &str, body: Value) -> String {
        let (status, answer) = self.call(route, token, (!body.is_null()).then(|| body.to_string())).await;
        assert!(status >= 400, "{route}: {answer}");
        text(&answer["error"]["code"])
    }

    async fn registered(self, name: &str) -> String {
        let token = self.session(name).await;
        self.ok("PUT me/password", &token, json!({"password": PASSWORD})).await;
        token
    }

    async fn player(self, token: &str) -> i64 {
        self.ok("me", token, Value::Null).await["id"].as_i64().unwrap()
    }

    /// Starts a solo game, and returns its socket and its room's code.
    async fn solo(self, token: &str, request: Value) -> (Socket, String) {
        let code = text(&self.ok("solo", token, request).await["code"]);
        (self.join_as(&code, token).await.0, code)
    }

    /// Plays a solo game of `drops` pieces, and returns its id.
    async fn solo_game(self, token: &str, request: Value, drops: usize) -> String {
        let mut socket = self.solo(token, request).await.0;
        let id = socket.drop_pieces(drops).await;
        socket.send(json!("restart")).await;
        socket.next("verdict").await;
        self.ok(&format!("games/{id}/honours"), "", Value::Null).await;
        id
    }

    async fn session(self, name: &str) -> String {
        self.call("sessions", "", Some(json!({"name": name}).to_string())).await.1["token"]
            .as_str()
            .unwrap()
            .into()
    }

    async fn room(self, request: Value) -> String {
        let (_, answer) = self.call("rooms", &self.session("Host").await, Some(request.to_string())).await;
        answer["code"].as_str().unwrap_or_else(|| panic!("{answer}")).into()
    }

    async fn socket_over(self, stream: TcpStream, query: &str, subprotocols: Option<&str>) -> Socket {
        let mut request = format!("ws://{}/ws?{query}", self.0).into_client_request().unwrap();
        request
            .headers_mut()
            .extend(subprotocols.map(|names| (SEC_WEBSOCKET_PROTOCOL, names.parse().unwrap())));
        Socket(tokio_tungstenite::client_async(request, stream).await.unwrap().0)
    }

    async fn socket(self, query: &str, subprotocols: Option<&str>) -> Socket {
        self.socket_over(TcpStream::connect(self.0).await.unwrap(), query, subprotocols).await
    }

    /// A member on the JSON subprotocol, with the welcome that it was given.
    async fn join(self, code: &str, name: &str) -> (Socket, Value) {
        self.join_as(code, &self.session(name).await).await
    }

    async fn join_as(self, code: &str, session: &str) -> (Socket, Value) {
        let mut socket = self.socket(&format!("room={code}"), None).await;
        socket.send(json!({"join": {"session": session}})).await;
        let welcome = socket.next("welcome").await;
        (socket, welcome)
    }
}

struct Socket(WebSocketStream<TcpStream>);

impl Socket {
    async fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).await.unwrap();
    }

    /// The next frame that is not a ping.
    async fn frame(&mut self) -> Message {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            match tokio::time::timeout_at(deadline, self.0.next()).await.unwrap().unwrap().unwrap() {
                Message::Ping(_) => {}
                frame => return frame,
            }
        }
    }

    /// The body of the next JSON message of this kind.
    async fn next(&mut self, kind: &str) -> Value {
        loop {
            let frame = self.frame().await;
            assert!(frame.is_text(), "waiting for {kind}, got {frame:?}");
            if let Some(body) = serde_json::from_str::<Value>(frame.to_text().unwrap()).unwrap().get(kind) {
                return body.clone();
            }
        }
    }

    /// The next message of any of these `kinds`, whole.
    async fn read_any_of(&mut self, kinds: &[&str]) -> Value {
        loop {
            let message: Value = serde_json::from_str(self.frame().await.to_text().unwrap()).unwrap();
            if kinds.iter().any(|kind| message.get(kind).is_some()) {
                return message;
            }
        }
    }

    /// Waits for the next game and drops pieces on its first tick. Returns its id.
    async fn drop_pieces(&mut self, drops: usize) -> String {
        let (game, board) = (self.next("game").await, self.next("board").await);
        let inputs =
            vec![[json!([0, {"press": "hard_drop"}]), json!([0, {"release": "hard_drop"}])]; drops].concat();
        self.send(json!({"inputs": {"epoch": board["epoch"], "first": 0, "inputs": inputs, "tick": 1}}))
            .await;
        self.next("ack").await;
        text(&game["id"])
    }

    /// Hangs up as a killed program does.
    fn reset(self) {
        socket2::SockRef::from(self.0.get_ref()).set_linger(Some(Duration::ZERO)).unwrap();
    }

    async fn close_code(&mut self) -> u16 {
        let Message::Close(Some(close)) = self.frame().await else { panic!("the socket stayed open") };
        close.code.into()
    }
}
