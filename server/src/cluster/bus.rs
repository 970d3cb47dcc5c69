//! NATS, used without persistence: every message is either retried until it is acknowledged, or optional.

use std::time::Duration;

use async_nats::connection::State;
use async_nats::{Client, ConnectOptions, ServerAddr, Subscriber};
use axum::body::Bytes;
use downstack_protocol::codec::WireFormat;
use percent_encoding::percent_decode_str;
use tokio::time::timeout;

use crate::services::cluster_handle::NodeRequest;
use crate::store::NodeId;

const RESPONSE_TIMEOUT: Duration = Duration::from_secs(1);
const RECONNECT_DELAY: Duration = Duration::from_millis(500);
const PING_INTERVAL: Duration = Duration::from_secs(3);

pub struct Bus(Client);

pub fn format_node_subject(node: NodeId) -> String {
    format!("downstack.node.{node}")
}

pub fn format_feed_subject(owner: NodeId, code: &str) -> String {
    format!("downstack.feed.{owner}.{code}")
}

impl Bus {
    /// `urls` is a comma-separated list of the servers of one NATS cluster.
    pub async fn connect(urls: &str) -> Result<Self, async_nats::Error> {
        let servers =
            urls.split(',').map(|url| url.trim().parse()).collect::<Result<Vec<ServerAddr>, _>>()?;
        let decode_component = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let options = match (
            servers[0].username().map(decode_component),
            servers[0].password().map(decode_component),
        ) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
            (Some(token), None) => ConnectOptions::with_token(token),
            _ => ConnectOptions::new(),
        };
        // The library logs its URLs with their credentials.
        let strip_credentials = |server: ServerAddr| {
            let mut url = server.into_inner();
            _ = (url.set_username(""), url.set_password(None));
            ServerAddr::from_url(url)
        };
        let servers = servers.into_iter().map(strip_credentials).collect::<Result<Vec<_>, _>>()?;
        let options = options.name("downstack").ping_interval(PING_INTERVAL);
        let get_reconnect_delay =
            |attempt_count| if attempt_count <= 1 { Duration::ZERO } else { RECONNECT_DELAY };
        Ok(Self(options.reconnect_delay_callback(get_reconnect_delay).connect(servers).await?))
    }

    pub(super) fn is_connected(&self) -> bool {
        self.0.connection_state() == State::Connected
    }

    /// While disconnected, the library would buffer `operation` and eventually block its caller.
    async fn run_with_timeout<T, E>(&self, operation: impl Future<Output = Result<T, E>>) -> Option<T> {
        if self.is_connected() { timeout(RESPONSE_TIMEOUT, operation).await.ok()?.ok() } else { None }
    }

    pub(super) async fn subscribe(&self, subject: String) -> Option<Subscriber> {
        self.run_with_timeout(self.0.subscribe(subject)).await
    }

    pub(super) async fn publish(&self, subject: impl Into<async_nats::Subject>, payload: Vec<u8>) {
        self.run_with_timeout(self.0.publish(subject.into(), payload.into())).await;
    }

    pub(super) async fn send_notification(&self, node: NodeId, request: &NodeRequest) {
        self.publish(format_node_subject(node), WireFormat::Json.encode(request)).await;
    }

    pub(super) async fn send_request(&self, node: NodeId, request: &NodeRequest) -> Option<Bytes> {
        let response = self.0.request(format_node_subject(node), WireFormat::Json.encode(request).into());
        Some(self.run_with_timeout(response).await?.payload)
    }
}
