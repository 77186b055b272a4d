//! The server's half of Settings: its routes, sessions and documents, and the pages that need no session. The
//! operator's console is here too, since no part of it runs in a customer's browser.

mod brand;
mod console;
mod cookies;
mod document;
mod guard;
mod invitation;
pub mod public;
mod public_catalog;
mod settings;
mod sign_in;
mod signed_out;
mod visit;

use axum::{
    Router, middleware,
    response::Redirect,
    routing::{MethodRouter, get, post},
};
use leptos_router::{MatchNestedRoutes, PathSegment};
pub use visit::browser_locale;

pub use crate::session::{AssetPaths, Portal};
use crate::{
    address::{CALLS, Section},
    routes::PageRoutes,
};

impl Portal {
    pub fn routes(self) -> Router {
        // It fails only when it has been done before.
        let _ = any_spawner::Executor::init_tokio();
        let start = Redirect::to(&format!("{}{}", self.accounts.public_url().prefix(), Section::Endpoints.path()));
        let start = get(async || start);
        let mut pages: Vec<(String, MethodRouter)> = vec![
            ("/settings".into(), start.clone()),
            ("/catalog/{profile}".into(), get(public_catalog::show)),
            ("/sign-in".into(), get(sign_in::ask_for_address).post(sign_in::mail_links)),
            ("/sign-in/{token}".into(), get(sign_in::show_link).post(sign_in::redeem_link)),
            ("/invitations/{token}".into(), get(invitation::show).post(invitation::accept)),
        ];
        pages.extend(page_paths().into_iter().map(|path| (path, get(settings::show).post(settings::take_form))));
        let add = |routes: Router, (path, page): (String, MethodRouter)| {
            routes.route(&format!("{path}/"), page.clone()).route(&path, page)
        };
        pages
            .into_iter()
            .fold(Router::new(), add)
            .route("/", start)
            .route(&format!("{CALLS}{{account}}/api/{{function}}"), post(settings::take_call))
            .route("/sign-out", post(sign_in::sign_out))
            .route_layer(middleware::from_fn_with_state(self.clone(), guard::guard))
            .merge(console::routes(self.clone()))
            .merge(brand::image_routes(self.accounts.profiles()))
    }

    /// Answers any request with the page that says that there is no such page.
    pub fn not_found(self) -> Router {
        Router::new().fallback(signed_out::not_found).layer(middleware::from_fn_with_state(self, guard::guard))
    }
}

/// The paths of the app's routes, as axum writes them.
fn page_paths() -> Vec<String> {
    let segment = |segment: &PathSegment| match segment {
        PathSegment::Param(name) => format!("/{{{name}}}"),
        other => other.as_raw_str().into(),
    };
    PageRoutes().generate_routes().into_iter().map(|route| route.segments.iter().map(segment).collect()).collect()
}
