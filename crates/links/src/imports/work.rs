//! Takes the running imports in turn, a page of each.

use std::time::Duration;

use bson::{Bson, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{ImportId, profile::Aggregate};
use carteiro_store::{Error, Result, Transaction, all, to_bson};
use serde_json::json;

use super::{ImportRecord, List, RowError, Rows};
use crate::{Links, turns::take_turns};

const AT_ONCE: i64 = 100;
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

impl Links {
    /// Returns whether any of them got further.
    pub(crate) async fn advance_imports(&self) -> Result<bool> {
        let imports = self.imports();
        let running =
            all(imports.find(doc! { "completedAt": null }).projection(doc! { "errors": 0 }).limit(AT_ONCE)).await?;
        let page = |ImportRecord { id, workspace_id, .. }| {
            self.store.transact_once(move |mut transaction: Transaction| async move {
                let workspace = self.accounts.workspace_in(&mut transaction, &workspace_id).await?;
                self.advance(&mut transaction, &workspace, id).await
            })
        };
        take_turns(running, page).await
    }

    async fn advance(&self, transaction: &mut Transaction, workspace: &Workspace, id: ImportId) -> Result<()> {
        let pages = self.import_pages();
        let next = pages.find_one_and_delete(doc! { "importId": id }).sort(doc! { "number": 1 });
        let Some(page) = next.session(transaction.session()).await? else {
            return self.complete(transaction, workspace, id).await;
        };
        let (rows, errors) = match page.rows {
            Rows::Links(rows) => (rows.len(), self.import_links(transaction, workspace, rows).await?),
            Rows::QrCode(number, row) => match self.import_qr_code(transaction, workspace, id, &row).await {
                Err(Error::Refused(refusal)) => (1, vec![RowError::new(List::QrCodes, number, refusal)]),
                outcome => (1, outcome.map(|()| Vec::new())?),
            },
        };
        let progress = doc! {
            "$inc": { "imported": (rows - errors.len()) as i32, "failed": errors.len() as i32 },
            "$push": { "errors": { "$each": errors.iter().map(to_bson).collect::<Result<Vec<_>>>()? } },
        };
        self.imports().update_one(doc! { "_id": id }, progress).session(transaction.session()).await?;
        Ok(())
    }

    async fn complete(&self, transaction: &mut Transaction, workspace: &Workspace, id: ImportId) -> Result<()> {
        let (imports, now) = (self.imports(), self.store.clock().now());
        let done = doc! { "$set": { "completedAt": now, "expiresAt": now + KEPT_FOR } };
        let finish = imports
            .find_one_and_update(doc! { "_id": id, "completedAt": Bson::Null }, done)
            .projection(doc! { "errors": 0 });
        let Some(ImportRecord { imported, failed, .. }) = finish.session(transaction.session()).await? else {
            return Ok(());
        };
        let data = json!({ "id": id, "imported": imported, "failed": failed });
        self.record(transaction, workspace, "import.completed", Aggregate::new("import", id), &data).await
    }
}
