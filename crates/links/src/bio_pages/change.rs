use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{BioPageId, OnField, Reason, Scope, limits, profile::Aggregate, text};
use carteiro_store::{
    Result, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::{BioPage, BioPageRecord, Revision, not_found};
use crate::{
    Links,
    cache::bio_entry,
    link::{ids, parse_key},
};

/// In a change, what is left out stays as it is.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct BioPageInput {
    handle: Option<String>,
    title: Option<String>,
    link_ids: Option<Vec<String>>,
}

impl Links {
    pub async fn create_bio_page(
        &self,
        caller: &Caller,
        input: &BioPageInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<BioPage> {
        caller.require(Scope::LinksWrite)?;
        input.handle.as_ref().ok_or(Reason::Required).on("handle")?;
        input.title.as_ref().ok_or(Reason::Required).on("title")?;
        let workspace = &caller.workspace;
        let create = |mut transaction: Transaction| async move {
            let (id, workspace_id) = (self.store.clock().new_id(), workspace.id.clone());
            let blank =
                BioPageRecord { id, workspace_id, handle: String::new(), latest: Revision::default(), published: None };
            self.revise(&mut transaction, workspace, blank, input).await
        };
        self.store.transact_claimed(plain_claim(key, &workspace.id, "create bio page", input)?, create).await
    }

    pub async fn edit_bio_page(&self, caller: &Caller, id: BioPageId, input: &BioPageInput) -> Result<BioPage> {
        caller.require(Scope::LinksWrite)?;
        let edit = |mut transaction: Transaction| async move {
            let page = self.load_bio_page(&mut transaction, &caller.workspace, id).await?;
            self.revise(&mut transaction, &caller.workspace, page, input).await
        };
        self.change(edit).await
    }

    pub async fn publish_bio_page(&self, caller: &Caller, id: BioPageId) -> Result<BioPage> {
        caller.require(Scope::LinksWrite)?;
        let workspace = &caller.workspace;
        let publish = |mut transaction: Transaction| async move {
            let mut page = self.load_bio_page(&mut transaction, workspace, id).await?;
            if page.published.as_ref() != Some(&page.latest) {
                page.published = Some(page.latest.clone());
                self.write_bio_page(&mut transaction, &page).await?;
                self.announce(&mut transaction, workspace, &page).await?;
            }
            Ok(page.view())
        };
        self.change(publish).await
    }

    pub async fn delete_bio_page(&self, caller: &Caller, id: BioPageId) -> Result<()> {
        caller.require(Scope::LinksWrite)?;
        let delete = |mut transaction: Transaction| async move {
            let page = self.load_bio_page(&mut transaction, &caller.workspace, id).await?;
            self.bio_pages().delete_one(doc! { "_id": id }).session(transaction.session()).await?;
            self.refresh(&mut transaction, &caller.workspace, &page).await
        };
        self.change(delete).await
    }

    /// Shows visitors its published revision, and records that as `bio.published`.
    async fn announce(&self, transaction: &mut Transaction, workspace: &Workspace, page: &BioPageRecord) -> Result<()> {
        let Some(published) = &page.published else { return Ok(()) };
        self.refresh(transaction, workspace, page).await?;
        let data = json!({ "id": page.id, "handle": page.handle, "revision": published.number });
        self.record(transaction, workspace, "bio.published", Aggregate::new("bio_page", page.id), &data).await
    }

    /// Invalidates what visitors see of it. Its links are written, so that no edit of one can commit alongside and miss
    /// it.
    async fn refresh(&self, transaction: &mut Transaction, workspace: &Workspace, page: &BioPageRecord) -> Result<()> {
        let Some(published) = &page.published else { return Ok(()) };
        let (listed, written) =
            (doc! { "_id": { "$in": &published.link_ids } }, doc! { "$inc": { "revision": 1_i64 } });
        self.links().update_many(listed, written).session(transaction.session()).await?;
        self.invalidate(transaction, workspace, vec![bio_entry(&page.handle)]).await
    }

    async fn load_bio_page(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        id: BioPageId,
    ) -> Result<BioPageRecord> {
        Ok(self.bio_pages().find_one(workspace.own(id)).session(transaction.session()).await?.ok_or_else(not_found)?)
    }

    async fn write_bio_page(&self, transaction: &mut Transaction, page: &BioPageRecord) -> Result<()> {
        self.bio_pages().replace_one(doc! { "_id": page.id }, page).upsert(true).session(transaction.session()).await?;
        Ok(())
    }

    async fn revise(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        before: BioPageRecord,
        input: &BioPageInput,
    ) -> Result<BioPage> {
        let mut page = before.clone();
        if let Some(handle) = &input.handle {
            page.handle = parse_key(text::trim(handle).trim_start_matches('@')).on("handle")?.to_lowercase();
        }
        if let Some(title) = &input.title {
            page.latest.title = text::name(Some(title)).on("title")?;
        }
        if let Some(typed) = &input.link_ids {
            page.latest.link_ids = ids(typed, limits::BIO_LINKS).on("linkIds")?;
            let ours = doc! { "_id": { "$in": &page.latest.link_ids }, "workspaceId": &workspace.id, "backs": null };
            if self.links().count_documents(ours).session(transaction.session()).await?
                < page.latest.link_ids.len() as u64
            {
                return Err(Reason::not_found("link").on("linkIds").into());
            }
        }
        if page == before {
            return Ok(page.view());
        }
        page.latest.number += 1;
        if page.handle != before.handle {
            let namesake = doc! { "handle": &page.handle };
            if self.bio_pages().find_one(namesake).session(transaction.session()).await?.is_some() {
                return Err(Reason::Taken.on("handle").into());
            }
            page.republish();
            self.refresh(transaction, workspace, &before).await?;
            self.announce(transaction, workspace, &page).await?;
        }
        self.write_bio_page(transaction, &page).await?;
        Ok(page.view())
    }
}

impl BioPageRecord {
    /// A handle is the page's address, so a new one holds at once. What visitors saw is published again under the new
    /// revision's number, since a receiver may skip a revision that it has. Edits that were not published stay so, as
    /// the revision after that.
    fn republish(&mut self) {
        let Some(published) = &mut self.published else { return };
        published.number = self.latest.number;
        if *published != self.latest {
            self.latest.number += 1;
        }
    }
}
