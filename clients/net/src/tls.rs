//! Client TLS that uses the operating system's certificate verifier, so a private CA works as it does in a browser.
//! On Linux, `SSL_CERT_FILE` and `SSL_CERT_DIR` replace the system's root certificates.

use std::sync::Arc;

use rustls::ClientConfig;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_tungstenite::Connector;
use ureq::tls::{RootCerts, TlsConfig};

pub fn create_https_config() -> TlsConfig {
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build()
}

/// Loads root certificates only for a `wss` URL, so that `ws` works on a system that has none.
///
/// # Errors
/// If `url` is `wss` and the system has no root certificates.
pub fn create_websocket_connector(url: &str) -> Result<Connector, rustls::Error> {
    if !url.starts_with("wss:") {
        return Ok(Connector::Plain);
    }
    // rustls does not choose a default provider when a build contains two.
    let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_platform_verifier()?
        .with_no_client_auth();
    Ok(Connector::Rustls(Arc::new(config)))
}
