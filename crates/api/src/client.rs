//! The address that a request came from.

use std::net::{IpAddr, SocketAddr};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::request::Parts,
};
use carteiro_store::Error;

use crate::{ApiError, ApiResult, Shared};

pub struct ClientAddress(pub IpAddr);

impl FromRequestParts<Shared> for ClientAddress {
    type Rejection = ApiError;

    /// Anyone can write `X-Forwarded-For`, so it is followed from its end, and only for as long as a trusted proxy speaks.
    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
        let ConnectInfo(peer) =
            ConnectInfo::<SocketAddr>::from_request_parts(parts, &()).await.map_err(Error::fault)?;
        let lists = parts.headers.get_all("x-forwarded-for").into_iter().map(|list| list.to_str().unwrap_or_default());
        let read = |hop: &str| hop.parse().ok().or_else(|| hop.parse::<SocketAddr>().ok().map(|hop| hop.ip()));
        let mut hops = lists.flat_map(|list| list.split(',')).rev().map_while(|hop| read(hop.trim()));
        let mut client = peer.ip().to_canonical();
        while services.settings.links.trusted_proxies.iter().any(|proxy| proxy.contains(&client))
            && let Some(hop) = hops.next()
        {
            client = hop.to_canonical();
        }
        Ok(Self(client))
    }
}
