//! The deliveries that are still owed. No other module reads or writes the `queue` collection.
//!
//! - Anyone can add deliveries, through [`DeliveryWrites`], make a retry due sooner, with [`hasten_one`], and
//!   [`cancel`] deliveries.
//! - Only the worker that holds an endpoint's [`Lease`] otherwise changes or removes that endpoint's deliveries, so
//!   every such function takes the lease. It reads them with a [`Reader`], and stores what became of them with
//!   [`OutcomeWrites`].
//! - Anyone can look, through the functions of [`lookup`] or a [`Selection`].
//!
//! Under load, many deliveries share one row (see `packing.rs`). That never shows outside this module. The
//! deliveries to an ordered endpoint are read in another way (see `ordered/mod.rs`).

mod bulk;
mod due;
mod enqueue;
mod handoff;
mod in_flight;
mod inbox;
pub(crate) mod lookup;
mod ordered;
mod outcomes;
mod packing;
mod reader;
pub(crate) mod reminders;
mod selection;
pub(crate) mod upgrade;

use bson::{Document, doc};
pub(crate) use bulk::{
    Hastened, Overdue, cancel, count_waiting, hasten_one, hasten_page, pass_to_recovery, remove_page,
};
use carteiro_store::{Store, Table};
pub(crate) use due::DueReads;
pub(crate) use enqueue::{DeliveryWrites, EventSummary, Recipient, Written};
pub(crate) use handoff::{Handoff, Inboxes};
pub(crate) use in_flight::Taken;
pub(crate) use inbox::{HandedRows, Inbox};
use mongodb::Collection;
pub(crate) use outcomes::{Change, Outcome, OutcomeWrites};
pub(crate) use reader::{Demand, Reader};
pub(crate) use selection::Selection;

use crate::{
    deliveries::{self, KeyOnly},
    leases::{Lease, LeaseError},
};

const QUEUE: &str = "queue";

pub(crate) fn table() -> Table {
    let table = Table::new(QUEUE).index(due_order()).partial(packing::event_order(), packing::is_packed());
    let table = table.partial(new_order(), doc! { "newFor": { "$exists": true } });
    let table = table.partial(key_order(), doc! { "order.key": { "$exists": true } });
    let table = upgrade::with_index_and_migration(table).sharded_by_workspace();
    deliveries::with_manual_indexes(table).partial(recovery_order(), doc! { "request.recovery": { "$exists": true } })
}

fn recovery_order() -> Document {
    doc! { "request.recovery": 1, "_id": 1 }
}

/// An endpoint's ordered deliveries that have not been deferred.
fn new_order() -> Document {
    doc! { "newFor": 1, "order.position": 1 }
}

/// All the deliveries that have one ordering key.
fn key_order() -> Document {
    doc! { "order.key": 1, "order.position": 1 }
}

fn due_order() -> Document {
    doc! { "queueKey": 1, "dueAt": 1 }
}

fn rows(store: &Store) -> Collection<packing::QueueRow> {
    store.collection(QUEUE)
}

/// For a query by delivery key or for manual deliveries, neither of which can match a packed row.
fn single_rows(store: &Store) -> Collection<deliveries::QueuedDelivery> {
    store.collection(QUEUE)
}

/// The queue and then the log. A delivery enters the log before it leaves the queue, so reading them in this order
/// never misses one.
pub(crate) fn queue_then_log(store: &Store) -> [Collection<KeyOnly>; 2] {
    [store.collection(QUEUE), deliveries::finished(store).clone_with_type()]
}
