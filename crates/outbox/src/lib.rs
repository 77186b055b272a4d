//! Where events wait between being committed and being fanned out.
//!
//! A mutation calls [`Outbox::record`] inside its own transaction, so the change and its events commit together.
//! An event that would get no delivery is not stored, unless its profile has `keep_unrouted`. [`routing::route`]
//! decides who gets one, here and in the engine. [`EventTypes`] has the types that are registered at run time, which
//! every way of publishing checks.

mod deprecated;
mod erasure;
mod event;
mod event_options;
mod event_types;
mod receipts;
pub mod routing;
mod row;
mod search_key;
mod set_aside;
mod subscribers;

use bson::doc;
use carteiro_model::{
    EventId, OnField, WorkspaceId, channels,
    profile::{Profile, Profiles},
};
use carteiro_store::{Result, Stamp, Store, Table, Transaction, wakeups::Wake};
pub use erasure::{ErasureTarget, erase_waiting, is_waiting};
pub use event::{EventInput, NewEvent, check_data};
pub use event_options::{EventOptions, OwnBody};
pub use event_types::{
    EventTypeCursor, EventTypeInput, EventTypeView, EventTypes, Expected, Reader, Registered, Registration, TypeName,
    TypeSummary, Viewer,
};
use mongodb::ClientSession;
use receipts::waiting_in;
pub use receipts::{RECEIPTS, Receipt, ReceiptRow, receipt_order};
pub use row::{Entry, Row, row_id};
pub use search_key::{SearchKey, subject_of};
pub use set_aside::{Requeued, SetAsideId, SetAsideRow};
pub use subscribers::{ENDPOINTS, Subscriber, Subscribers, TemplateSummary, WORKSPACES};

pub const OUTBOX: &str = "outbox";
/// Rows that broke the outbox's format, each with its reason.
pub const SET_ASIDE: &str = "outbox_set_aside";

/// The order in which fan-out reads, and the only index that publishing pays for.
pub fn outbox_order() -> bson::Document {
    doc! { "workspaceId": 1, "stamp": 1 }
}

pub fn tables() -> Vec<Table> {
    let own = [
        Table::new(OUTBOX).of_workspaces().index(outbox_order()).sharded_by_workspace(),
        Table::new(SET_ASIDE).of_workspaces(),
        receipts::table(),
    ];
    own.into_iter().chain(event_types::tables()).collect()
}

#[derive(Clone)]
pub struct Outbox {
    store: Store,
    profiles: Profiles,
    event_types: EventTypes,
}

impl Outbox {
    pub fn new(store: Store, profiles: Profiles) -> Self {
        Self { event_types: EventTypes::new(store.clone()), store, profiles }
    }

    /// Writes `events`, which belong to workspaces of `profile`, in their given order. An event whose type is not in
    /// the catalog is left out, so that the caller's change still happens.
    pub async fn record(&self, transaction: &mut Transaction, profile: &Profile, events: &[NewEvent]) -> Result<()> {
        let types: Vec<_> = events.iter().map(|event| (profile, event.event_type.as_str())).collect();
        let registered = self.event_types.look_up(types).await?.compiled().await?;
        let events: Vec<_> =
            events.iter().filter(|event| event.registration(profile, &registered, None).is_ok()).collect();
        if events.is_empty() {
            return Ok(());
        }
        for event in &events {
            channels::check(&event.channels).on("channels")?;
            event.check_among(profile, &registered, None)?;
        }
        let session = transaction.session();
        let subscribers = Subscribers::read(&self.store, session, &workspaces_of(events.iter().copied())).await?;
        let wanted = events.into_iter().filter(|event| subscribers.is_stored(event, profile));
        let rows: Vec<_> = wanted.map(|event| (self.store.clock().new_id(), event)).collect();
        let lower_bound = stamp_lower_bound(session);
        if let Some(wake) = self.insert(session, &rows, lower_bound).await? {
            transaction.announce(wake);
        }
        Ok(())
    }

    /// Returns what to announce once the rows have committed.
    async fn insert(
        &self,
        session: &mut ClientSession,
        rows: &[(EventId, &NewEvent)],
        lower_bound: Stamp,
    ) -> Result<Option<Wake>> {
        if rows.is_empty() {
            return Ok(None);
        }
        let outbox = self.store.collection::<Row<'_>>(OUTBOX);
        outbox.insert_many(rows.iter().map(|&(id, event)| Row::new(id, event))).session(session).await?;
        Ok(Some(Wake::outbox(workspaces_of(rows.iter().map(|row| row.1)), lower_bound)))
    }
}

/// A stamp that is lower than that of any row inserted from now on.
pub fn stamp_lower_bound(session: &ClientSession) -> Stamp {
    session.operation_time().map_or(Stamp::ZERO, Stamp)
}

/// Whether an event of the workspace, from `stamp` or before, still waits in the outbox or as a receipt.
pub async fn is_any_waiting(store: &Store, workspace: &WorkspaceId, Stamp(stamp): Stamp) -> Result<bool> {
    for (collection, mut filter) in [(OUTBOX, doc! { "workspaceId": workspace }), (RECEIPTS, waiting_in(workspace))] {
        filter.insert("stamp", doc! { "$lte": stamp });
        if store.collection::<bson::Document>(collection).find_one(filter).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

#[deprecated = "renamed to `stamp_lower_bound`"]
pub fn floor(session: &ClientSession) -> Stamp {
    stamp_lower_bound(session)
}

pub fn workspaces_of<'a>(events: impl IntoIterator<Item = &'a NewEvent>) -> Vec<WorkspaceId> {
    let distinct: std::collections::BTreeSet<_> = events.into_iter().map(|event| &event.workspace).collect();
    distinct.into_iter().cloned().collect()
}
