//! The operator's stored keys. Only a hash of each is kept.

mod cache;

use bson::{Bson, doc};
pub(crate) use cache::KeyCache;
use carteiro_model::{
    AuditAction, OnField, OperatorAccess, OperatorKeyId, Page, PageRequest, Reason, Secret, Timestamp, limits, text,
};
use carteiro_store::{Outdated, Result, Store, Table, Transaction, Unpropagated, idempotency::IdempotencyKey, token};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Operator, Operators};

const COLLECTION: &str = "operator_keys";
/// No other kind of token begins with it, so no other is looked up here.
const PREFIX: &str = "cok_";

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).unique(doc! { "hash": 1 })
}

fn records(store: &Store) -> Collection<KeyRecord> {
    store.collection(COLLECTION)
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeyRecord {
    #[serde(rename = "_id")]
    id: OperatorKeyId,
    name: String,
    access: OperatorAccess,
    hash: Bson,
    hint: String,
    created_by: String,
    /// The key stays listed after this.
    expires_at: Option<Timestamp>,
}

impl KeyRecord {
    fn works_at(&self, time: Timestamp) -> bool {
        self.expires_at.is_none_or(|end| time < end)
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OperatorKeyInput {
    /// The audit log gives it as the actor.
    #[schema(max_length = 200, example = "Billing service")]
    pub name: Option<String>,
    #[schema(value_type = OperatorAccess)]
    pub access: Option<String>,
    #[schema(value_type = Option<Timestamp>)]
    pub expires_at: Option<String>,
}

/// The only time that the key itself is known.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct NewOperatorKey {
    pub id: OperatorKeyId,
    pub key: Secret,
}

#[derive(Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperatorKey {
    pub id: OperatorKeyId,
    pub name: String,
    pub access: OperatorAccess,
    /// Its last four characters.
    pub hint: String,
    /// False once it has expired.
    pub works: bool,
    /// The name of the key or of the person that made it.
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Operators {
    /// `None` for a token that is not a stored key, or is one that has expired. It is safe to drop this future.
    pub async fn with_key(&self, key: &str) -> Result<Option<Operator>> {
        if !key.starts_with(PREFIX) {
            return Ok(None);
        }
        let record = self.keys.get(token::hash(key)).await?.filter(|record| record.works_at(self.store.clock().now()));
        Ok(record.map(|record| Operator::named(&record.name, record.access, Some(record.id))))
    }

    pub(crate) async fn key_works(&self, id: OperatorKeyId) -> Result<bool> {
        let record = records(&self.store).find_one(doc! { "_id": id }).await?;
        Ok(record.is_some_and(|record| record.works_at(self.store.clock().now())))
    }

    pub async fn create_key(
        &self,
        operator: &Operator,
        input: &OperatorKeyInput,
        idempotency: Option<&IdempotencyKey>,
    ) -> Result<NewOperatorKey> {
        operator.may_change()?;
        let new = &NewOperatorKey { id: self.store.clock().new_id(), key: token::generate(PREFIX) };
        let record = &KeyRecord {
            id: new.id,
            name: text::name(input.name.as_deref()).on("name")?,
            access: text::given(input.access.as_deref()).ok_or(Reason::Required).and_then(str::parse).on("access")?,
            hash: token::hash(new.key.expose()),
            hint: token::hint(&new.key),
            created_by: operator.actor().name.clone(),
            expires_at: text::expiry(input.expires_at.as_deref(), self.store.clock().now()).on("expiresAt")?,
        };
        let entry = operator.did(&self.store, AuditAction::OperatorKeyCreated, new.id).named(&record.name);
        let entry = &entry.with("access", record.access).with_any("expiresAt", record.expires_at);
        let create = |mut transaction: Transaction| async move {
            let records = records(&self.store);
            // Requests that run at the same time can pass it by a few.
            if records.estimated_document_count().await? >= limits::OPERATOR_KEYS as u64 {
                return Err(Reason::limit_reached(limits::OPERATOR_KEYS, "operator keys").into());
            }
            records.insert_one(record).session(transaction.session()).await?;
            entry.write(&self.store, &mut transaction).await?;
            Ok(new.clone())
        };
        let claim = idempotency.map(|key| key.claim(None, "create operator key", input)).transpose()?;
        self.store.transact_claimed(claim, create).await
    }

    pub async fn keys(&self, operator: &Operator, page: PageRequest<OperatorKeyId>) -> Result<Page<OperatorKey>> {
        operator.may_read()?;
        let found = operator.request.newest_first(&records(&self.store), doc! {}, page, |record| record.id).await?;
        Ok(found.map(|record| {
            let works = record.works_at(self.store.clock().now());
            let KeyRecord { id, name, access, hint, created_by, expires_at, .. } = record;
            OperatorKey { id, name, access, hint, works, created_by, created_at: id.created_at(), expires_at }
        }))
    }

    /// Returns once no process takes the key any more. The console sessions that it led to end with it.
    pub async fn revoke_key(&self, operator: &Operator, id: OperatorKeyId) -> Result<()> {
        operator.may_change()?;
        let revoke = |mut transaction: Transaction| async move {
            let records = records(&self.store);
            let revoked = records.find_one_and_delete(doc! { "_id": id }).session(transaction.session()).await?;
            let name = revoked.ok_or_else(|| Reason::not_found("key"))?.name;
            let entry = operator.did(&self.store, AuditAction::OperatorKeyRevoked, id).named(&name);
            entry.write(&self.store, &mut transaction).await
        };
        self.store.transact(revoke).await?;
        Unpropagated::new((), Outdated::OperatorKeys).propagated().await;
        Ok(())
    }
}
