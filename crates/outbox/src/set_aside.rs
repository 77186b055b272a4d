//! Rows that broke the outbox's format. Each is kept with its reason, until the operator requeues or discards it.

use bson::{RawBsonRef, RawDocument, RawDocumentBuf, doc, oid::ObjectId};
use carteiro_model::{AuditAction, OnField, Page, PageRequest, Reason, Refusal, Timestamp, limits};
use carteiro_operator::Operator;
use carteiro_store::{Error, Result, Store, Transaction, all, insertion};
use mongodb::{Collection, options::WriteModel};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Entry, Outbox, SET_ASIDE, stamp_lower_bound};

/// Wrapping a larger row could take it past what MongoDB can store.
const LARGEST_KEPT: usize = 16 * 1024 * 1024 - 16 * 1024;
const DEEPEST_SHOWN: usize = 20;
const REASON_LENGTH: usize = 1_000;

pub type SetAsideId = ObjectId;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "_id")]
    id: SetAsideId,
    workspace_id: Option<String>,
    #[serde(rename = "type")]
    event_type: Option<String>,
    reason: String,
    set_aside_at: Timestamp,
    /// The row as it was, or else its bytes, when it is too deep or too odd for MongoDB or a reader to handle.
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<RawDocumentBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<bson::Binary>,
}

/// An outbox row that could not be delivered.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetAsideRow {
    pub id: String,
    pub workspace_id: Option<String>,
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    pub reason: String,
    pub set_aside_at: Timestamp,
    /// The row, as extended JSON. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>, nullable = false)]
    pub row: Option<serde_json::Value>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Requeued {
    pub requeued: usize,
    /// These are still wrong, and stay where they were.
    pub refused: usize,
    /// Send it as `cursor` to go on.
    pub next_cursor: Option<String>,
}

fn records(store: &Store) -> Collection<Record> {
    store.collection(SET_ASIDE)
}

fn not_found() -> Reason {
    Reason::not_found("row")
}

fn is_plain(value: bson::error::Result<RawBsonRef<'_>>, depth: usize) -> bool {
    let inner = |value| depth < DEEPEST_SHOWN && is_plain(value, depth + 1);
    match value {
        Ok(RawBsonRef::Document(members)) => members.iter().all(|member| inner(member.map(|(_, value)| value))),
        Ok(RawBsonRef::Array(items)) => items.into_iter().all(inner),
        Ok(RawBsonRef::JavaScriptCodeWithScope(_)) | Err(_) => false,
        Ok(_) => true,
    }
}

impl SetAsideRow {
    #[deprecated = "use `SetAsideRow::with_insertion`"]
    pub fn insertion(store: &Store, row: &RawDocument, refusal: &Refusal) -> Result<WriteModel> {
        Ok(Self::with_insertion(store, row, refusal)?.1)
    }

    /// `row` as a list will show it, and the write that keeps it, for the transaction that takes it out of the outbox.
    pub fn with_insertion(store: &Store, row: &RawDocument, refusal: &Refusal) -> Result<(Self, WriteModel)> {
        let reason: String = refusal.to_string().chars().take(REASON_LENGTH).collect();
        tracing::warn!(reason, "an outbox row was set aside");
        let text = |name| row.get_str(name).ok().map(|text| text.trim().chars().take(limits::NAME_LENGTH).collect());
        let (fits, is_plain) = (row.as_bytes().len() <= LARGEST_KEPT, is_plain(Ok(row.into()), 0));
        let bytes = || bson::Binary { subtype: bson::spec::BinarySubtype::Generic, bytes: row.as_bytes().into() };
        let record = Record {
            id: ObjectId::new(),
            workspace_id: text("workspaceId"),
            event_type: text("type"),
            reason,
            set_aside_at: store.clock().now(),
            row: (fits && is_plain).then(|| row.to_owned()),
            bytes: (fits && !is_plain).then(bytes),
        };
        let write = insertion(&records(store), &record)?;
        Ok((Record { row: None, ..record }.view(), write))
    }
}

impl Record {
    fn view(self) -> SetAsideRow {
        let Self { id, workspace_id, event_type, reason, set_aside_at, row, .. } = self;
        let row = row.and_then(|row| serde_json::to_value(bson::Document::try_from(row).ok()?).ok());
        SetAsideRow { id: id.to_hex(), workspace_id, event_type, reason, set_aside_at, row }
    }
}

