//! Campaigns. A link belongs to one by having a UTM *variant* of it, which holds the campaign's id and its title.
//! Titles need not be unique, so only the id ever decides which links a change reaches.

mod utm;
mod variant;

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{CampaignId, OnField, Page, PageRequest, Reason, Scope, Timestamp, WorkspaceId, text};
use carteiro_store::{
    Result, Table, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
pub use utm::UtmInput;
pub(crate) use utm::{Directory, VariantInput, Wanted};
use utoipa::ToSchema;
pub(crate) use variant::{Variant, VariantNumber, VariantView, with_query};

use crate::{Links, detaching::Deleted};

const CAMPAIGNS: &str = "campaigns";
/// Held by whatever copies a title into links, so that none copies one that is being renamed or deleted.
const LOCK: &str = "campaigns";

pub(crate) fn table() -> Table {
    Table::new(CAMPAIGNS)
        .of_workspaces()
        .index(doc! { "workspaceId": 1, "title": 1 })
        .index(doc! { "workspaceId": 1, "_id": 1 })
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CampaignRecord {
    #[serde(rename = "_id")]
    id: CampaignId,
    workspace_id: WorkspaceId,
    title: String,
}

impl CampaignRecord {
    fn view(self) -> Campaign {
        Campaign { id: self.id, title: self.title, created_at: self.id.created_at() }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Campaign {
    id: CampaignId,
    title: String,
    created_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CampaignInput {
    title: Option<String>,
}

fn not_found() -> Reason {
    Reason::not_found("campaign")
}

impl Links {
    fn campaigns(&self) -> Collection<CampaignRecord> {
        self.store.collection(CAMPAIGNS)
    }

    fn new_campaign(&self, workspace: &Workspace, title: &str) -> CampaignRecord {
        CampaignRecord { id: self.store.clock().new_id(), workspace_id: workspace.id.clone(), title: title.into() }
    }

    pub async fn create_campaign(
        &self,
        caller: &Caller,
        input: &CampaignInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<Campaign> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, title) = (&caller.workspace, &text::name(input.title.as_deref()).on("title")?);
        let create = |mut transaction: Transaction| async move {
            let campaign = self.new_campaign(workspace, title);
            self.campaigns().insert_one(&campaign).session(transaction.session()).await?;
            Ok(campaign.view())
        };
        self.store.transact_claimed(plain_claim(key, &workspace.id, "create campaign", input)?, create).await
    }

    pub async fn campaign(&self, caller: &Caller, id: CampaignId) -> Result<Campaign> {
        caller.require(Scope::LinksRead)?;
        Ok(self.campaigns().find_one(caller.workspace.own(id)).await?.ok_or_else(not_found)?.view())
    }

    pub async fn list_campaigns(&self, caller: &Caller, page: PageRequest<CampaignId>) -> Result<Page<Campaign>> {
        caller.require(Scope::LinksRead)?;
        let ours = doc! { "workspaceId": &caller.workspace.id };
        Ok(caller
            .request
            .newest_first(&self.campaigns(), ours, page, |campaign| campaign.id)
            .await?
            .map(CampaignRecord::view))
    }

    pub async fn rename_campaign(&self, caller: &Caller, id: CampaignId, input: &CampaignInput) -> Result<Campaign> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, title) = (&caller.workspace, &text::name(input.title.as_deref()).on("title")?);
        let rename = |mut transaction: Transaction| async move {
            transaction.lock(&workspace.id, LOCK).await?;
            let mut links = self.drafts(&mut transaction, workspace, doc! { "variants.campaignId": id }).await?;
            let campaigns = self.campaigns();
            let retitle = campaigns.find_one_and_update(workspace.own(id), doc! { "$set": { "title": title } });
            let before = retitle.session(transaction.session()).await?.ok_or_else(not_found)?;
            let variants = links.iter_mut().flat_map(|link| &mut link.variants);
            variants.filter(|variant| variant.campaign_id == id).for_each(|variant| variant.campaign.clone_from(title));
            self.save(&mut transaction, workspace, &mut links).await?;
            Ok(CampaignRecord { title: title.clone(), ..before }.view())
        };
        self.change(rename).await
    }

    pub async fn delete_campaign(&self, caller: &Caller, id: CampaignId) -> Result<()> {
        caller.require(Scope::LinksWrite)?;
        let workspace = &caller.workspace;
        let delete = |mut transaction: Transaction| async move {
            transaction.lock(&workspace.id, LOCK).await?;
            let campaigns = self.campaigns();
            campaigns
                .find_one_and_delete(workspace.own(id))
                .session(transaction.session())
                .await?
                .ok_or_else(not_found)?;
            self.detach(&mut transaction, workspace, Deleted::Campaign(id)).await
        };
        self.change(delete).await
    }
}
