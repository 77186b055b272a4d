//! Svix's API, as a translation onto Carteiro's own operations, and the [import] from a server that has that API.
//!
//! | Svix | Carteiro |
//! |---|---|
//! | The organisation's token | An operator key |
//! | An application | A workspace of one profile |
//! | A message | An event |
//! | The portal's token | A guest's token |
//!
//! Nothing is stored here, and no other crate knows these words. `docs/svix.md` lists what differs.

mod applications;
mod attempts;
mod auth;
mod endpoints;
mod error;
mod event_types;
mod ids;
pub mod import;
mod input;
mod messages;
mod paging;
mod portal;
mod routes;

use std::{ops::Deref, sync::Arc};

use axum::Router;
use carteiro_api::{Shared, services::Services};
use carteiro_model::{WorkspaceId, profile::Profile};
use quick_cache::sync::Cache;

/// About 20 MiB when it is full.
const NAMES_REMEMBERED: usize = 200_000;

/// It has no routes unless `CARTEIRO_SVIX_API` is set.
pub fn router(services: &Shared) -> Router {
    services.settings.svix_api.clone().map_or_else(Router::new, |profile| routes::router(Api::new(services, profile)))
}

#[derive(Clone)]
struct Api {
    services: Shared,
    profile: Arc<Profile>,
    /// The workspace that each id or uid stood for when it was last published to. The publisher checks that it still
    /// does.
    names: Arc<Cache<String, WorkspaceId>>,
}

impl Api {
    fn new(services: &Shared, profile: Arc<Profile>) -> Self {
        Self { services: services.clone(), profile, names: Cache::new(NAMES_REMEMBERED).into() }
    }
}

impl Deref for Api {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.services
    }
}
