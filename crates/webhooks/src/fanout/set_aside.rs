//! Moves a malformed row out of the outbox, so that it blocks nothing and is not lost.

use bson::{Bson, Document, RawDocument, RawDocumentBuf, doc};
use carteiro_model::{Reason, Refusal};
use carteiro_outbox::{OUTBOX, SET_ASIDE};
use carteiro_store::{Error, Result, Store, Transaction};
use mongodb::options::{DeleteManyModel, InsertOneModel, WriteModel};

const PAGE: i64 = 100;
/// Wrapping a larger row could take it past what MongoDB can store.
const LARGEST_KEPT_WHOLE: usize = 15 * 1024 * 1024;

pub(super) fn copy(store: &Store, raw: &RawDocument, refusal: &Refusal) -> Result<WriteModel> {
    tracing::warn!(reason = %refusal, "an outbox row was set aside");
    let whole = Document::try_from(raw).ok().filter(|_| raw.as_bytes().len() <= LARGEST_KEPT_WHOLE);
    let row = whole.map_or_else(|| id_of(raw).map(|id| doc! { "_id": id }), Ok)?;
    let document = doc! { "row": row, "reason": refusal.to_string(), "setAsideAt": store.clock().now() };
    Ok(InsertOneModel::builder()
        .namespace(store.collection::<Bson>(SET_ASIDE).namespace())
        .document(document)
        .build()
        .into())
}

pub(super) fn removal<'a>(store: &Store, rows: impl IntoIterator<Item = &'a RawDocumentBuf>) -> Result<WriteModel> {
    let ids = rows.into_iter().map(|row| id_of(row)).collect::<Result<Vec<_>>>()?;
    let outbox = store.collection::<Bson>(OUTBOX).namespace();
    Ok(DeleteManyModel::builder().namespace(outbox).filter(doc! { "_id": { "$in": ids } }).build().into())
}

fn id_of(row: &RawDocument) -> Result<Bson> {
    row.get("_id").and_then(|id| id.map_or(Ok(Bson::Null), Bson::try_from)).map_err(Error::fault)
}

/// Sets aside a page of the rows whose `workspaceId` is `value`, which no workspace could have.
pub(super) async fn rows_without_workspace(store: &Store, value: &Bson) -> Result<()> {
    let page = |mut transaction: Transaction| async move {
        let session = transaction.session();
        let outbox = store.collection::<RawDocumentBuf>(OUTBOX);
        let mut cursor =
            outbox.find(doc! { "workspaceId": { "$eq": value } }).limit(-PAGE).session(&mut *session).await?;
        let (mut rows, mut writes) = (Vec::new(), Vec::new());
        while let Some(row) = cursor.next(session).await.transpose()? {
            writes.push(copy(store, &row, &Reason::BadKey.on("workspaceId"))?);
            rows.push(row);
        }
        writes.push(removal(store, &rows)?);
        store.client().bulk_write(writes).session(session).await?;
        Ok(())
    };
    store.transact(page).await
}
