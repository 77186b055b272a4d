//! A bio page lists some links under a handle. Each edit makes a new *revision*, and visitors see the published one.

mod change;
mod public;

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{BioPageId, LinkId, Page, PageRequest, Reason, Scope, Timestamp, WorkspaceId};
use carteiro_store::{Result, Table, Transaction};
pub use change::BioPageInput;
use mongodb::Collection;
pub use public::PublicPage;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Links;

pub(crate) const BIO_PAGES: &str = "bio_pages";

pub(crate) fn table() -> Table {
    Table::new(BIO_PAGES)
        .unique(doc! { "handle": 1 })
        .index(doc! { "workspaceId": 1, "_id": 1 })
        .index(doc! { "published.linkIds": 1 })
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Revision {
    number: i64,
    title: String,
    link_ids: Vec<LinkId>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct BioPageRecord {
    #[serde(rename = "_id")]
    id: BioPageId,
    workspace_id: WorkspaceId,
    handle: String,
    latest: Revision,
    published: Option<Revision>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BioPage {
    id: BioPageId,
    handle: String,
    title: String,
    link_ids: Vec<LinkId>,
    revision: i64,
    published_revision: Option<i64>,
    created_at: Timestamp,
}

impl BioPageRecord {
    fn view(self) -> BioPage {
        let Self { id, handle, latest: Revision { number, title, link_ids }, published, .. } = self;
        let published_revision = published.map(|published| published.number);
        BioPage { id, handle, title, link_ids, revision: number, published_revision, created_at: id.created_at() }
    }
}

fn not_found() -> Reason {
    Reason::not_found("bio page")
}

impl Links {
    fn bio_pages(&self) -> Collection<BioPageRecord> {
        self.store.collection(BIO_PAGES)
    }

    pub async fn bio_page(&self, caller: &Caller, id: BioPageId) -> Result<BioPage> {
        caller.require(Scope::LinksRead)?;
        Ok(self.bio_pages().find_one(caller.workspace.own(id)).await?.ok_or_else(not_found)?.view())
    }

    pub async fn list_bio_pages(&self, caller: &Caller, page: PageRequest<BioPageId>) -> Result<Page<BioPage>> {
        caller.require(Scope::LinksRead)?;
        let ours = doc! { "workspaceId": &caller.workspace.id };
        Ok(caller.request.newest_first(&self.bio_pages(), ours, page, |page| page.id).await?.map(BioPageRecord::view))
    }

    /// The handles of the pages on which visitors see any of these links.
    pub(crate) async fn handles_listing(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        links: &[LinkId],
    ) -> Result<Vec<String>> {
        let listing = doc! { "published.linkIds": { "$in": links }, "workspaceId": &workspace.id };
        Ok(transaction.all(self.bio_pages().find(listing)).await?.into_iter().map(|page| page.handle).collect())
    }
}
