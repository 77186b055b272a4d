//! Takes rows out of the outbox. Other programs write it too, so a row may hold anything.

use bson::{Bson, RawDocument, RawDocumentBuf, Regex, cstr, doc};
use carteiro_model::Reason;
use carteiro_outbox::{OUTBOX, SetAsideRow};
use carteiro_store::{Error, Result, Store, Transaction};
use mongodb::options::{DeleteManyModel, WriteModel};

const PAGE: i64 = 1_000;

pub(super) fn of<'a>(store: &Store, rows: impl IntoIterator<Item = &'a RawDocumentBuf>) -> Result<WriteModel> {
    let ids = rows.into_iter().map(|row| id_of(row)).collect::<Result<Vec<_>>>()?;
    let outbox = store.collection::<Bson>(OUTBOX).namespace();
    Ok(DeleteManyModel::builder().namespace(outbox).filter(doc! { "_id": { "$in": ids } }).build().into())
}

fn id_of(row: &RawDocument) -> Result<Bson> {
    row.get("_id").and_then(|id| id.map_or(Ok(Bson::Null), Bson::try_from)).map_err(Error::fault)
}

/// Sets aside a page of the rows whose `workspaceId` no workspace could have.
pub(super) async fn set_aside_strays(store: &Store) -> Result<()> {
    let an_id = Regex { pattern: cstr!(r"\A[A-Za-z0-9_-]{1,64}\z").into(), options: cstr!("").into() };
    let strays = &doc! {
        "$or": [{ "workspaceId": { "$not": an_id } }, { "workspaceId": { "$type": ["array", "symbol", "regex"] } }],
    };
    let page = |mut transaction: Transaction| async move {
        let outbox = store.collection::<RawDocumentBuf>(OUTBOX);
        // A negative limit asks for a single batch, which MongoDB caps at 16 MiB.
        let query = outbox.find(strays.clone()).limit(-PAGE).batch_size(PAGE as u32);
        let (mut cursor, mut rows) = (query.session(transaction.session()).await?, Vec::new());
        while cursor.advance(transaction.session()).await? {
            rows.push(cursor.current().to_owned());
        }
        let keep = |row: &RawDocumentBuf| SetAsideRow::insertion(store, row, &Reason::BadKey.on("workspaceId"));
        let writes = rows.iter().map(keep).chain([of(store, &rows)]).collect::<Result<Vec<_>>>()?;
        store.client().bulk_write(writes).session(transaction.session()).await?;
        Ok(())
    };
    store.transact(page).await
}
