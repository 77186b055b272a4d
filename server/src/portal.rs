//! Mounts Settings, and serves the files that the build script listed for it.

use axum::{
    Router,
    http::{
        HeaderMap, StatusCode,
        header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY, X_CONTENT_TYPE_OPTIONS},
    },
    response::{AppendHeaders, IntoResponse, Response},
    routing::get,
};
use bytes::Bytes;
use carteiro_app::web::{AssetPaths, Portal};
use tower_http::compression::CompressionLayer;

use crate::services::Services;

/// Its path changes with its content, so browsers may keep it for good.
struct Asset {
    path: &'static str,
    content_type: &'static str,
    plain: Content,
    /// Each encoding that was made ahead of time, best first. A small file has none, and is compressed as a page is.
    compressed: &'static [(&'static str, Content)],
}

enum Content {
    Embedded(&'static [u8]),
    #[allow(dead_code, reason = "only a quick build has these")]
    File(&'static str),
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn portal(services: &Services) -> Portal {
    Portal {
        accounts: services.accounts.clone(),
        webhooks: services.webhooks.clone(),
        sources: services.settings.sources.clone(),
        egress_addresses: services.settings.egress_addresses.clone(),
        clock: services.store.clock().clone(),
        assets: AssetPaths { script: SCRIPT.path, wasm: WASM.path, style: STYLE.path, icon: ICON.path },
    }
}

pub fn routes(portal: Portal) -> Router {
    let add = |routes: Router, asset: &'static Asset| routes.route(asset.path, get(|headers| asset.answer(headers)));
    [&SCRIPT, &WASM, &STYLE, &ICON].into_iter().fold(portal.routes(), add).layer(CompressionLayer::new())
}

impl Asset {
    async fn answer(&self, request: HeaderMap) -> Response {
        let offered = request.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let accepts = |name| {
            let mut offers = offered.split(',').map(|offer| offer.split_once(";q=").unwrap_or((offer, "1")));
            offers.any(|(coding, weight)| coding.trim() == name && weight.trim().parse() != Ok(0.0))
        };
        let compressed = self.compressed.iter().find(|(name, _)| accepts(*name));
        let bytes = match compressed.map_or(&self.plain, |(_, content)| content) {
            Content::Embedded(bytes) => Ok(Bytes::from_static(bytes)),
            Content::File(path) => tokio::fs::read(path).await.map(Bytes::from),
        };
        let Ok(bytes) = bytes else {
            let why = "This file has not been built yet. ./x up builds it once the server has started.";
            return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
        };
        let headers = [
            (CONTENT_TYPE, self.content_type),
            (CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (VARY, "accept-encoding"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        (headers, AppendHeaders(compressed.map(|(name, _)| (CONTENT_ENCODING, *name))), bytes).into_response()
    }
}
