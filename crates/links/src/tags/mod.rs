//! Tags. Links refer to them by id, so renaming one rewrites no name but is still an update of each link.

mod references;

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{OnField, Page, PageRequest, Reason, Scope, TagId, Timestamp, WorkspaceId, text};
use carteiro_store::{
    Result, Table, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Links, detaching::Deleted, drafts::Draft};

const TAGS: &str = "tags";

pub(crate) fn table() -> Table {
    Table::new(TAGS)
        .of_workspaces()
        .unique(doc! { "workspaceId": 1, "lowerName": 1 })
        .index(doc! { "workspaceId": 1, "_id": 1 })
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TagRecord {
    #[serde(rename = "_id")]
    id: TagId,
    workspace_id: WorkspaceId,
    name: String,
    lower_name: String,
}

impl TagRecord {
    fn new(id: TagId, workspace: &Workspace, name: &str) -> Self {
        Self { id, workspace_id: workspace.id.clone(), name: name.into(), lower_name: name.to_lowercase() }
    }

    fn view(self) -> Tag {
        Tag { id: self.id, name: self.name, created_at: self.id.created_at() }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tag {
    id: TagId,
    name: String,
    created_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TagInput {
    name: Option<String>,
}

fn not_found() -> Reason {
    Reason::not_found("tag")
}

impl Links {
    fn tags(&self) -> Collection<TagRecord> {
        self.store.collection(TAGS)
    }

    pub async fn create_tag(&self, caller: &Caller, input: &TagInput, key: Option<&IdempotencyKey>) -> Result<Tag> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, name) = (&caller.workspace, &text::name(input.name.as_deref()).on("name")?);
        let create = |mut transaction: Transaction| async move {
            self.write_tag(&mut transaction, TagRecord::new(self.store.clock().new_id(), workspace, name)).await
        };
        self.store.transact_claimed(plain_claim(key, &workspace.id, "create tag", input)?, create).await
    }

    pub async fn tag(&self, caller: &Caller, id: TagId) -> Result<Tag> {
        caller.require(Scope::LinksRead)?;
        Ok(self.tags().find_one(caller.workspace.own(id)).await?.ok_or_else(not_found)?.view())
    }

    pub async fn list_tags(&self, caller: &Caller, page: PageRequest<TagId>) -> Result<Page<Tag>> {
        caller.require(Scope::LinksRead)?;
        let ours = doc! { "workspaceId": &caller.workspace.id };
        Ok(caller.request.newest_first(&self.tags(), ours, page, |tag| tag.id).await?.map(TagRecord::view))
    }

    pub async fn rename_tag(&self, caller: &Caller, id: TagId, input: &TagInput) -> Result<Tag> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, name) = (&caller.workspace, &text::name(input.name.as_deref()).on("name")?);
        let rename = |mut transaction: Transaction| async move {
            let tag =
                self.tags().find_one(workspace.own(id)).session(transaction.session()).await?.ok_or_else(not_found)?;
            if tag.name == *name {
                return Ok(tag.view());
            }
            let renamed = self.write_tag(&mut transaction, TagRecord::new(id, workspace, name)).await?;
            let mut links = self.drafts(&mut transaction, workspace, doc! { "tagIds": id }).await?;
            links.iter_mut().for_each(Draft::touch);
            self.save(&mut transaction, workspace, &mut links).await?;
            Ok(renamed)
        };
        self.change(rename).await
    }

    pub async fn delete_tag(&self, caller: &Caller, id: TagId) -> Result<()> {
        caller.require(Scope::LinksWrite)?;
        let workspace = &caller.workspace;
        let delete = |mut transaction: Transaction| async move {
            let tags = self.tags();
            tags.find_one_and_delete(workspace.own(id)).session(transaction.session()).await?.ok_or_else(not_found)?;
            self.detach(&mut transaction, workspace, Deleted::Tag(id)).await
        };
        self.change(delete).await
    }

    /// A name is taken in any letter case.
    async fn write_tag(&self, transaction: &mut Transaction, tag: TagRecord) -> Result<Tag> {
        let namesake =
            doc! { "workspaceId": &tag.workspace_id, "lowerName": &tag.lower_name, "_id": { "$ne": tag.id } };
        if self.tags().find_one(namesake).session(transaction.session()).await?.is_some() {
            return Err(Reason::Taken.on("name").into());
        }
        self.tags().replace_one(doc! { "_id": tag.id }, &tag).upsert(true).session(transaction.session()).await?;
        Ok(tag.view())
    }
}
