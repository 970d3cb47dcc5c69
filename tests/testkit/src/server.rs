//! An HTTP and WebSocket client for one running server.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::{TcpSocket, TcpStream};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::header::SEC_WEBSOCKET_PROTOCOL;

use crate::{Socket, expect_string};

/// The password of every player from [`Server::register_player`].
pub const PASSWORD: &str = "café au lait";

/// An HTTP agent that ignores proxy variables and returns every status as a response.
pub fn create_agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

/// Returns the body if the status is 200. Returns `None` on any other status, an I/O error or a 2 s timeout.
pub async fn try_get(address: SocketAddr, path: &str, token: &str) -> Option<Vec<u8>> {
    let request = create_agent()
        .get(format!("http://{address}/{path}"))
        .header("authorization", format!("Bearer {token}"));
    let request = request.config().timeout_global(Some(Duration::from_secs(2))).build();
    let get =
        || request.call().ok().filter(|response| response.status() == 200)?.into_body().read_to_vec().ok();
    tokio::task::spawn_blocking(get).await.unwrap()
}

/// The body of a plain-text response from `url`.
pub async fn fetch_text(url: String) -> String {
    let fetch = move || create_agent().get(url).call().unwrap().body_mut().read_to_string().unwrap();
    tokio::task::spawn_blocking(fetch).await.unwrap()
}

/// A server's address, with methods that send requests to it.
#[derive(Clone, Copy)]
pub struct Server(pub SocketAddr);

impl Server {
    pub fn origin(self) -> String {
        format!("http://{}", self.0)
    }

    /// Returns the status and the JSON response. `route` may start with a method; the default is POST if there is a
    /// `body`, and otherwise GET.
    pub async fn send_request(self, route: &str, token: &str, body: Option<String>) -> (u16, Value) {
        let (method, route) =
            route.split_once(' ').unwrap_or((if body.is_some() { "POST" } else { "GET" }, route));
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://{}/api/v1/{route}", self.0))
            .header("authorization", format!("Bearer {token}"))
            .body(body.unwrap_or_default());
        let request = move || create_agent().run(request.unwrap());
        let read_response = |mut response: ureq::http::Response<ureq::Body>| {
            (response.status().as_u16(), response.body_mut().read_json().unwrap())
        };
        tokio::task::spawn_blocking(move || read_response(request().unwrap())).await.unwrap()
    }

    pub async fn get_json(self, route: &str) -> Value {
        self.send_request(route, "", None).await.1
    }

    /// Asserts that the status is 200 or 202, and returns the response. A null `body` is omitted.
    pub async fn expect_success(self, route: &str, token: &str, body: Value) -> Value {
        let (status, response) =
            self.send_request(route, token, (!body.is_null()).then(|| body.to_string())).await;
        assert!(matches!(status, 200 | 202), "{route}: {response}");
        response
    }

    /// Asserts that the request fails, and returns the error's `code`.
    pub async fn expect_error_code(self, route: &str, token: &str, body: Value) -> String {
        let (status, response) =
            self.send_request(route, token, (!body.is_null()).then(|| body.to_string())).await;
        assert!(status >= 400, "{route}: {response}");
        expect_string(&response["error"]["code"])
    }

    pub async fn register_player(self, name: &str) -> String {
        let token = self.create_session(name).await;
        self.expect_success("PUT me/password", &token, json!({"password": PASSWORD})).await;
        token
    }

    pub async fn get_player_id(self, token: &str) -> i64 {
        self.expect_success("me", token, Value::Null).await["id"].as_i64().unwrap()
    }

    /// Starts a solo game, and returns its socket and its room's code.
    pub async fn start_solo_game(self, token: &str, request: Value) -> (Socket, String) {
        let code = expect_string(&self.expect_success("solo", token, request).await["code"]);
        (self.join_room_as(&code, token).await.0, code)
    }

    /// Plays a solo game of `drop_count` pieces, and returns its id.
    pub async fn play_solo_game(self, token: &str, request: Value, drop_count: usize) -> String {
        let mut socket = self.start_solo_game(token, request).await.0;
        let id = socket.drop_pieces(drop_count).await;
        socket.send(json!("restart")).await;
        socket.receive_message("verdict").await;
        self.expect_success(&format!("games/{id}/honours"), "", Value::Null).await;
        id
    }

    pub async fn create_session(self, name: &str) -> String {
        self.send_request("sessions", "", Some(json!({"name": name}).to_string())).await.1["token"]
            .as_str()
            .unwrap()
            .into()
    }

    pub async fn create_room(self, request: Value) -> String {
        let (_, response) =
            self.send_request("rooms", &self.create_session("Host").await, Some(request.to_string())).await;
        response["code"].as_str().unwrap_or_else(|| panic!("{response}")).into()
    }

    pub async fn open_socket_on_stream(
        self,
        stream: TcpStream,
        query: &str,
        subprotocols: Option<&str>,
    ) -> Socket {
        let mut request = format!("ws://{}/ws?{query}", self.0).into_client_request().unwrap();
        request
            .headers_mut()
            .extend(subprotocols.map(|names| (SEC_WEBSOCKET_PROTOCOL, names.parse().unwrap())));
        Socket(tokio_tungstenite::client_async(request, stream).await.unwrap().0)
    }

    pub async fn open_socket(self, query: &str, subprotocols: Option<&str>) -> Socket {
        self.open_socket_on_stream(TcpStream::connect(self.0).await.unwrap(), query, subprotocols).await
    }

    /// Joins as a new guest over the JSON subprotocol. Returns the socket and the `welcome` message.
    pub async fn join_room(self, code: &str, name: &str) -> (Socket, Value) {
        self.join_room_as(code, &self.create_session(name).await).await
    }

    pub async fn join_room_as(self, code: &str, session: &str) -> (Socket, Value) {
        let mut socket = self.open_socket(&format!("room={code}"), None).await;
        socket.send(json!({"join": {"session": session}})).await;
        let welcome = socket.receive_message("welcome").await;
        (socket, welcome)
    }

    /// Opens a socket with a minimal kernel receive buffer, so that unread data accumulates on the server.
    pub async fn open_small_buffer_socket(self, query: &str) -> Socket {
        let tcp_socket = TcpSocket::new_v4().unwrap();
        tcp_socket.set_recv_buffer_size(4096).unwrap();
        self.open_socket_on_stream(tcp_socket.connect(self.0).await.unwrap(), query, None).await
    }

    pub async fn try_get_json(self, route: &str, token: &str) -> Option<Value> {
        serde_json::from_slice(&try_get(self.0, &format!("api/v1/{route}"), token).await?).ok()
    }

    /// Returns the status and the body.
    pub async fn fetch_bytes(self, route: &str, token: &str) -> (u16, Vec<u8>) {
        let request = create_agent()
            .get(format!("http://{}/api/v1/{route}", self.0))
            .header("authorization", format!("Bearer {token}"));
        let fetch = || {
            let response = request.call().unwrap();
            (response.status().as_u16(), response.into_body().read_to_vec().unwrap())
        };
        tokio::task::spawn_blocking(fetch).await.unwrap()
    }
}
