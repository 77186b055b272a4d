use std::net::IpAddr;

use carteiro_model::{Reason, limits, profile::PlainHttp, text};
use http::Uri;
use url::{Host, Url};

use crate::AddressGuard;

/// An HTTP or HTTPS URL with no credentials and no fragment. It has no `Debug` or `Display`, since its query may hold a
/// token.
#[derive(Clone, PartialEq)]
pub struct EndpointUrl {
    url: Url,
    /// The same, as the client takes it.
    pub(crate) uri: Uri,
    /// Where it may lead, if it is not HTTPS.
    plain_http: PlainHttp,
}

impl EndpointUrl {
    /// As [`EndpointUrl::register_under`], for HTTPS only.
    pub fn register(text: Option<&str>, guard: &AddressGuard) -> Result<Self, Reason> {
        Self::register_under(text, guard, PlainHttp::Never)
    }

    /// Checks a URL that someone is registering. A name is not resolved until a request is made.
    pub fn register_under(text: Option<&str>, guard: &AddressGuard, plain_http: PlainHttp) -> Result<Self, Reason> {
        let text = text::required(text, limits::URL_LENGTH)?;
        let url = if plain_http == PlainHttp::Never { Self::parse(text) } else { Self::parse_under(text, plain_http) }?;
        // Escaping can lengthen it, and the stored form must be acceptable when it is sent back in a change.
        text::line(url.as_str(), limits::URL_LENGTH)?;
        match url.literal() {
            Some(address) if !guard.permits(address) => Err(Reason::UrlBlocked),
            _ if url.is_blocked(guard) => Err(Reason::UrlNotHttps),
            _ => Ok(url),
        }
    }

    /// For HTTPS only.
    pub fn parse(text: &str) -> Result<Self, Reason> {
        Self::parse_with(text, &["https"], PlainHttp::Never)
    }

    /// For a stored URL, whose profile may have stopped allowing plain HTTP. A request to it is then blocked.
    pub fn parse_under(text: &str, plain_http: PlainHttp) -> Result<Self, Reason> {
        Self::parse_with(text, &["https", "http"], plain_http)
    }

    /// For looking at a URL, which no request is made to.
    pub fn inspect(text: &str) -> Option<Self> {
        Self::parse_under(text, PlainHttp::Never).ok()
    }

    fn parse_with(text: &str, schemes: &[&str], plain_http: PlainHttp) -> Result<Self, Reason> {
        let url = Url::parse(text).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => Reason::UrlNotHttps,
            _ => Reason::BadUrl,
        })?;
        if !schemes.contains(&url.scheme()) {
            Err(Reason::UrlNotHttps)
        } else if !url.username().is_empty() || url.password().is_some() {
            Err(Reason::UrlHasCredentials)
        } else if url.fragment().is_some() {
            Err(Reason::UrlHasFragment)
        } else if url.port() == Some(0) {
            Err(Reason::BadUrl)
        } else {
            Ok(Self { uri: url.as_str().parse().map_err(|_| Reason::BadUrl)?, url, plain_http })
        }
    }

    pub fn as_str(&self) -> &str {
        self.url.as_str()
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub fn port(&self) -> u16 {
        self.url.port_or_known_default().unwrap_or_default()
    }

    pub fn same_origin(&self, other: &Self) -> bool {
        self.url.origin() == other.url.origin()
    }

    /// The host, if that is an address. Parsing has already turned spellings like `0x7f.1` into one.
    fn literal(&self) -> Option<IpAddr> {
        match self.url.host()? {
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        }
    }

    fn is_plain_under(&self, plain_http: PlainHttp) -> bool {
        self.plain_http == plain_http && self.url.scheme() == "http"
    }

    /// Whether it may lead only to the networks that the operator has allowed by name.
    pub(crate) fn needs_allowed_network(&self) -> bool {
        self.is_plain_under(PlainHttp::AllowedNetworks)
    }

    /// Whether it is forbidden by what can be known without resolving a name.
    pub(crate) fn is_blocked(&self, guard: &AddressGuard) -> bool {
        let permits = |address| match self.needs_allowed_network() {
            true => guard.only_allowed().permits(address),
            false => guard.permits(address),
        };
        self.is_plain_under(PlainHttp::Never) || !self.literal().is_none_or(permits)
    }
}
