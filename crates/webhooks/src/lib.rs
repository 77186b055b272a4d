//! The engine. [`Webhooks`] is what a workspace can ask for, a [`Publisher`] takes events in, and a [`Worker`] sends
//! them.
//!
//! ```text
//! publish ─┐
//! fanout ──┼─→ route ─→ queue ─→ dispatch ─→ destination ─→ log
//! replay ──┘
//! ```
//!
//! `route` is in [`carteiro_outbox::routing`], since recording an event in the outbox needs it too.
//! `docs/architecture.md` follows one event through these modules.

mod catalog;
mod deliveries;
mod destination;
mod dispatch;
mod endpoints;
mod erasure;
mod events;
mod fanout;
mod leases;
mod log;
mod maintenance;
mod metrics;
mod notices;
mod operator;
mod operator_events;
mod ordering;
mod periodic;
mod preview;
mod publish;
mod queue;
mod replay;
mod search;
mod sequence;
mod templates;
mod timing;
mod worker;
mod workspace_cache;

use std::sync::Arc;

use carteiro_net::AddressGuard;
use carteiro_outbox::EventTypes;
use carteiro_store::{Outdated, Pool, Store, Table, Unpropagated};
pub use destination::signing;
pub use endpoints::{Reencrypted, named_after_host};
pub use erasure::Erase;
pub use leases::workers::LiveWorker;
pub use log::{Attempted, DeliveryCounts, EventRef};
pub use maintenance::{PurgeProgress, purge_endpoints};
pub use metrics::{Metrics, WaitReason, register_backlog};
pub use operator::{FailingEndpoint, Outcomes, Overview, Trace};
pub use preview::{Draft, RecentPreview};
pub use publish::{EventAnswer, IndependentEvent, Publication, Publisher};
pub use timing::Timing;
pub use worker::Worker;

#[deprecated = "renamed to `Metrics`"]
pub type Meters = Metrics;

// Not a type alias, through which its variants could not be imported.
#[deprecated = "renamed to `PurgeProgress`"]
pub use maintenance::PurgeProgress as Endpoints;

#[deprecated = "every change now waits by itself; see `carteiro_store::Unpropagated`"]
pub async fn take_hold() {
    Unpropagated::new((), Outdated::Settings).propagated().await;
}

pub fn tables() -> Vec<Table> {
    vec![
        deliveries::table(),
        dispatch::uptime::table(),
        dispatch::workspace_rate::table(),
        endpoints::table(),
        erasure::table(),
        events::table(),
        leases::workers::table(),
        dispatch::uptime::older_leaders(),
        log::health::table(),
        notices::table(),
        operator_events::table(),
        queue::table(),
        queue::reminders::table(),
        replay::table(),
        sequence::table(),
        templates::table(),
    ]
}

/// Gives the rows of format 1 their shard keys. It must have ended before [`Store::shard`] is first called.
pub async fn prepare_for_sharding(store: &Store) -> carteiro_store::Result<()> {
    queue::upgrade::catch_up(store).await?;
    queue::upgrade::name_workspaces_in_log(store).await
}

/// The operations behind REST and Settings. Each checks the caller's role, scope and gates for itself.
#[derive(Clone)]
pub struct Webhooks {
    store: Store,
    guard: AddressGuard,
    handoff: Arc<queue::Handoff>,
    event_types: EventTypes,
}

impl Webhooks {
    pub fn new(store: Store, guard: AddressGuard) -> Self {
        let (handoff, event_types) =
            (queue::Handoff::new(store.through(Pool::Sending)), EventTypes::new(store.clone()));
        Self { store, guard, handoff: handoff.into(), event_types }
    }
}
