//! Starts the server as a cluster node.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use super::addresses;
use super::serve::bind_listener;
use super::storage::StorageArguments;
use crate::cluster::{Bus, Cluster, NodeResources};
use crate::store::{LockConnection, LockMode, Store};

#[derive(clap::Args)]
#[group(id = "node")]
pub struct Arguments {
    /// Run as one of several nodes, with this NATS server, as in nats://USER:PASSWORD@HOST
    #[arg(long, value_name = "URL", requires = "database")]
    pub nats: Option<String>,
    /// Where this node listens for the others, who must reach it there [default: its LAN address, on a free port]
    #[arg(long, value_name = "ADDR", requires = "nats")]
    advertise: Option<String>,
}

impl Arguments {
    pub async fn join_cluster(
        &self,
        nats: &str,
        storage: &StorageArguments,
        listen_address: SocketAddr,
    ) -> Result<((Arc<Cluster>, NodeResources), Store)> {
        if !storage.is_postgres() {
            bail!("several nodes need PostgreSQL. Give its address with --database");
        }
        let bus = Bus::connect(nats)
            .await
            .map_err(|error| anyhow!("cannot use the server given by --nats: {error}"))?;
        let format_default_address =
            || SocketAddr::new(addresses::get_preferred_lan_ip(listen_address.ip()), 0).to_string();
        let listener =
            bind_listener(&self.advertise.clone().unwrap_or_else(format_default_address), "--advertise")
                .await?;
        let address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            bail!("other nodes cannot reach {address}. Give one of this computer's addresses to --advertise");
        }
        let lock_connection = LockConnection::open(storage.parse_address()?, LockMode::Shared)
            .await
            .map_err(|error| storage.format_error(error))?;
        let store = storage.open().await?;
        let (cluster, store) = Cluster::join(store, bus, address.to_string())
            .await
            .map_err(|error| storage.format_error(error))?;
        Ok(((cluster, NodeResources { lock_connection, listener }), store))
    }
}
