//! A workspace as its own keys see it, which is what its `organization.*` events name.

use bson::doc;
use carteiro_model::{Reason, Timestamp, WorkspaceId};
use carteiro_store::Result;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Accounts, Caller, workspaces::WorkspaceRecord};

#[derive(Serialize, ToSchema)]
pub struct Organization {
    id: WorkspaceId,
    name: String,
    /// How many live contacts it is expected to sign in each month.
    contact_limit: Option<u32>,
    created_at: Timestamp,
}

impl Accounts {
    /// It needs no scope, since any key's holder may know which workspace the key is for.
    pub async fn organization(&self, caller: &Caller) -> Result<Organization> {
        caller.require_admin()?;
        let record = self.workspace_records().find_one(doc! { "_id": &caller.workspace.id }).await?;
        let WorkspaceRecord { id, name, plan, created_at, .. } =
            record.ok_or_else(|| Reason::not_found("workspace"))?;
        Ok(Organization { id, name, contact_limit: plan.contact_limit, created_at })
    }
}
