//! Mounts Settings, and serves the files that the build script embedded for it.

use axum::{
    Router,
    http::{
        HeaderMap,
        header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY, X_CONTENT_TYPE_OPTIONS},
    },
    response::{AppendHeaders, IntoResponse},
    routing::get,
};
use carteiro_app::web::{AssetPaths, Portal};
use tower_http::compression::CompressionLayer;

use crate::services::Services;

/// Its path holds a hash of its content, so browsers may keep it for good.
struct Asset {
    path: &'static str,
    content_type: &'static str,
    plain: &'static [u8],
    brotli: &'static [u8],
    gzip: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn routes(services: &Services) -> Router {
    let portal = Portal {
        accounts: services.accounts.clone(),
        webhooks: services.webhooks.clone(),
        sources: services.settings.sources.clone(),
        clock: services.store.clock().clone(),
        assets: AssetPaths { script: SCRIPT.path, wasm: WASM.path, style: STYLE.path, icon: ICON.path },
    };
    let pages = portal.routes().layer(CompressionLayer::new());
    [&SCRIPT, &WASM, &STYLE, &ICON]
        .into_iter()
        .fold(pages, |routes, asset| routes.route(asset.path, get(async |headers: HeaderMap| asset.answer(&headers))))
}

impl Asset {
    fn answer(&self, request: &HeaderMap) -> impl IntoResponse + use<> {
        let offered = request.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let accepts = |name| {
            let mut offers = offered.split(',').map(|offer| offer.split_once(";q=").unwrap_or((offer, "1")));
            offers.any(|(coding, weight)| coding.trim() == name && weight.trim().parse() != Ok(0.0))
        };
        let encoded = [("br", self.brotli), ("gzip", self.gzip)].into_iter().find(|(name, _)| accepts(*name));
        let headers = [
            (CONTENT_TYPE, self.content_type),
            (CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (VARY, "accept-encoding"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        let encoding = AppendHeaders(encoded.map(|(name, _)| (CONTENT_ENCODING, name)));
        (headers, encoding, encoded.map_or(self.plain, |(_, bytes)| bytes))
    }
}
