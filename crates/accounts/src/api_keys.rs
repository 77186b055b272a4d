use bson::{Bson, doc};
use carteiro_model::{ApiKeyId, MemberId, Reason, Scope, Secret, WorkspaceId};
use carteiro_store::Result;
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{API_KEYS, Accounts, Caller, Member, token};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ApiKeyRecord {
    #[serde(rename = "_id")]
    id: ApiKeyId,
    workspace_id: WorkspaceId,
    creator_id: MemberId,
    hash: Bson,
    scopes: Vec<Scope>,
}

/// The only time that the key itself is known.
#[derive(Debug, Serialize)]
pub struct NewApiKey {
    pub id: ApiKeyId,
    pub key: Secret,
}

impl Accounts {
    fn api_keys(&self) -> Collection<ApiKeyRecord> {
        self.store.collection(API_KEYS)
    }

    /// The key works for as long as `creator` is an owner or admin.
    pub async fn create_api_key(&self, creator: &Member, scopes: &[Scope]) -> Result<NewApiKey> {
        if !creator.role.manages_webhooks() {
            return Err(Reason::NotAnAdmin.into());
        }
        let (id, key) = (self.store.clock().new_id(), token::generate("ck_"));
        let record = ApiKeyRecord {
            id,
            workspace_id: creator.workspace_id.clone(),
            creator_id: creator.id,
            hash: token::hash(key.expose()),
            scopes: scopes.into(),
        };
        self.api_keys().insert_one(record).await?;
        Ok(NewApiKey { id, key })
    }

    pub async fn caller_with_key(&self, key: &str) -> Result<Caller> {
        let record = self.api_keys().find_one(doc! { "hash": token::hash(key) }).await?.ok_or(Reason::Unauthorized)?;
        let creator = self.members().find_one(doc! { "_id": record.creator_id }).await?;
        let workspace = self.workspace(&record.workspace_id).await?;
        Ok(Caller { workspace, role: creator.map(|creator| creator.role), scopes: record.scopes })
    }
}
