//! Accepts connections within the limits, and serves HTTP on them.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header::CONNECTION;
use axum::response::IntoResponse;
use downstack_protocol::ApiError;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

use super::ErrorResponse;
use super::connection::serve_http;
use crate::platform::transport::{Listener, Transport};
use crate::services::rate_limits::{AdmissionControl, ConnectionPermit};

const TLS_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Beyond this many, connections over the limit are closed with no response.
const MAX_CONCURRENT_REJECTIONS: usize = 64;
const REJECTION_TIMEOUT: Duration = Duration::from_secs(2);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListenerKind {
    Public,
    /// Receives the requests that other nodes forward. Their addresses have no connection limit.
    Nodes,
}

/// An extension of each request. A WebSocket retains it, so that its connection is still counted.
#[derive(Clone)]
pub struct Peer {
    pub address: IpAddr,
    pub listener_kind: ListenerKind,
    _permits: Arc<(ConnectionPermit, Option<ConnectionPermit>)>,
}

struct ConnectionAcceptor {
    service: TowerToHyperService<Router>,
    tls: Option<TlsAcceptor>,
    rejection_permits: Semaphore,
}

pub async fn run_accept_loop(
    mut listener: impl Listener,
    router: Router,
    admission: Arc<AdmissionControl>,
    listener_kind: ListenerKind,
    tls: Option<Arc<ServerConfig>>,
) -> Infallible {
    let acceptor = Arc::new(ConnectionAcceptor {
        service: TowerToHyperService::new(router),
        tls: tls.map(TlsAcceptor::from),
        rejection_permits: Semaphore::new(MAX_CONCURRENT_REJECTIONS),
    });
    loop {
        match listener.accept_connection().await {
            Ok((transport, address)) => {
                let acquire_address_permit = || match listener_kind {
                    ListenerKind::Public => {
                        admission.acquire_address_permit(&admission.get_client_quota(address))
                    }
                    ListenerKind::Nodes => Ok(None),
                };
                let acceptor = Arc::clone(&acceptor);
                match admission
                    .acquire_connection_permit()
                    .and_then(|permit| Ok((permit, acquire_address_permit()?)))
                {
                    Ok(permits) => tokio::spawn(acceptor.serve_connection(
                        transport,
                        Peer { address, listener_kind, _permits: permits.into() },
                    )),
                    Err(error) => tokio::spawn(acceptor.reject_connection(transport, error)),
                };
            }
            // Usually file descriptors are exhausted, which is temporary and does not affect running games.
            Err(error) => {
                tracing::warn!(%error, "could not accept a connection");
                tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
            }
        }
    }
}

impl ConnectionAcceptor {
    async fn accept_tls(&self, transport: Transport) -> Option<Transport> {
        let Some(tls) = &self.tls else { return Some(transport) };
        let stream = timeout(TLS_HANDSHAKE_TIMEOUT, Box::pin(tls.accept(transport))).await.ok()?.ok()?;
        Some(Transport::Right(Box::new(stream)))
    }

    async fn serve_connection(self: Arc<Self>, transport: Transport, peer: Peer) {
        let Some(transport) = self.accept_tls(transport).await else { return };
        serve_http(transport, |mut request| {
            request.extensions_mut().insert(peer.clone());
            self.service.call(request)
        })
        .await;
    }

    async fn reject_connection(self: Arc<Self>, transport: Transport, error: ApiError) {
        let Ok(_permit) = self.rejection_permits.try_acquire() else { return };
        let respond = |_| {
            std::future::ready(Ok(
                ([(CONNECTION, "close")], ErrorResponse::from(error.clone())).into_response()
            ))
        };
        let send_error = async {
            if let Some(transport) = self.accept_tls(transport).await {
                serve_http(transport, respond).await;
            }
        };
        _ = timeout(REJECTION_TIMEOUT, send_error).await;
    }
}
