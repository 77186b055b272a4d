use std::collections::BTreeSet;

use bson::{Bson, doc};
use carteiro_model::{
    Actor, ActorKind, ApiKey, ApiKeyId, AuditAction, MemberId, OnField, Page, PageRequest, PreviousPage, Reason,
    Refusal, Refusals, Scope, Secret, Timestamp, WorkspaceId,
    text::{self, Email},
};
use carteiro_operator::Operator;
use carteiro_store::{Result, Transaction, all, idempotency::IdempotencyKey, newest_first};
use futures_util::future::BoxFuture;
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{API_KEYS, Accounts, AuditRecord, Caller, Member, caller::CallerKind, token};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ApiKeyRecord {
    #[serde(rename = "_id")]
    id: ApiKeyId,
    workspace_id: WorkspaceId,
    creator_id: MemberId,
    /// Kept here too, since the key stays listed after its creator has left.
    creator_email: Email,
    name: Option<String>,
    hash: Bson,
    hint: String,
    scopes: Vec<Scope>,
    /// The key stays listed after this.
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<Timestamp>,
}

impl ApiKeyRecord {
    fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("ck_…{}", self.hint))
    }

    fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }
}

/// A key's fields as someone sent them, still unchecked.
#[derive(Serialize)]
pub struct ApiKeyInput {
    pub name: Option<String>,
    pub scopes: Vec<String>,
}

impl ApiKeyInput {
    pub fn with_scopes(scopes: &[Scope]) -> Self {
        Self { name: None, scopes: scopes.iter().map(Scope::to_string).collect() }
    }

    fn name(&self) -> Result<Option<String>, Reason> {
        text::optional_name(self.name.as_deref())
    }

    fn scopes(&self) -> Result<Vec<Scope>, Reason> {
        let scopes = self.scopes.iter().map(|scope| scope.parse()).collect::<Result<BTreeSet<Scope>, _>>()?;
        if scopes.is_empty() { Err(Reason::NoScopes) } else { Ok(scopes.into_iter().collect()) }
    }

    /// All that is wrong with it.
    pub fn refusals(&self) -> Vec<Refusal> {
        let mut refusals = Refusals::default();
        refusals.check("name", self.name());
        refusals.check("scopes", self.scopes());
        refusals.0
    }
}

/// A key that the operator asks for.
#[derive(Deserialize, ToSchema)]
#[schema(as = ApiKeyInput)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct IssuedKeyInput {
    #[schema(value_type = Option<Vec<Scope>>)]
    scopes: Option<Vec<String>>,
    /// The key works while this person is an owner or admin. By default it is the earliest owner.
    creator_email: Option<String>,
    name: Option<String>,
    #[schema(value_type = Option<Timestamp>)]
    expires_at: Option<String>,
}

/// The only time that the key itself is known.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NewApiKey {
    pub id: ApiKeyId,
    pub key: Secret,
}

impl Accounts {
    fn api_key_records(&self) -> Collection<ApiKeyRecord> {
        self.store.collection(API_KEYS)
    }

    /// The key works for as long as `creator` is an owner or admin.
    pub async fn create_api_key(
        &self,
        creator: &Member,
        input: &ApiKeyInput,
        idempotency: Option<&IdempotencyKey>,
    ) -> Result<NewApiKey> {
        self.create_api_key_as(&creator.actor(), creator, input, None, idempotency).await
    }

    /// As [`Accounts::create_api_key`], when it is `actor` who asks for it, and it may be for a limited time.
    pub async fn create_api_key_as(
        &self,
        actor: &Actor,
        creator: &Member,
        input: &ApiKeyInput,
        expires_at: Option<Timestamp>,
        idempotency: Option<&IdempotencyKey>,
    ) -> Result<NewApiKey> {
        if !creator.role.manages_webhooks() {
            return Err(Reason::NotAnAdmin.into());
        }
        let (name, scopes) = (input.name().on("name")?, input.scopes().on("scopes")?);
        let claim = idempotency.map(|key| match expires_at {
            // The fingerprint that such a request has always had.
            None => key.claim(Some(&creator.workspace_id), "create key", &(creator.id, input)),
            Some(end) => key.claim(Some(&creator.workspace_id), "create key", &(creator.id, input, end)),
        });
        let new = &NewApiKey { id: self.store.clock().new_id(), key: token::generate("ck_") };
        let record = &ApiKeyRecord {
            id: new.id,
            workspace_id: creator.workspace_id.clone(),
            creator_id: creator.id,
            creator_email: creator.email.clone(),
            name,
            hash: token::hash(new.key.expose()),
            hint: token::hint(&new.key),
            scopes,
            expires_at,
        };
        let scopes: Vec<_> = record.scopes.iter().map(|scope| scope.as_str()).collect();
        let entry = AuditRecord::new(&self.store, &creator.workspace_id, actor, AuditAction::KeyCreated, new.id);
        let entry = &entry.named(&record.label()).with("scopes", scopes.join(", ")).with_any("expiresAt", expires_at);
        let create = |mut transaction: Transaction| async move {
            self.api_key_records().insert_one(record).session(transaction.session()).await?;
            entry.write(&self.store, &mut transaction).await?;
            Ok(new.clone())
        };
        self.store.transact_claimed(claim.transpose()?, create).await
    }

