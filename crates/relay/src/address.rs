//! Reads the URL of the application's database, as `psql` would.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::tls::{self, Check, Files};

/// The driver knows only some values of the first, and none of the others.
const TLS_PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];
const CONNECT_TIME: Duration = Duration::from_secs(10);

pub struct Address {
    pub(crate) config: Config,
    pub(crate) tls: MakeRustlsConnect,
}

impl Address {
    /// `extra_roots` are PEM certificates to trust beside the system's. No error quotes the URL, which has a password.
    pub fn parse(url: &str, extra_roots: Option<&[u8]>) -> Result<Self> {
        ensure!(
            url.starts_with("postgres://") || url.starts_with("postgresql://"),
            "write it as postgres://user:password@host:5432/database"
        );
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut ours, mut theirs) = (HashMap::new(), Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=').filter(|(name, _)| TLS_PARAMETERS.contains(name)) {
                Some((name, value)) => {
                    _ = ours.insert(name, percent_decode_str(value).decode_utf8_lossy().into_owned())
                }
                None => theirs.push(pair),
            }
        }
        let mut config: Config = format!("{base}?{}", theirs.join("&")).parse().context("it could not be read")?;
        let file = |name| ours.get(name).map(String::as_str);
        let roots = file("sslrootcert");
        let (mode, check) = match file("sslmode").map(str::to_ascii_lowercase).as_deref() {
            Some("disable") => (SslMode::Disable, Check::Nothing),
            None if roots == Some(tls::SYSTEM_ROOTS) => (SslMode::Require, Check::AuthorityAndName),
            None | Some("allow" | "prefer") => (SslMode::Prefer, Check::Nothing),
            Some("require") if roots.is_none() => (SslMode::Require, Check::Nothing),
            Some("require" | "verify-ca") => (SslMode::Require, Check::Authority),
            Some("verify-full") => (SslMode::Require, Check::AuthorityAndName),
            Some(_) => bail!("its sslmode must be disable, prefer, require, verify-ca or verify-full"),
        };
        config.ssl_mode(mode);
        config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(CONNECT_TIME));
        config.application_name(config.get_application_name().unwrap_or("carteiro relay").to_owned());
        let files = Files { roots, certificate: file("sslcert"), key: file("sslkey") };
        Ok(Self { config, tls: MakeRustlsConnect::new(tls::config(check, files, extra_roots)?) })
    }
}
