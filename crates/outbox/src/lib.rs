//! Where events wait between being committed and being fanned out.
//!
//! A mutation calls [`Outbox::record`] inside its own transaction, so the change and its events commit together.
//! An event that no enabled endpoint subscribes to is not stored.

mod audience;
mod event;
mod receipts;
mod row;
mod set_aside;

pub use audience::{ENDPOINTS, Subscriber, Subscribers, WORKSPACES};
use bson::doc;
use carteiro_model::{
    EventId, WorkspaceId,
    profile::{Profile, Profiles},
};
use carteiro_store::{Result, Stamp, Store, Table, Transaction, wakeups::Wake};
pub use event::{EventInput, NewEvent};
use mongodb::ClientSession;
pub use receipts::{RECEIPTS, Receipt, ReceiptRow, receipt_order};
pub use row::{Entry, Row, row_id};
pub use set_aside::{Requeued, SetAsideId, SetAsideRow};

pub const OUTBOX: &str = "outbox";
/// Rows that broke the outbox's format, each with its reason.
pub const SET_ASIDE: &str = "outbox_set_aside";

/// The order in which fan-out reads, and the only index that publishing pays for.
pub fn outbox_order() -> bson::Document {
    doc! { "workspaceId": 1, "stamp": 1 }
}

pub fn tables() -> Vec<Table> {
    vec![
        Table::new(OUTBOX).of_workspaces().index(outbox_order()),
        Table::new(SET_ASIDE).of_workspaces(),
        receipts::table(),
    ]
}

#[derive(Clone)]
pub struct Outbox {
    store: Store,
    profiles: Profiles,
}

impl Outbox {
    pub fn new(store: Store, profiles: Profiles) -> Self {
        Self { store, profiles }
    }

    /// Writes `events`, which belong to workspaces of `profile`, in their given order. A change still happens
    /// when the catalog lacks its type, and has no event then.
    pub async fn record(&self, transaction: &mut Transaction, profile: &Profile, events: &[NewEvent]) -> Result<()> {
        let events: Vec<_> = events.iter().filter(|event| profile.events.contains_key(&event.event_type)).collect();
        if events.is_empty() {
            return Ok(());
        }
        events.iter().try_for_each(|event| event.check(profile))?;
        let session = transaction.session();
        let subscribers = Subscribers::read(&self.store, session, &workspaces_of(events.iter().copied())).await?;
        let wanted = events.into_iter().filter(|event| subscribers.of(event, profile).next().is_some());
        let rows: Vec<_> = wanted.map(|event| (self.store.clock().new_id(), event)).collect();
        let floor = floor(session);
        if let Some(wake) = self.insert(session, &rows, floor).await? {
            transaction.announce(wake);
        }
        Ok(())
    }

    /// Returns what to announce once the rows have committed.
    async fn insert(
        &self,
        session: &mut ClientSession,
        rows: &[(EventId, &NewEvent)],
        floor: Stamp,
    ) -> Result<Option<Wake>> {
        if rows.is_empty() {
            return Ok(None);
        }
        let outbox = self.store.collection::<Row<'_>>(OUTBOX);
        outbox.insert_many(rows.iter().map(|&(id, event)| Row::new(id, event))).session(session).await?;
        Ok(Some(Wake::Outbox { workspaces: workspaces_of(rows.iter().map(|row| row.1)), floor }))
    }
}

/// A stamp that is lower than that of any row inserted from now on.
pub fn floor(session: &ClientSession) -> Stamp {
    session.operation_time().map_or(Stamp::ZERO, Stamp)
}

pub fn workspaces_of<'a>(events: impl IntoIterator<Item = &'a NewEvent>) -> Vec<WorkspaceId> {
    let distinct: std::collections::BTreeSet<_> = events.into_iter().map(|event| &event.workspace).collect();
    distinct.into_iter().cloned().collect()
}
