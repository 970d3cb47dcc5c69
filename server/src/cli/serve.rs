use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use tokio::net::{TcpListener, TcpSocket};

use super::logs::LogFormat;
use super::storage::{DatabaseLock, StorageArguments};
use super::{addresses, banner, node, wait_for_shutdown_signal};
use crate::app::serve_node;
use crate::config::{Config, Limits};
use crate::http::tls::create_tls_config;
use crate::store::{StoreError, TokenPurpose, WriteQueue, WriteQueueOptions};

/// Large enough for a whole audience to connect at once.
const LISTEN_BACKLOG: u32 = 4096;
const SHUTDOWN_FLUSH_TIMEOUT: Duration = Duration::from_secs(4);
const DATABASE_CLOSE_TIMEOUT: Duration = Duration::from_millis(900);

// Every option here is also a variable and a key in the file; see `settings`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:7878")]
    listen: String,
    #[command(flatten)]
    storage: StorageArguments,
    #[command(flatten)]
    node: node::Arguments,
    /// The most that replays may take up, past which the oldest are deleted [default: keep them all]
    #[arg(long, value_name = "MB")]
    replay_cap: Option<u32>,
    /// The address to put in invitations that are made on this computer [default: its LAN address]
    #[arg(long, value_name = "URL")]
    invite_origin: Option<String>,
    /// Serve HTTPS with this PEM certificate chain. It is read again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    /// Let matches send their results to addresses under this one. May be repeated [default: no webhooks]
    #[arg(long, value_name = "URL")]
    webhook_origin: Vec<String>,
    /// Serve Prometheus metrics at /metrics on this address, which should not be public [default: no metrics]
    #[arg(long, value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// How to write the log, which goes to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    // Each socket takes a descriptor, and the default soft limit is 1,024.
    let descriptor_limit = rlimit::increase_nofile_limit(u64::MAX)
        .inspect_err(|error| tracing::warn!(%error, "could not raise the limit on open files"))
        .map_or(usize::MAX, |limit| limit as usize);
    let tls = arguments
        .tls_cert
        .zip(arguments.tls_key)
        .map(|(chain, key)| create_tls_config(chain, key))
        .transpose()?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    let listener = bind_listener(&arguments.listen, "--listen").await?;
    let metrics = match &arguments.metrics_listen {
        Some(address) => Some(bind_listener(address, "--metrics-listen").await?),
        None => None,
    };
    let (address, storage) = (listener.local_addr()?, &arguments.storage);
    let (mut database_lock, node, store) = match &arguments.node.nats {
        Some(nats) => {
            let (node, store) = arguments.node.join_cluster(nats, storage, address).await?;
            (DatabaseLock::Lease, Some(node), store)
        }
        None => (storage.acquire_lock().await?, None, storage.open().await?),
    };
    let cluster = node.as_ref().map(|(cluster, _)| cluster.clone());
    storage.warn_if_unwritable();
    let options = WriteQueueOptions {
        max_replay_bytes: arguments.replay_cap.map(|megabytes| i64::from(megabytes) * 1_000_000),
        data_directory: Some(storage.data_directory().into()),
    };
    let write_queue =
        WriteQueue::start(store.clone(), options).await.map_err(|error| storage.format_error(error))?;
    if let DatabaseLock::Postgres(_) = database_lock {
        store.nodes().delete_all_nodes().await?;
    }
    // Before the banner, after which a supervisor may send the signal.
    let shutdown = wait_for_shutdown_signal();
    let (local, lan) =
        (addresses::format_local_origin(scheme, address), addresses::list_lan_origins(scheme, address));
    let configured_origin = arguments.invite_origin.map(|origin| origin.trim_end_matches('/').to_owned());
    let invite_origin = configured_origin.or(lan.first().cloned());
    banner::print_banner(&local, &lan, invite_origin.as_deref(), &arguments.storage.describe());
    if !store.players().has_admin(None).await? {
        banner::print_admin_link(
            &local,
            &store.one_time_tokens().issue_token(TokenPurpose::GrantAdmin).await?,
        );
    }

    let metrics_address = metrics.as_ref().map(TcpListener::local_addr).transpose()?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %address, metrics = metrics_address.map(tracing::field::display), node = cluster.as_ref().map(|cluster| tracing::field::display(&cluster.lease.address)), "started");

    let config = Config {
        invite_origin,
        limits: arguments.limits.fit_to_descriptor_limit(descriptor_limit),
        tls,
        metrics: metrics.map(Into::into),
        webhook_origins: arguments.webhook_origin,
        ..Config::default()
    };
    let open_sockets = config.open_sockets.clone();
    tokio::select! {
        result = tokio::spawn(serve_node(listener, config, write_queue.clone(), node, shutdown)) => result??,
        () = database_lock.wait_until_lost() => return Err(arguments.storage.format_error(StoreError::InUse)),
    }
    tracing::info!("stopping");
    let is_stored = tokio::join!(write_queue.flush(SHUTDOWN_FLUSH_TIMEOUT), open_sockets.close_all()).0 == 0;
    let close_database = async {
        if let Some(cluster) = cluster.filter(|_| is_stored) {
            cluster.leave().await;
        }
        // This checkpoints SQLite's write-ahead log, so that the database file can be copied alone.
        store.close().await
    };
    _ = tokio::time::timeout(DATABASE_CLOSE_TIMEOUT, close_database).await;
    let health = write_queue.get_health();
    if health.unsaved_count > 0 {
        bail!("{} results could not be stored before stopping", health.unsaved_count);
    }
    if health.pending_count > 0 {
        tracing::warn!(
            count = health.pending_count,
            "pending writes are in the data directory, for the next start to apply"
        );
    }
    Ok(())
}

pub async fn bind_listener(address: &str, flag: &str) -> Result<TcpListener> {
    bind_socket(address).await.map_err(|error| {
        let advice = match error.kind() {
            io::ErrorKind::AddrInUse => {
                "Another program has that port, perhaps another Downstack. Stop it, or choose another"
            }
            io::ErrorKind::PermissionDenied => "A port under 1024 needs special rights. Choose a higher one",
            _ => "Choose one of this computer's addresses and a port",
        };
        anyhow!("cannot listen on {address}: {error}. {advice} with {flag}, as in {flag} 0.0.0.0:8080")
    })
}

async fn bind_socket(address: &str) -> io::Result<TcpListener> {
    let address: SocketAddr =
        tokio::net::lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // On Windows this option would let a second server take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(LISTEN_BACKLOG)
}
