//! Swagger UI, from files inside the binary.

use axum::{
    Router,
    http::{
        Uri,
        header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    },
    response::{IntoResponse, Redirect},
    routing::get,
};
use carteiro_api::{ApiResult, Shared};
use carteiro_model::Reason;
use carteiro_store::Error;
use tower_http::compression::CompressionLayer;
use utoipa_swagger_ui::{Config, serve};

use super::PATH;

const ROOT: &str = "/docs/";
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub fn routes(prefix: &str) -> Router<Shared> {
    let (to_root, document) = (Redirect::permanent(&format!("{prefix}{ROOT}")), format!("{prefix}{PATH}"));
    let files = get(move |uri| file(uri, document));
    Router::new()
        .route("/docs", get(async || to_root))
        .route(ROOT, files.clone())
        .route("/docs/{file}", files)
        .layer(CompressionLayer::new())
}

async fn file(uri: Uri, document: String) -> ApiResult<impl IntoResponse> {
    // By default, the page would show the document to a validator on the internet.
    let config =
        Config::from(document).validator_url("none").use_base_layout().filter(true).default_models_expand_depth(0);
    let file = serve(uri.path().trim_start_matches(ROOT), config.into()).map_err(Error::fault)?;
    let file = file.ok_or_else(|| Reason::not_found("file"))?;
    let guards = [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((guards, [(CONTENT_TYPE, file.content_type)], file.bytes.into_owned()))
}
