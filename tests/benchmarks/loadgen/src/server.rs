//! The server under test, and its statistics from /proc.

use crate::Result;
use std::fs::read_to_string;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// /proc counts CPU time in hundredths of a second.
const TICK_US: f64 = 10_000.0;

pub struct Server {
    pub address: SocketAddr,
    child: Child,
}

impl Server {
    pub fn start(command: &[String], batch_ms: usize, players_per_room: usize) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let (program, arguments) = command.split_first().ok_or("no server command")?;
        let child = Command::new(program)
            .args(arguments)
            .env("PORT", address.port().to_string())
            .env("BATCH_MS", batch_ms.to_string())
            .env("ROOM_PLAYERS", players_per_room.to_string())
            .stdout(Stdio::null())
            .spawn()?;
        let server = Self { address, child };
        for _ in 0..500 {
            if TcpStream::connect(address).is_ok() {
                return Ok(server);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Err("the server did not listen within 10 s".into())
    }

    /// User and system CPU time so far, over all threads.
    pub fn read_cpu_us(&self) -> Result<[f64; 2]> {
        read_cpu_us(self.child.id()).map(|[user, system, ..]| [user, system])
    }

    /// Total CPU time of every other process, including reaped children. The kernel's idle time is unreliable: it is
    /// sampled on a timer, which can alias with the server's timers.
    pub fn read_other_cpu_us(&self) -> Result<f64> {
        let excluded_pids = [self.child.id(), std::process::id()];
        let pids = std::fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        Ok(pids.filter(|pid| !excluded_pids.contains(pid)).flat_map(read_cpu_us).flatten().sum())
    }

    /// Open connections, and the KiB that the kernel has yet to send on them.
    pub fn read_connection_stats(&self) -> Result<(usize, usize)> {
        const ESTABLISHED: &str = "01";
        let port = format!(":{:04X}", self.address.port());
        let (mut open, mut unsent) = (0, 0);
        for line in read_to_string("/proc/net/tcp")?.lines() {
            let fields: Vec<_> = line.split_whitespace().collect();
            if fields[1].ends_with(&port) && fields[3] == ESTABLISHED {
                open += 1;
                unsent += usize::from_str_radix(&fields[4][..8], 16)?;
            }
        }
        Ok((open, unsent / 1024))
    }

    pub fn read_rss_kib(&self) -> Result<f64> {
        let status = read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let (_, rest) = status.split_once("VmRSS:").ok_or("the server has exited")?;
        Ok(rest.split_whitespace().next().unwrap_or_default().parse()?)
    }
}

/// User and system time, of the process and then of its ended children.
fn read_cpu_us(pid: u32) -> Result<[f64; 4]> {
    let stat = read_to_string(format!("/proc/{pid}/stat"))?;
    let fields: Vec<_> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
    let time = |field: usize| fields[field].parse().map(|ticks: f64| ticks * TICK_US);
    Ok([time(11)?, time(12)?, time(13)?, time(14)?])
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
