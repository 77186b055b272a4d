//! Addresses that are for browsers, and which Carteiro itself never calls.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
};

use carteiro_model::{Reason, limits, text};
use url::Url;

/// An http or https URL, which is safe to link or redirect to.
pub fn web_address(text: Option<&str>) -> Result<Url, Reason> {
    let url = Url::parse(text::required(text, limits::URL_LENGTH)?).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(Reason::NotAWebAddress)
}

/// The host of a name that was typed, or of a URL that was pasted: in lower case and ASCII, with no final dot.
pub fn hostname(text: &str) -> Option<String> {
    let text = text::trim(text);
    let url = Url::parse(&if text.contains("://") { text.into() } else { format!("https://{text}") }).ok()?;
    url.host_str().filter(|_| url.username().is_empty()).map(|host| host.trim_end_matches('.').to_owned())
}

/// The origin at which browsers reach this server, with no final slash.
#[derive(Clone, Debug)]
pub struct PublicUrl(String);

impl PublicUrl {
    pub fn parse(text: &str) -> Option<Self> {
        let url = web_address(Some(text)).ok()?;
        let origin = url.origin().ascii_serialization();
        (url.as_str().strip_suffix('/') == Some(&origin)).then_some(Self(origin))
    }

    pub fn of_listener(mut address: SocketAddr) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        Self(format!("http://{address}"))
    }

    pub fn host(&self) -> String {
        hostname(&self.0).unwrap_or_default()
    }

    pub fn is_https(&self) -> bool {
        self.0.starts_with("https:")
    }

    /// Whether a request's `Origin` is ours: this one, or the same scheme at the `Host` that the request was sent to.
    pub fn is_origin(&self, origin: &str, host: &str) -> bool {
        origin == self.0 || origin.strip_prefix(if self.is_https() { "https://" } else { "http://" }) == Some(host)
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
