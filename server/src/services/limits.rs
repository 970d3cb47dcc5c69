//! The configurable limits.

use std::net::IpAddr;

use ipnet::IpNet;

/// For the database, the log and connections that are being rejected.
const RESERVED_DESCRIPTOR_COUNT: usize = 128;

#[derive(Clone, Debug, clap::Args)]
pub struct Limits {
    /// The most open connections. The last tenth is reserved for players who are already in a room
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections)]
    pub connections: usize,
    /// The same for each address, other than localhost
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections_per_address)]
    pub connections_per_address: usize,
    /// The most open rooms
    #[arg(long, value_name = "N", default_value_t = Limits::default().rooms)]
    pub rooms: usize,
    /// The most built-in bots playing at once. No player, tournament or address may have them all
    #[arg(long, value_name = "N", default_value_t = Limits::default().bots)]
    pub bots: usize,
    /// The most spectators that one room admits
    #[arg(long, value_name = "N", default_value_t = Limits::default().spectators_per_room)]
    pub spectators_per_room: usize,
    /// Trust X-Forwarded-For from this address or range, as in 10.0.0.0/8. May be repeated [default: localhost only]
    #[arg(long, value_name = "CIDR", value_parser = parse_ip_range)]
    pub trusted_proxy: Vec<IpNet>,
}

fn parse_ip_range(text: &str) -> Result<IpNet, &'static str> {
    let parse_single_address = |_| text.parse::<IpAddr>().map(IpNet::from);
    text.parse()
        .or_else(parse_single_address)
        .map_err(|_| "it must be an address or a range, as in 10.0.0.0/8")
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 100_000,
            connections_per_address: 2000,
            rooms: 20_000,
            bots: 256,
            spectators_per_room: 20_000,
            trusted_proxy: Vec::new(),
        }
    }
}

impl Limits {
    /// Exhausting the file descriptors would also fail database connections.
    #[must_use]
    pub fn fit_to_descriptor_limit(self, descriptor_limit: usize) -> Self {
        Self {
            connections: self.connections.min(descriptor_limit.saturating_sub(RESERVED_DESCRIPTOR_COUNT)),
            ..self
        }
    }

    pub fn is_trusted_proxy(&self, address: IpAddr) -> bool {
        address.is_loopback() || self.trusted_proxy.iter().any(|range| range.contains(&address))
    }
}