    /// Creates a key on behalf of one of the workspace's people.
    pub async fn create_api_key_in(
        &self,
        operator: &Operator,
        workspace: &WorkspaceId,
        IssuedKeyInput { scopes, creator_email, name, expires_at }: IssuedKeyInput,
        idempotency: Option<&IdempotencyKey>,
    ) -> Result<NewApiKey> {
        operator.may_change()?;
        let workspace = &self.workspace(workspace).await?.id;
        let candidates = match text::given(creator_email.as_deref()) {
            Some(email) => self.members_among(workspace, &[&Email::parse(Some(email)).on("creatorEmail")?]).await?,
            None => self.owners(workspace).await?,
        };
        let creator = candidates.iter().filter(|member| member.role.manages_webhooks()).min_by_key(|member| member.id);
        let input = ApiKeyInput { name, scopes: scopes.unwrap_or_default() };
        let creator = creator.ok_or(Reason::NotAnAdminsAddress).on("creatorEmail")?;
        let expires_at = text::expiry(expires_at.as_deref(), self.store.clock().now()).on("expiresAt")?;
        self.create_api_key_as(operator.actor(), creator, &input, expires_at, idempotency).await
    }

    pub async fn api_keys(&self, caller: &Caller, page: PageRequest<ApiKeyId>) -> Result<Page<ApiKey>> {
        caller.may_manage_keys()?;
        let ours = doc! { "workspaceId": &caller.workspace.id };
        let records = newest_first(&self.api_key_records(), ours, page, |record| record.id).await?;
        let creators: Vec<_> = records.data.iter().map(|record| record.creator_id).collect();
        let creators = all(self.members().find(doc! { "_id": { "$in": creators } })).await?;
        let view = |record: ApiKeyRecord| ApiKey {
            works: !record.has_expired(self.store.clock().now())
                && creators.iter().any(|creator| creator.id == record.creator_id && creator.role.manages_webhooks()),
            created_at: record.id.created_at(),
            id: record.id,
            name: record.name,
            hint: record.hint,
            scopes: record.scopes,
            creator_email: record.creator_email,
            expires_at: record.expires_at,
        };
        Ok(records.map(view))
    }

    pub async fn api_keys_before(&self, caller: &Caller, page: PageRequest<ApiKeyId>) -> Result<Option<PreviousPage>> {
        caller.may_manage_keys()?;
        caller.request.previous_page(&self.api_key_records(), doc! { "workspaceId": &caller.workspace.id }, page).await
    }

    pub async fn revoke_api_key(&self, caller: &Caller, id: ApiKeyId) -> Result<()> {
        caller.may_manage_keys()?;
        let revoke = |mut transaction: Transaction| async move {
            let records = self.api_key_records();
            let revoked = records.find_one_and_delete(caller.workspace.own(id)).session(transaction.session()).await?;
            let label = revoked.ok_or_else(|| Reason::not_found("key"))?.label();
            caller
                .did(&self.store, AuditAction::KeyRevoked, id)
                .named(&label)
                .write(&self.store, &mut transaction)
                .await
        };
        self.store.transact(revoke).await
    }

    /// The future is boxed so that its code is compiled once, here, and not by each caller.
    pub fn caller_with_key<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Caller>> {
        Box::pin(async move {
            let record = self.api_key_records().find_one(doc! { "hash": token::hash(key) }).await?;
            let record = record.filter(|it| !it.has_expired(self.store.clock().now())).ok_or(Reason::Unauthorized)?;
            let creator = self.members().find_one(doc! { "_id": record.creator_id }).await?;
            let workspace = self.find_workspace(&record.workspace_id).await?.ok_or(Reason::Unauthorized)?;
            let (member, role) = (Some(record.creator_id), creator.map(|creator| creator.role));
            Ok(Caller {
                workspace,
                request: Default::default(),
                member,
                role,
                actor: Actor::new(ActorKind::Key, &record.label()),
                scopes: record.scopes,
                kind: CallerKind::Key,
                is_from_operator: false,
                feature_flags: Vec::new(),
            })
        })
    }
}
