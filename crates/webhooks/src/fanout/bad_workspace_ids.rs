//! Sets aside the outbox rows whose `workspaceId` is not an id at all. Pages are read by workspace, and would never
//! reach them.

use bson::{Regex, cstr, doc};
use carteiro_model::Reason;
use carteiro_outbox::{OUTBOX, SetAsideRow};
use carteiro_store::{Result, Store, Transaction, unparsed};

use crate::operator_events::record_set_aside;

const PAGE: i64 = 1_000;

pub(super) async fn set_aside_page(store: &Store) -> Result<()> {
    let an_id = Regex { pattern: cstr!(r"\A([A-Za-z0-9_-]{1,64}|@operator)\z").into(), options: cstr!("").into() };
    let malformed = &doc! {
        "$or": [{ "workspaceId": { "$not": an_id } }, { "workspaceId": { "$type": ["array", "symbol", "regex"] } }],
    };
    let page = |mut transaction: Transaction| async move {
        let outbox = store.collection(OUTBOX);
        // A negative limit asks for a single batch, which MongoDB caps at 16 MiB.
        let rows = unparsed(outbox.find(malformed.clone()).limit(-PAGE).batch_size(PAGE as u32), transaction.session())
            .await?;
        let refusal = Reason::BadKey.on("workspaceId");
        let set_aside = rows.iter().map(|row| SetAsideRow::with_insertion(store, row, &refusal));
        let (set_aside, mut writes): (Vec<_>, Vec<_>) = set_aside.collect::<Result<_>>()?;
        let wake = record_set_aside(store, transaction.session(), &set_aside).await?;
        wake.into_iter().for_each(|wake| transaction.announce(wake));
        writes.extend(store.removals(OUTBOX, &rows, transaction.session()).await?);
        store.client().bulk_write(writes).session(transaction.session()).await?;
        Ok(())
    };
    store.transact(page).await
}
