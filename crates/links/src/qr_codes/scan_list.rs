//! Reading a QR code's scans, before and after its deletion has archived them.

use std::cmp::Reverse;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{Page, PageRequest, QrCodeId, Scope, TimeCursor, Timestamp, VisitId};
use carteiro_store::Result;
use serde::Serialize;
use utoipa::ToSchema;

use super::not_found;
use crate::Links;

#[derive(Serialize, ToSchema)]
#[schema(as = Scan)]
pub struct ScanView {
    id: VisitId,
    at: Timestamp,
}

/// A place in the list. An imported scan's id says when it was imported, and not when it happened.
pub type ScanCursor = TimeCursor<VisitId>;

impl Links {
    pub async fn list_scans(
        &self,
        caller: &Caller,
        id: QrCodeId,
        page: PageRequest<ScanCursor>,
    ) -> Result<Page<ScanView>> {
        caller.require(Scope::LinksRead)?;
        // Its hidden link outlives it.
        self.links()
            .find_one(doc! { "backs": id, "workspaceId": &caller.workspace.id })
            .await?
            .ok_or_else(not_found)?;
        let filter = match page.before {
            Some(TimeCursor(at, before)) => doc! { "$or": [
                { "qrCodeId": id, "at": { "$lt": at } },
                { "qrCodeId": id, "at": at, "_id": { "$lt": before } },
            ] },
            None => doc! { "qrCodeId": id },
        };
        // In this order, so that a scan which is being archived is found twice and not missed.
        let mut scans = Vec::new();
        for rows in [self.scans(), self.archived_scans()] {
            let newest = rows.find(filter.clone()).sort(doc! { "at": -1, "_id": -1 }).limit(page.probe());
            scans.extend(caller.request.all(newest).await?);
        }
        scans.sort_by_key(|scan| Reverse((scan.at, scan.id)));
        scans.dedup_by_key(|scan| scan.id);
        Ok(page.page(scans, |scan| TimeCursor(scan.at, scan.id)).map(|scan| ScanView { id: scan.id, at: scan.at }))
    }
}
