//! A QR code's scans, which outlive it in an archive.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{QrCodeId, Timestamp, VisitId, WorkspaceId};
use carteiro_store::{Result, Table, Transaction};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use super::QrCodeRecord;
use crate::Links;

const SCANS: &str = "scans";
const ARCHIVE: &str = "archived_scans";
/// Deleted QR codes whose scans may not all be in the archive yet.
const UNARCHIVED: &str = "unarchived_qr_codes";
const PAGE: usize = 1_000;
/// What a deletion can move and still answer in time.
const PAGES_IN_A_DELETION: usize = 20;
/// A scan that was being saved during the deletion has arrived by then.
const LATE_SCANS: Duration = Duration::from_mins(1);

pub(super) fn tables() -> [Table; 3] {
    let of_scans = |name| Table::new(name).of_workspaces().index(doc! { "qrCodeId": 1, "at": 1, "_id": 1 });
    [of_scans(SCANS), of_scans(ARCHIVE), Table::new(UNARCHIVED).of_workspaces().index(doc! { "dueAt": 1 })]
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Scan {
    #[serde(rename = "_id")]
    pub id: VisitId,
    pub workspace_id: WorkspaceId,
    pub qr_code_id: QrCodeId,
    pub at: Timestamp,
}

#[derive(Deserialize)]
struct Unarchived {
    _id: QrCodeId,
}

impl Links {
    pub(crate) fn scans(&self) -> Collection<Scan> {
        self.store.collection(SCANS)
    }

    pub(super) fn archived_scans(&self) -> Collection<Scan> {
        self.store.collection(ARCHIVE)
    }

    pub(super) async fn add_past_scans(
        &self,
        transaction: &mut Transaction,
        code: &QrCodeRecord,
        times: &[Timestamp],
    ) -> Result<()> {
        let scan = |&at: &Timestamp| Scan {
            id: self.store.clock().new_id(),
            workspace_id: code.workspace_id.clone(),
            qr_code_id: code.id,
            at,
        };
        for page in times.chunks(PAGE) {
            self.scans().insert_many(page.iter().map(scan)).session(transaction.session()).await?;
        }
        Ok(())
    }

    /// What does not fit in the transaction is left to a worker, so that no QR code is too popular to delete.
    pub(super) async fn archive_scans(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        code: QrCodeId,
    ) -> Result<()> {
        for _ in 0..PAGES_IN_A_DELETION {
            if !self.archive_page(transaction, code).await? {
                break;
            }
        }
        let rest = doc! { "_id": code, "workspaceId": &workspace.id, "dueAt": self.store.clock().now() + LATE_SCANS };
        self.store.collection::<Document>(UNARCHIVED).insert_one(rest).session(transaction.session()).await?;
        Ok(())
    }

    /// Returns whether there may be more to do.
    pub(crate) async fn archive_leftover_page(&self) -> Result<bool> {
        let unarchived = &self.store.collection::<Unarchived>(UNARCHIVED);
        let Some(Unarchived { _id: code }) =
            unarchived.find_one(doc! { "dueAt": { "$lte": self.store.clock().now() } }).await?
        else {
            return Ok(false);
        };
        let archive = |mut transaction: Transaction| async move {
            if !self.archive_page(&mut transaction, code).await? {
                unarchived.delete_one(doc! { "_id": code }).session(transaction.session()).await?;
            }
            Ok(true)
        };
        self.store.transact(archive).await
    }

    /// Returns whether the page was full.
    async fn archive_page(&self, transaction: &mut Transaction, code: QrCodeId) -> Result<bool> {
        let scans = self.scans();
        let page =
            transaction.all(scans.find(doc! { "qrCodeId": code }).limit(PAGE as i64).batch_size(PAGE as u32)).await?;
        if !page.is_empty() {
            let ids: Vec<_> = page.iter().map(|scan| scan.id).collect();
            self.archived_scans().insert_many(&page).session(transaction.session()).await?;
            scans.delete_many(doc! { "_id": { "$in": ids } }).session(transaction.session()).await?;
        }
        Ok(page.len() == PAGE)
    }
}
