use std::net::IpAddr;

use carteiro_model::{Reason, limits, text};
use http::Uri;
use url::{Host, Url};

use crate::AddressGuard;

/// An HTTPS URL with no credentials and no fragment. It has no `Debug` or `Display`, since its query may hold a token.
#[derive(Clone, PartialEq)]
pub struct EndpointUrl {
    url: Url,
    /// The same, as the client takes it.
    pub(crate) uri: Uri,
}

impl EndpointUrl {
    /// Checks a URL that someone is registering. A name is not resolved until a request is made.
    pub fn register(text: Option<&str>, guard: &AddressGuard) -> Result<Self, Reason> {
        let url = Self::parse(text::required(text, limits::URL_LENGTH)?)?;
        // Escaping can lengthen it, and the stored form must be acceptable when it is sent back in a change.
        text::line(url.as_str(), limits::URL_LENGTH)?;
        if url.is_blocked(guard) { Err(Reason::UrlBlocked) } else { Ok(url) }
    }

    pub fn parse(text: &str) -> Result<Self, Reason> {
        let url = Url::parse(text).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => Reason::UrlNotHttps,
            _ => Reason::BadUrl,
        })?;
        if url.scheme() != "https" {
            Err(Reason::UrlNotHttps)
        } else if !url.username().is_empty() || url.password().is_some() {
            Err(Reason::UrlHasCredentials)
        } else if url.fragment().is_some() {
            Err(Reason::UrlHasFragment)
        } else if url.port() == Some(0) {
            Err(Reason::BadUrl)
        } else {
            Ok(Self { uri: url.as_str().parse().map_err(|_| Reason::BadUrl)?, url })
        }
    }

    pub fn as_str(&self) -> &str {
        self.url.as_str()
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub fn same_origin(&self, other: &Self) -> bool {
        self.url.origin() == other.url.origin()
    }

    /// Whether the host is a forbidden address. Parsing has already turned spellings like `0x7f.1` into one.
    pub(crate) fn is_blocked(&self, guard: &AddressGuard) -> bool {
        match self.url.host() {
            Some(Host::Ipv4(address)) => !guard.permits(IpAddr::V4(address)),
            Some(Host::Ipv6(address)) => !guard.permits(IpAddr::V6(address)),
            _ => false,
        }
    }
}
