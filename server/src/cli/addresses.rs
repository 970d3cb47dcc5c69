//! The origins at which the server is reachable.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

/// Interfaces that lead to containers, virtual machines or tunnels rather than to the LAN.
const VIRTUAL_PREFIXES: [&str; 9] =
    ["docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "vEthernet", "tun", "utun"];

/// The origin to open on the same host.
pub fn format_local_origin(scheme: &str, listen_address: SocketAddr) -> String {
    if listen_address.ip().is_unspecified() {
        format!("{scheme}://localhost:{}", listen_address.port())
    } else {
        format!("{scheme}://{listen_address}")
    }
}

/// The origins that other hosts can open, in order of preference.
pub fn list_lan_origins(scheme: &str, listen_address: SocketAddr) -> Vec<String> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    list_reachable_origins(
        scheme,
        listen_address,
        interfaces.iter().map(|interface| (interface.name.as_str(), interface.ip())),
    )
}

/// The address that other hosts are most likely to reach.
pub fn get_preferred_lan_ip(listen_address: IpAddr) -> IpAddr {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let ips = rank_lan_ips(interfaces.iter().map(|interface| (interface.name.as_str(), interface.ip())));
    let first = ips.first().copied().unwrap_or(Ipv4Addr::LOCALHOST);
    if listen_address.is_unspecified() { first.into() } else { listen_address }
}

fn list_reachable_origins<'a>(
    scheme: &str,
    listen_address: SocketAddr,
    interfaces: impl Iterator<Item = (&'a str, IpAddr)>,
) -> Vec<String> {
    if !listen_address.ip().is_unspecified() {
        return (!listen_address.ip().is_loopback())
            .then(|| format_local_origin(scheme, listen_address))
            .into_iter()
            .collect();
    }
    rank_lan_ips(interfaces).iter().map(|ip| format!("{scheme}://{ip}:{}", listen_address.port())).collect()
}

fn rank_lan_ips<'a>(interfaces: impl Iterator<Item = (&'a str, IpAddr)>) -> Vec<Ipv4Addr> {
    let mut ips: Vec<(&str, Ipv4Addr)> = interfaces
        .filter_map(|(name, ip)| if let IpAddr::V4(ip) = ip { Some((name, ip)) } else { None })
        .filter(|(_, ip)| !ip.is_loopback() && !ip.is_link_local())
        .collect();
    ips.sort_by_key(|(name, ip)| {
        (VIRTUAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix)), !ip.is_private())
    });
    ips.into_iter().map(|(_, ip)| ip).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_laptop_origins(listen_address: &str) -> Vec<String> {
        let interfaces = [
            ("lo", "127.0.0.1"),
            ("docker0", "172.17.0.1"),
            ("eth0", "169.254.3.4"),
            ("wlan0", "192.168.1.20"),
        ];
        list_reachable_origins(
            "http",
            listen_address.parse().unwrap(),
            interfaces.into_iter().map(|(name, ip)| (name, ip.parse().unwrap())),
        )
    }

    #[test]
    fn physical_interface_precedes_container_bridge() {
        assert_eq!(
            list_laptop_origins("0.0.0.0:7878"),
            ["http://192.168.1.20:7878", "http://172.17.0.1:7878"]
        );
    }

    #[test]
    fn only_the_listen_address_is_listed() {
        assert_eq!(list_laptop_origins("192.168.1.20:80"), ["http://192.168.1.20:80"]);
        assert!(list_laptop_origins("127.0.0.1:7878").is_empty());
    }
}
