//! Takes a tag, a campaign or a domain that has been deleted off its links.
//!
//! The deletion does that in its own transaction when the links fit in one. Otherwise it leaves a row for the workers,
//! who take a page of links at a time. Each link's change commits with its event either way.

use bson::{Bson, Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{CampaignId, DomainId, LinkId, Reason, Refusal, TagId, WorkspaceId};
use carteiro_store::{Error, Result, Table, Transaction, all};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Links, drafts::Draft, turns::take_turns};

const DETACHMENTS: &str = "detachments";
/// This many of the largest links that there can be still fit in one change.
const PAGE: usize = 500;
const AT_ONCE: i64 = 100;

pub(crate) fn table() -> Table {
    Table::new(DETACHMENTS).of_workspaces()
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Deleted {
    Tag(TagId),
    Campaign(CampaignId),
    Domain(DomainId),
}

impl Deleted {
    /// The field in which a link refers to it, and its id.
    fn reference(self) -> (&'static str, Bson) {
        match self {
            Self::Tag(id) => ("tagIds", id.into()),
            Self::Campaign(id) => ("variants.campaignId", id.into()),
            Self::Domain(id) => ("domainId", id.into()),
        }
    }

    fn links(self) -> Document {
        let (field, id) = self.reference();
        doc! { field: id }
    }

    /// Matches its [`Detachment`].
    fn row(self) -> Document {
        doc! { "_id": self.reference().1 }
    }
}

/// What is left of one deletion.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detachment {
    workspace_id: WorkspaceId,
    deleted: Deleted,
    /// The links up to this one are done. A domain's links that cannot leave it are thus passed over.
    after: LinkId,
}

impl Links {
    fn detachments(&self) -> Collection<Detachment> {
        self.store.collection(DETACHMENTS)
    }

    /// For the transaction that deletes it.
    pub(crate) async fn detach(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        deleted: Deleted,
    ) -> Result<()> {
        match self.drafts(transaction, workspace, deleted.links()).await {
            Err(Error::Refused(Refusal { reason: Reason::LimitReached { .. }, .. })) => {
                let rest = Detachment { workspace_id: workspace.id.clone(), deleted, after: LinkId::MIN };
                self.detachments().replace_one(deleted.row(), rest).upsert(true).session(transaction.session()).await?;
                Ok(())
            }
            links => self.detach_from(transaction, workspace, deleted, links?).await,
        }
    }

    /// For a domain that is claimed again, which keeps the links that have not left it yet.
    pub(crate) async fn stop_detaching(&self, transaction: &mut Transaction, deleted: Deleted) -> Result<()> {
        self.detachments().delete_one(deleted.row()).session(transaction.session()).await?;
        Ok(())
    }

    /// Does a page of each deletion that is left. Returns whether any of them got further.
    pub(crate) async fn advance_detachments(&self) -> Result<bool> {
        let left = all(self.detachments().find(doc! {}).sort(doc! { "_id": 1 }).limit(AT_ONCE)).await?;
        let page = |Detachment { deleted, .. }| self.store.transact_once(move |it| self.detach_page(it, deleted));
        take_turns(left, page).await
    }

    async fn detach_page(&self, mut transaction: Transaction, deleted: Deleted) -> Result<()> {
        // The row is written first, so that a second worker conflicts before it has read the page.
        let rows = self.detachments();
        let Some(mut rest) = rows.find_one_and_delete(deleted.row()).session(transaction.session()).await? else {
            return Ok(());
        };
        let workspace = self.accounts.workspace_in(&mut transaction, &rest.workspace_id).await?;
        let mut next = deleted.links();
        next.extend(doc! { "workspaceId": &workspace.id, "_id": { "$gt": rest.after } });
        let page = transaction.all(self.links().find(next).sort(doc! { "_id": 1 }).limit(PAGE as i64)).await?;
        if let Some(last) = page.get(PAGE - 1) {
            rest.after = last.id;
            rows.replace_one(deleted.row(), rest).upsert(true).session(transaction.session()).await?;
        }
        self.detach_from(&mut transaction, &workspace, deleted, page.into_iter().map(Draft::of).collect()).await
    }

    async fn detach_from(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        deleted: Deleted,
        mut links: Vec<Draft>,
    ) -> Result<()> {
        match deleted {
            Deleted::Tag(id) => links.iter_mut().for_each(|link| link.tag_ids.retain(|tag| *tag != id)),
            Deleted::Campaign(id) => links.iter_mut().for_each(|link| link.variants.retain(|it| it.campaign_id != id)),
            Deleted::Domain(_) => return self.bring_back(transaction, workspace, links).await.map(drop),
        }
        self.save(transaction, workspace, &mut links).await
    }
}
