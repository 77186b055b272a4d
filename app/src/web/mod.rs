//! The server's half of Settings: its routes, and what stands behind the server functions.

mod changes;
mod document;
mod guard;
mod invitation;
pub mod public;
mod reads;
mod settings;
mod sign_in;
mod visit;

use axum::{
    Router, middleware,
    response::Redirect,
    routing::{get, post},
};
use carteiro_accounts::Accounts;
use carteiro_model::Source;
use carteiro_store::Clock;
use carteiro_webhooks::Webhooks;
pub use visit::browser_locale;
pub(crate) use visit::{answer, session};

use crate::place::{API_KEYS, ENDPOINTS, MEMBERS};

#[derive(Clone, Copy)]
pub struct AssetPaths {
    pub script: &'static str,
    pub wasm: &'static str,
    pub style: &'static str,
    pub icon: &'static str,
}

#[derive(Clone)]
pub struct Portal {
    pub accounts: Accounts,
    pub webhooks: Webhooks,
    /// Those that are turned on.
    pub sources: Vec<Source>,
    pub clock: Clock,
    pub assets: AssetPaths,
}

impl Portal {
    pub fn routes(self) -> Router {
        // It fails only when it has been done before.
        let _ = any_spawner::Executor::init_tokio();
        let page = || get(settings::show).post(settings::take_form);
        let start = || get(async || Redirect::to(ENDPOINTS));
        Router::new()
            .route("/", start())
            .route("/settings", start())
            .route("/settings/", start())
            .route("/settings/webhooks/", start())
            .route(ENDPOINTS, page())
            .route("/settings/webhooks/{endpoint}", page())
            .route(API_KEYS, page())
            .route(MEMBERS, page())
            .route("/settings/api/{function}", post(settings::call_function))
            .route("/settings/{*rest}", get(settings::not_found))
            .route("/sign-in", get(sign_in::ask_for_address).post(sign_in::mail_links))
            .route("/sign-in/{token}", get(sign_in::show_link).post(sign_in::redeem_link))
            .route("/invitations/{token}", get(invitation::show).post(invitation::accept))
            .route("/sign-out", post(sign_in::sign_out))
            .route_layer(middleware::from_fn_with_state(self, guard::guard))
    }
}
