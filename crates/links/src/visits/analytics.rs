//! One row for each visit, under the visit's own id. A counter would need a transaction to survive a replay, and one
//! that a crash left open would stop every other worker from counting that link.

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{LinkId, Scope, VisitId, WorkspaceId};
use carteiro_store::{Result, Table, insert_new};
use serde::Serialize;
use utoipa::ToSchema;

use super::entry::Visit;
use crate::{Links, qr_codes::Scan};

const CLICKS: &str = "clicks";

pub(crate) fn table() -> Table {
    Table::new(CLICKS).of_workspaces().index(doc! { "workspaceId": 1, "linkId": 1 })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Click<'a> {
    #[serde(rename = "_id")]
    id: VisitId,
    workspace_id: &'a WorkspaceId,
    link_id: LinkId,
}

#[derive(Serialize, ToSchema)]
pub struct Stats {
    clicks: u64,
    /// Of the QR code that it backs, or of those that are attached to it.
    scans: u64,
}

impl Links {
    pub(super) async fn save_analytics(&self, visits: Vec<&Visit>) -> Result<()> {
        let (mut clicks, mut scans) = (Vec::new(), Vec::new());
        for &Visit { id, ref workspace, ref visited } in visits {
            match visited.qr_id {
                Some(qr_code_id) => {
                    scans.push(Scan { id, workspace_id: workspace.clone(), qr_code_id, at: id.created_at() })
                }
                None => clicks.push(Click { id, workspace_id: workspace, link_id: visited.link_id }),
            }
        }
        insert_new(&self.store.collection(CLICKS), &clicks).await?;
        insert_new(&self.scans(), &scans).await
    }

    pub async fn stats(&self, caller: &Caller, id: LinkId) -> Result<Stats> {
        caller.require(Scope::LinksRead)?;
        let link = self.stored_link(&caller.workspace, id).await?;
        let (clicks, codes) =
            (self.store.collection::<Click<'_>>(CLICKS), [link.qr_code_ids, Vec::from_iter(link.backs)].concat());
        let of_link = doc! { "workspaceId": link.workspace_id, "linkId": id };
        Ok(Stats {
            clicks: caller.request.count(clicks.count_documents(of_link)).await?,
            scans: caller.request.count(self.scans().count_documents(doc! { "qrCodeId": { "$in": codes } })).await?,
        })
    }
}