impl Outbox {
    /// Without their rows, which can be large. `order` is 1 for the oldest first, and -1 for the newest.
    async fn page_of_records(&self, page: PageRequest<SetAsideId>, order: i32) -> Result<Page<Record>> {
        let beyond = page.before.map(|id| doc! { "_id": { if order > 0 { "$gt" } else { "$lt" }: id } });
        let records = records(&self.store);
        let query = records.find(beyond.unwrap_or_default()).projection(doc! { "row": 0, "bytes": 0 });
        Ok(page.page(all(query.sort(doc! { "_id": order }).limit(page.probe())).await?, |record| record.id))
    }

    pub async fn list_set_aside(
        &self,
        operator: &Operator,
        page: PageRequest<SetAsideId>,
    ) -> Result<Page<SetAsideRow>> {
        operator.may_read()?;
        Ok(self.page_of_records(page, -1).await?.map(Record::view))
    }

    pub async fn read_set_aside(&self, operator: &Operator, id: SetAsideId) -> Result<SetAsideRow> {
        operator.may_read()?;
        Ok(records(&self.store).find_one(doc! { "_id": id }).await?.ok_or_else(not_found)?.view())
    }

    /// It reads only the collection's own count.
    pub async fn count_set_aside(&self, operator: &Operator) -> Result<u64> {
        operator.may_read()?;
        Ok(records(&self.store).estimated_document_count().await?)
    }

    pub async fn discard_set_aside(&self, operator: &Operator, id: SetAsideId) -> Result<()> {
        operator.may_change()?;
        let discard = |mut transaction: Transaction| async move {
            let records = records(&self.store);
            if records.delete_one(doc! { "_id": id }).session(transaction.session()).await?.deleted_count == 0 {
                return Err(not_found().into());
            }
            operator.did(&self.store, AuditAction::OutboxRowDiscarded, id).write(&self.store, &mut transaction).await
        };
        self.store.transact(discard).await
    }

    /// Publishes the row now, if it has become valid, and returns its event's id. Otherwise it stays.
    pub async fn requeue_set_aside(&self, operator: &Operator, id: SetAsideId) -> Result<String> {
        operator.may_change()?;
        let requeue = |mut transaction: Transaction| async move {
            let records = records(&self.store);
            let record = records.find_one_and_delete(doc! { "_id": id }).session(transaction.session()).await?;
            let Record { row, reason, .. } = record.ok_or_else(not_found)?;
            let Entry { id: own_id, event, .. } =
                Entry::read_with_any_stamp(&row.ok_or(Reason::Malformed { detail: reason })?)?;
            let profile =
                self.profiles_of(std::slice::from_ref(&event.workspace)).await?.remove(&event.workspace).flatten();
            let profile = profile.ok_or_else(|| Reason::not_found("workspace")).on("workspaceId")?;
            let registered =
                self.event_types.look_up([(&*profile, event.event_type.as_str())]).await?.compiled().await?;
            event.check_among(&profile, &registered, None)?;
            // A copy of an event that was sent keeps its id, and so is set aside again instead of being sent as a new
            // one.
            let event_id = own_id.unwrap_or_else(|| self.store.clock().new_id());
            let lower_bound = stamp_lower_bound(transaction.session());
            let wake = self.insert(transaction.session(), &[(event_id, &event)], lower_bound).await?;
            wake.into_iter().for_each(|wake| transaction.announce(wake));
            let shown_id = profile.show_event_id(event_id);
            let entry = operator.did_in(&self.store, &event.workspace, AuditAction::OutboxRowRequeued, id);
            entry.with("eventId", &shown_id).write(&self.store, &mut transaction).await?;
            Ok(shown_id)
        };
        self.store.transact(requeue).await
    }

    /// Tries a page of rows, oldest first, so that their events keep their order.
    pub async fn requeue_set_aside_page(&self, operator: &Operator, page: PageRequest<SetAsideId>) -> Result<Requeued> {
        operator.may_change()?;
        let Page { data, next_cursor } = self.page_of_records(page, 1).await?;
        let mut counts = Requeued { requeued: 0, refused: 0, next_cursor };
        for record in data {
            match self.requeue_set_aside(operator, record.id).await {
                Ok(_) => counts.requeued += 1,
                Err(Error::Refused(_)) => counts.refused += 1,
                Err(error) => return Err(error),
            }
        }
        Ok(counts)
    }
}
