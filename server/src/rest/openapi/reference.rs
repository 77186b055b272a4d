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

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/docs", get(async || Redirect::permanent(ROOT)))
        .route(ROOT, get(file))
        .route("/docs/{file}", get(file))
        .layer(CompressionLayer::new())
}

async fn file(uri: Uri) -> ApiResult<impl IntoResponse> {
    // By default, the page would show the document to a validator on the internet.
    let config = Config::from(PATH).validator_url("none").use_base_layout().filter(true).default_models_expand_depth(0);
    let file = serve(uri.path().trim_start_matches(ROOT), config.into()).map_err(Error::fault)?;
    let file = file.ok_or_else(|| Reason::not_found("file"))?;
    let guards = [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((guards, [(CONTENT_TYPE, file.content_type)], file.bytes.into_owned()))
}
