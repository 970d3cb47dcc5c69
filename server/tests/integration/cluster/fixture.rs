//! Server processes with their own PostgreSQL and NATS servers, behind a round-robin load balancer.

use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use downstack_testkit::{Postgres, Server, ServerProcess, try_get, wait_for_some};
use tokio::net::{TcpListener, TcpStream};

use crate::harness::start_process;

pub struct Nats {
    process: Option<Child>,
    /// For clients, and for monitoring.
    ports: [u16; 2],
}

impl Nats {
    async fn start() -> Self {
        // These are below the ephemeral port range, so no other socket takes them during a restart.
        static NEXT_OFFSET: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        let next_port = || {
            20_000
                + (std::process::id() * 16 + NEXT_OFFSET.fetch_add(1, std::sync::atomic::Ordering::SeqCst))
                    % 10_000
        };
        let mut free_ports = std::iter::repeat_with(|| next_port() as u16)
            .filter(|&port| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok());
        let mut nats = Self { process: None, ports: [(); 2].map(|()| free_ports.next().unwrap()) };
        nats.resume().await;
        nats
    }

    pub async fn resume(&mut self) {
        let program = Some("/usr/sbin/nats-server").filter(|path| std::fs::exists(path).unwrap());
        let [port, monitor] = self.ports.map(|port| port.to_string());
        let mut command = Command::new(program.unwrap_or("nats-server"));
        command.args(["-a", "127.0.0.1", "-p", &port, "-m", &monitor, "--user", "club", "--pass", "p@ss"]);
        self.process = Some(command.stderr(Stdio::null()).spawn().unwrap());
        wait_for_some("NATS", async || TcpStream::connect(("127.0.0.1", self.ports[0])).await.ok()).await;
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub async fn count_feed_subscriptions(&self, code: &str) -> usize {
        let page = try_get(([127, 0, 0, 1], self.ports[1]).into(), "subsz?subs=1", "").await.unwrap();
        String::from_utf8(page).unwrap().matches(&format!(".{code}\"")).count()
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Cluster {
    pub postgres: Postgres,
    pub nats: Nats,
    pub balancer: Server,
    node_addresses: Arc<Mutex<Vec<SocketAddr>>>,
}

impl Cluster {
    pub async fn start() -> Self {
        let (listener, nodes) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::default());
        let balancer = Server(listener.local_addr().unwrap());
        tokio::spawn(run_load_balancer(listener, Arc::clone(&nodes)));
        let postgres = tokio::task::spawn_blocking(Postgres::start).await.unwrap();
        Self { postgres, nats: Nats::start().await, balancer, node_addresses: nodes }
    }

    pub async fn start_node(&self) -> ServerProcess {
        let nats = format!("nats://club:p%40ss@127.0.0.1:{}", self.nats.ports[0]);
        let node = start_process(&["--database", &self.postgres.url(), "--nats", &nats]).await;
        wait_for_some("a node", async || try_get(node.server.0, "readyz", "").await).await;
        self.node_addresses.lock().unwrap().push(node.server.0);
        node
    }

    pub async fn start_three_nodes(&self) -> [ServerProcess; 3] {
        tokio::join!(self.start_node(), self.start_node(), self.start_node()).into()
    }
}

/// Forwards each connection to the next node whose `/readyz` succeeds.
async fn run_load_balancer(listener: TcpListener, nodes: Arc<Mutex<Vec<SocketAddr>>>) {
    for connection_index in 0..usize::MAX {
        let (mut client, nodes) = (listener.accept().await.unwrap().0, nodes.lock().unwrap().clone());
        tokio::spawn(async move {
            for &node in nodes.iter().cycle().skip(connection_index % nodes.len()).take(nodes.len()) {
                if try_get(node, "readyz", "").await.is_some()
                    && let Ok(mut node) = TcpStream::connect(node).await
                {
                    _ = (client.set_nodelay(true), node.set_nodelay(true));
                    return drop(tokio::io::copy_bidirectional(&mut client, &mut node).await);
                }
            }
        });
    }
}

pub fn has_taken_over(node: &ServerProcess) -> bool {
    node.read_log().contains("took over")
}
