//! TLS from certificate files, which are read again when they are renewed.

use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::{ClientHello, ResolvesServerCert};
use tokio_rustls::rustls::sign::CertifiedKey;

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("cannot read a PEM certificate from {0}: {1}")]
    Certificate(PathBuf, pem::Error),
    #[error("there is no PEM certificate in {0}")]
    EmptyChain(PathBuf),
    #[error("cannot read an unencrypted PEM private key from {0}: {1}")]
    Key(PathBuf, pem::Error),
    #[error("{key} is not a usable key for {certificate}: {error}")]
    Mismatch { key: PathBuf, certificate: PathBuf, error: tokio_rustls::rustls::Error },
}

#[derive(Debug)]
struct CertificateResolver {
    certificate: PathBuf,
    key: PathBuf,
    /// The files' modification times, and the last certified key that could be used.
    loaded: Mutex<([Option<SystemTime>; 2], Arc<CertifiedKey>)>,
}

/// Both files are PEM, and the first holds the whole chain.
pub fn create_tls_config(certificate: PathBuf, key: PathBuf) -> Result<Arc<ServerConfig>, TlsError> {
    let loaded =
        Mutex::new((read_modification_times(&certificate, &key), load_certified_key(&certificate, &key)?));
    let builder = ServerConfig::builder_with_provider(default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().expect("the provider has both versions");
    Ok(builder
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(CertificateResolver { certificate, key, loaded }))
        .into())
}

fn read_modification_times(certificate: &Path, key: &Path) -> [Option<SystemTime>; 2] {
    [certificate, key].map(|path| path.metadata().and_then(|file| file.modified()).ok())
}

fn load_certified_key(certificate: &Path, key: &Path) -> Result<Arc<CertifiedKey>, TlsError> {
    let chain: Vec<_> = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .map_err(|error| TlsError::Certificate(certificate.into(), error))?;
    if chain.is_empty() {
        return Err(TlsError::EmptyChain(certificate.into()));
    }
    let private_key = PrivateKeyDer::from_pem_file(key).map_err(|error| TlsError::Key(key.into(), error))?;
    CertifiedKey::from_der(chain, private_key, &default_provider())
        .map(Arc::new)
        .map_err(|error| TlsError::Mismatch { key: key.into(), certificate: certificate.into(), error })
}

impl ResolvesServerCert for CertificateResolver {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        let (loaded_times, certified_key) = &mut *self.loaded.lock();
        let modification_times = read_modification_times(&self.certificate, &self.key);
        if std::mem::replace(loaded_times, modification_times) != modification_times {
            match load_certified_key(&self.certificate, &self.key) {
                Ok(renewed_key) => *certified_key = renewed_key,
                Err(error) => tracing::warn!(%error, "the previous certificate stays in use"),
            }
        }
        Some(Arc::clone(certified_key))
    }
}
