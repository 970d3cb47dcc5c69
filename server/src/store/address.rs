//! Database URLs.

use std::path::Path;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::sqlite::SqliteConnectOptions;
use url::Url;

use super::StoreError;

const ROOT_CERTIFICATE_PARAMETERS: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
/// The other parameters that sqlx reads. It ignores unknown ones, so a misspelt `sslmode` would turn verification off.
const OTHER_POSTGRES_PARAMETERS: [&str; 15] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "sslcert",
    "sslkey",
    "sslmode",
    "statement-cache-capacity",
    "user",
];

/// Does not implement `Debug`, because it may contain a password.
#[derive(Clone)]
pub enum DatabaseAddress {
    Sqlite(Box<SqliteConnectOptions>),
    Postgres(Box<PgConnectOptions>),
}

impl DatabaseAddress {
    /// No error quotes a value from `url`.
    pub fn parse(url: &str) -> Result<Self, StoreError> {
        if url.starts_with("sqlite:") {
            return Ok(Self::Sqlite(Box::new(url.parse()?)));
        }
        let url = Url::parse(url).map_err(|error| StoreError::InvalidUrl(error.to_string()))?;
        if !matches!(url.scheme(), "postgres" | "postgresql") {
            return Err(StoreError::InvalidUrl("it must start with postgres:// or sqlite:".into()));
        }
        let mut has_root_certificate = std::env::var_os("PGSSLROOTCERT").is_some();
        for (name, _) in url.query_pairs() {
            if ROOT_CERTIFICATE_PARAMETERS.contains(&&*name) {
                has_root_certificate = true;
            } else if !OTHER_POSTGRES_PARAMETERS.contains(&&*name) && !name.starts_with("options[") {
                let known_names = OTHER_POSTGRES_PARAMETERS.iter().filter(|name| !name.starts_with("ssl-"));
                let known_names: Vec<&str> =
                    known_names.chain(&ROOT_CERTIFICATE_PARAMETERS[..1]).copied().collect();
                let message =
                    format!("unknown parameter {name:?}; the known ones are {}", known_names.join(", "));
                return Err(StoreError::InvalidUrl(message));
            }
        }
        // PgBouncer rejects this start-up parameter, and no column is a float.
        let mut options = PgConnectOptions::from_url(&url)?.extra_float_digits(None);
        // As in libpq.
        if has_root_certificate && matches!(options.get_ssl_mode(), PgSslMode::Require) {
            options = options.ssl_mode(PgSslMode::VerifyCa);
        }
        Ok(Self::Postgres(Box::new(options)))
    }

    pub fn from_file(path: &Path, create_if_missing: bool) -> Self {
        Self::Sqlite(Box::new(
            SqliteConnectOptions::new().filename(path).create_if_missing(create_if_missing),
        ))
    }

    /// `None` for PostgreSQL.
    pub fn sqlite_path(&self) -> Option<&Path> {
        match self {
            Self::Sqlite(options) => Some(options.get_filename()),
            Self::Postgres(_) => None,
        }
    }
}
