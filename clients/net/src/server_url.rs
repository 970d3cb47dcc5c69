use std::fmt;

use url::{Host, Position, Url};

use crate::error::ApiClientError;

/// A server's base URL, which may have a path prefix. It is displayed without its scheme.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerUrl(Url);

impl ServerUrl {
    /// Accepts an `http`, `https`, `ws` or `wss` URL. `text` without a scheme is `http`.
    ///
    /// # Errors
    /// `Unreachable` if `text` is not such a URL.
    pub fn parse(text: &str) -> Result<Self, ApiClientError> {
        let text = text.trim();
        let create_error =
            || ApiClientError::Unreachable { server: text.into(), cause: "that is not an address".into() };
        let absolute = if text.contains("://") { text.into() } else { format!("http://{text}") };
        let mut url = Url::parse(&absolute).map_err(|_| create_error())?;
        let scheme = match url.scheme() {
            "http" | "ws" => "http",
            "https" | "wss" => "https",
            _ => return Err(create_error()),
        };
        url.set_scheme(scheme).map_err(|()| create_error())?;
        let prefix = url.path().trim_end_matches('/').trim_end_matches("/ws").to_owned();
        url.set_path(&prefix);
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self(url))
    }

    /// `path` is empty or starts with a slash.
    pub fn to_http_url(&self, path: &str) -> String {
        format!("{}://{self}{path}", self.0.scheme())
    }

    pub fn to_websocket_url(&self, query: &str) -> String {
        format!("{}://{self}/ws?{query}", if self.0.scheme() == "https" { "wss" } else { "ws" })
    }

    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
            host => host == Some(Host::Domain("localhost")),
        }
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0[Position::BeforeHost..Position::AfterPath].trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_scheme_and_a_path_prefix_are_accepted() {
        for (text, expected) in [
            ("club.test:7878", "ws://club.test:7878/ws?room=1"),
            (" http://club.test:7878/ ", "ws://club.test:7878/ws?room=1"),
            ("ws://club.test:7878/ws", "ws://club.test:7878/ws?room=1"),
            ("https://club.test", "wss://club.test/ws?room=1"),
            ("WSS://club.test/ws", "wss://club.test/ws?room=1"),
            ("https://club.test/r/games/?x#y", "wss://club.test/r/games/ws?room=1"),
            ("[::1]:7878", "ws://[::1]:7878/ws?room=1"),
        ] {
            assert_eq!(ServerUrl::parse(text).unwrap().to_websocket_url("room=1"), expected);
        }
        assert_eq!(
            ServerUrl::parse("WSS://club.test/ws").unwrap().to_http_url("/r/1"),
            "https://club.test/r/1"
        );
    }

    #[test]
    fn invalid_urls_are_rejected() {
        for text in ["", "two words", "ftp://club.test", "club.test:port"] {
            assert!(ServerUrl::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_loopback_hosts_are_loopback() {
        let is_loopback = |text| ServerUrl::parse(text).unwrap().is_loopback();
        assert_eq!(
            ["localhost:1", "127.0.0.2", "[::1]", "localhost.test"].map(is_loopback),
            [true, true, true, false]
        );
    }
}
