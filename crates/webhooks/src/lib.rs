//! The engine. [`Webhooks`] is what a workspace can ask for. A [`Publisher`] takes events in, and a [`Worker`] fans
//! out those that wait in the outbox, and sends them all.
//!
//! A delivery is a row of `queue` while it is owed and a row of `deliveries` once it has finished, so a success costs
//! no update. Under load, untried ones share a row. Only the worker that holds an endpoint's lease changes its rows.
//! Attempts can repeat, but only after a crash, a lost response or a stall that outlasts a lease.

mod deliveries;
mod dispatch;
mod endpoints;
mod events;
mod fanout;
mod handoff;
mod health;
mod metrics;
mod notices;
mod on_call;
mod pacing;
mod publisher;
mod purge;
mod recovery;
pub mod signing;
mod spread;
mod worker;

use std::sync::Arc;

use carteiro_accounts::Caller;
use carteiro_model::{Locale, profile::CatalogEntry};
use carteiro_net::AddressGuard;
use carteiro_store::{Result, Store, Table};
pub use endpoints::{Reencrypted, named_after_host, take_hold};
pub use metrics::{Meters, register_backlog};
pub use on_call::{FailingEndpoint, Trace};
pub use pacing::Timing;
pub use publisher::{Publication, Publisher};
pub use purge::{Endpoints, purge_endpoints};
pub use worker::Worker;

pub fn tables() -> Vec<Table> {
    [endpoints::table(), fanout::table(), health::table(), notices::table(), recovery::table()]
        .into_iter()
        .chain(events::tables())
        .chain(deliveries::tables())
        .collect()
}

/// The operations behind REST and Settings. Each checks the caller's role, scope and gates for itself.
#[derive(Clone)]
pub struct Webhooks {
    store: Store,
    guard: AddressGuard,
    handoff: Arc<handoff::Handoff>,
}

impl Webhooks {
    pub fn new(store: Store, guard: AddressGuard) -> Self {
        Self { handoff: handoff::Handoff::new(store.clone()).into(), store, guard }
    }

    pub fn catalog(&self, caller: &Caller, locale: Locale) -> Result<Vec<CatalogEntry>> {
        caller.may_read_webhooks()?;
        Ok(caller.workspace.profile.catalog(locale))
    }
}
