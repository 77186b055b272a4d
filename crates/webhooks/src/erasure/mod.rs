//! An erasure removes the bodies of some events and the responses to them, and cancels what is still owed.
//!
//! Asking for one stores a row, and starts the work in the same process. If that process stops, a worker takes over.

mod steps;

use std::time::Duration;

use bson::{Document, doc};
use carteiro_accounts::{Accounts, Caller, Workspace};
use carteiro_model::{
    AuditAction, Erasure, ErasureId, ErasureStatus, OnField, RETENTION, Reason, Timestamp, WorkspaceId, limits, text,
};
use carteiro_outbox::{ErasureTarget, SearchKey, is_waiting};
use carteiro_store::{Result, Stamp, Store, Table, Transaction, idempotency::IdempotencyKey};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::Webhooks;

const ERASURES: &str = "erasures";
/// Nearly every erasure has completed by then, so its answer can say so.
const AWAITED_FOR: Duration = Duration::from_secs(2);
/// How long others leave an erasure alone after it last made progress. Two at once would only repeat each other.
const TAKEN_FOR: Duration = Duration::from_mins(1);

pub(crate) fn table() -> Table {
    Table::new(ERASURES)
        .of_workspaces()
        .expiring()
        .partial(doc! { "takenUntil": 1 }, is_running())
        .sharded_by_workspace()
}

fn is_running() -> Document {
    doc! { "status": ErasureStatus::Running }
}

fn rows(store: &Store) -> Collection<ErasureRow> {
    store.collection(ERASURES)
}

/// What someone asks to have erased, as they typed it.
#[derive(Clone, Debug, Serialize)]
pub enum Erase {
    /// The id of an event, or of an entry of a batch.
    Event(String),
    Subject(String),
}

impl Erase {
    fn target(&self) -> Result<ErasureTarget> {
        let checked =
            |typed: &str, field| text::required(Some(typed), limits::SUBJECT_LENGTH).map(str::to_owned).on(field);
        Ok(match self {
            Self::Event(id) => ErasureTarget::Event(checked(id, "eventId")?),
            Self::Subject(subject) => ErasureTarget::Subject(SearchKey::subject(&checked(subject, "subject")?)),
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ErasureRow {
    #[serde(rename = "_id")]
    id: ErasureId,
    workspace_id: WorkspaceId,
    target: ErasureTarget,
    /// Events that are acknowledged after this are left alone.
    stamp: Stamp,
    status: ErasureStatus,
    taken_until: Timestamp,
    events: u64,
    /// Set when it completes.
    expires_at: Option<Timestamp>,
}

impl Webhooks {
    /// It is allowed while the gate is closed, as deleting is.
    pub async fn erase(&self, caller: &Caller, asked: &Erase, key: Option<&IdempotencyKey>) -> Result<Erasure> {
        caller.may_delete_webhooks()?;
        let claim = key.map(|key| key.claim(Some(&caller.workspace.id), "erase", asked)).transpose()?;
        let (store, id): (_, ErasureId) = (&self.store, self.store.clock().new_id());
        let target = asked.target()?;
        let entry = &match &target {
            ErasureTarget::Event(event) => caller.did(store, AuditAction::EventErased, event).with("erasureId", id),
            // The subject may be the very text that is to go.
            ErasureTarget::Subject(_) => caller.did(store, AuditAction::SubjectErased, id),
        };
        let row = &ErasureRow {
            id,
            workspace_id: caller.workspace.id.clone(),
            target,
            stamp: Stamp::ZERO,
            status: ErasureStatus::Running,
            taken_until: id.created_at() + TAKEN_FOR,
            events: 0,
            expires_at: None,
        };
        let ask = |mut transaction: Transaction| async move {
            // Here, since a repeat gets its first answer even if the erasure has left no row of the event.
            self.check_exists(caller, &row.target).await?;
            transaction.will_stamp().await?;
            rows(store).insert_one(row).session(transaction.session()).await?;
            entry.write(store, &mut transaction).await.map(|()| id)
        };
        let stored = store.transact_claimed(claim, ask).await?;
        if stored == id {
            // It goes on if the request is dropped.
            let run = store.supervisor().spawn("erasing", start(store.clone(), caller.workspace.clone(), id));
            let _ = timeout(AWAITED_FOR, run).await;
        }
        self.read_erasure(caller, stored).await
    }

    pub async fn erasure(&self, caller: &Caller, id: ErasureId) -> Result<Erasure> {
        caller.may_read_webhooks()?;
        self.read_erasure(caller, id).await
    }

    async fn read_erasure(&self, caller: &Caller, id: ErasureId) -> Result<Erasure> {
        let row = rows(&self.store).find_one(caller.workspace.own(id)).await?;
        let ErasureRow { status, events, .. } = row.ok_or_else(|| Reason::not_found("erasure"))?;
        let events = (status == ErasureStatus::Completed).then_some(events);
        Ok(Erasure { id, status, events, created_at: id.created_at() })
    }

    /// A subject that has no events is no mistake, since an application erases people without knowing whether they do.
    async fn check_exists(&self, caller: &Caller, target: &ErasureTarget) -> Result<()> {
        let ErasureTarget::Event(id) = target else { return Ok(()) };
        // In this order, since that is the way that an event moves.
        let exists = is_waiting(&self.store, &caller.workspace.id, target).await?
            || self.find_owned_event(caller, id).await?.is_some();
        if exists { Ok(()) } else { Err(Reason::not_found("event").on("eventId").into()) }
    }
}

async fn start(store: Store, workspace: Workspace, id: ErasureId) {
    let run = async {
        // It is read back for the stamp that MongoDB gave it.
        let Some(row) = rows(&store).find_one(doc! { "_id": id }).await? else { return Ok(()) };
        row.run(&store, &workspace).await
    };
    if let Err(error) = run.await {
        tracing::warn!(erasure.id = %id, %error, "an erasure is left for a worker to finish");
    }
}

/// Runs the erasures that nobody is working on.
pub(crate) async fn resume_abandoned(store: &Store, accounts: &Accounts, stop: &CancellationToken) -> Result<()> {
    loop {
        let (now, mut abandoned) = (store.clock().now(), is_running());
        abandoned.insert("takenUntil", doc! { "$lte": now });
        let take = doc! { "$set": { "takenUntil": now + TAKEN_FOR } };
        let Some(row) = rows(store).find_one_and_update(abandoned, take).await? else { return Ok(()) };
        // If this process lacks the workspace's profile, the row stays for a worker that has it.
        if let Some(workspace) = accounts.find_workspace(&row.workspace_id).await? {
            let Some(outcome) = stop.run_until_cancelled(row.run(store, &workspace)).await else { return Ok(()) };
            outcome?;
        }
    }
}

impl ErasureRow {
    async fn note_progress(&self, store: &Store, events: u64) -> Result<()> {
        let update =
            doc! { "$inc": { "events": events as i64 }, "$set": { "takenUntil": store.clock().now() + TAKEN_FOR } };
        rows(store).update_one(doc! { "_id": self.id }, update).await?;
        Ok(())
    }

    async fn complete(&self, store: &Store) -> Result<()> {
        let update =
            doc! { "$set": { "status": ErasureStatus::Completed, "expiresAt": store.clock().now() + RETENTION } };
        rows(store).update_one(doc! { "_id": self.id }, update).await?;
        Ok(())
    }
}
