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

/// The address at which browsers reach this server, with no final slash.
#[derive(Clone, Debug)]
pub struct PublicUrl {
    origin: String,
    prefix: String,
}

impl PublicUrl {
    pub fn parse(text: &str) -> Option<Self> {
        let url = web_address(Some(text)).ok()?;
        let origin = url.origin().ascii_serialization();
        // This also refuses credentials, a query and a fragment.
        let prefix = url.as_str().strip_prefix(&origin)?.trim_end_matches('/').to_owned();
        let is_plain = prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte));
        (is_plain && prefix == url.path().trim_end_matches('/') && !prefix.contains("//"))
            .then_some(Self { origin, prefix })
    }

    pub fn of_listener(mut address: SocketAddr) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        Self { origin: format!("http://{address}"), prefix: String::new() }
    }

    /// The path under which a proxy serves us, such as `/webhooks`. It is empty if there is none.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn host(&self) -> String {
        hostname(&self.origin).unwrap_or_default()
    }

    pub fn is_https(&self) -> bool {
        self.origin.starts_with("https:")
    }

    /// Whether a request's `Origin` is ours: this one, or the same scheme at the `Host` that the request was sent to.
    pub fn is_origin(&self, origin: &str, host: &str) -> bool {
        origin == self.origin || origin.strip_prefix(if self.is_https() { "https://" } else { "http://" }) == Some(host)
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.prefix)
    }
}
