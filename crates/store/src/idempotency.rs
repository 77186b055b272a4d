//! Remembers a request's answer under its idempotency key, in the transaction that carries the request out.
//!
//! Concurrent requests with one key conflict on that record, so one commits and the rest replay it.

use std::{collections::HashMap, time::Duration};

use bson::{Bson, doc};
use carteiro_model::{Reason, Secret, Timestamp, WorkspaceId, limits, text};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{Error, Outdated, Result, Retry, Sealed, Store, Table, Transaction, Vault, Write, binary};

const COLLECTION: &str = "idempotency";
const REMEMBERED_FOR: Duration = Duration::from_hours(24);

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).of_workspaces().expiring().sharded_by_id()
}

#[derive(Clone, Debug)]
pub struct IdempotencyKey {
    text: String,
    replays: bool,
    scope: Option<Secret>,
}

impl IdempotencyKey {
    pub fn parse(text: &str) -> Result<Self, Reason> {
        let text = text::required(Some(text), limits::IDEMPOTENCY_KEY_LENGTH)?.into();
        Ok(Self { text, replays: true, scope: None })
    }

    pub fn expose(&self) -> &str {
        &self.text
    }

    /// For a form, whose answer may be shown only once: a repeat is refused, and the answer is not stored.
    pub fn without_replay(self) -> Self {
        Self { replays: false, ..self }
    }

    /// Makes it another key than the same text in any other scope, such as another caller's or another URL's. The scope
    /// then stands for the request: a repeat gets the first answer, whatever it asks.
    pub fn scoped(self, scope: Secret) -> Self {
        Self { scope: Some(scope), ..self }
    }

    /// Ties the key to one operation of one workspace (or of the operator), and to what was asked. The answer is
    /// remembered encrypted.
    pub fn claim(&self, workspace: Option<&WorkspaceId>, operation: &str, request: &impl Serialize) -> Result<Claim> {
        let digest = |json: serde_json::Result<Vec<u8>>| json.map(Sha256::digest).map_err(Error::fault);
        let (id, fingerprint) = match &self.scope {
            Some(scope) => (digest(serde_json::to_vec(&(workspace, operation, &self.text, scope)))?.into(), [0; 32]),
            None => (
                digest(serde_json::to_vec(&(workspace, operation, &self.text)))?.into(),
                // The key, which is never stored, salts any secrets in the request.
                digest(serde_json::to_vec(&(&self.text, request)))?.into(),
            ),
        };
        Ok(Claim { id, fingerprint, workspace: workspace.cloned(), replays: self.replays, is_secret: true })
    }
}

/// An idempotency key together with the request that it was sent with.
#[derive(Clone)]
pub struct Claim {
    id: [u8; 32],
    fingerprint: [u8; 32],
    workspace: Option<WorkspaceId>,
    replays: bool,
    is_secret: bool,
}

impl Claim {
    /// For a key of the operator's, whose record is to go when this workspace is purged.
    pub fn about(self, workspace: Option<&WorkspaceId>) -> Self {
        Self { workspace: workspace.cloned(), ..self }
    }

    /// For a request whose answer holds no secret, and so can be remembered by a server with no encryption key.
    pub fn plain(self) -> Self {
        Self { is_secret: false, ..self }
    }

    fn encode(&self, answer: &impl Serialize, vault: &Vault) -> Result<Vec<u8>> {
        match self {
            Self { replays: false, .. } => Ok(Vec::new()),
            Self { is_secret: true, .. } => Ok(vault.seal(answer, &self.id)?.0),
            _ => serde_json::to_vec(answer).map_err(Error::fault),
        }
    }

    fn decode<T: DeserializeOwned>(&self, stored: &[u8], vault: &Vault) -> Result<T> {
        match self.is_secret {
            true => vault.open(&Sealed(stored.into()), &self.id),
            false => serde_json::from_slice(stored).map_err(Error::fault),
        }
    }
}

/// The [plain](Claim::plain) claim of a request in a workspace, if it has a key.
pub fn plain_claim(
    key: Option<&IdempotencyKey>,
    workspace: &WorkspaceId,
    operation: &str,
    request: &impl Serialize,
) -> Result<Option<Claim>> {
    key.map(|key| key.claim(Some(workspace), operation, request).map(Claim::plain)).transpose()
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "_id", with = "serde_bytes")]
    id: [u8; 32],
    #[serde(with = "serde_bytes")]
    fingerprint: [u8; 32],
    workspace_id: Option<WorkspaceId>,
    #[serde(with = "serde_bytes")]
    answer: Vec<u8>,
    expires_at: Timestamp,
}

#[deprecated = "renamed to `Answers`"]
pub type Memory = Answers;

/// The answers to some claims, inside one transaction: those that were stored before it, and those that it adds.
pub struct Answers {
    stored: HashMap<[u8; 32], Record>,
    added: HashMap<[u8; 32], Record>,
    expired: Vec<Bson>,
    now: Timestamp,
}

impl Answers {
    /// Takes every claim for new, which saves a read. If one is not, its [insertion](Answers::into_insertions) fails.
    pub fn none_stored(store: &Store) -> Self {
        Self { stored: HashMap::new(), added: HashMap::new(), expired: Vec::new(), now: store.clock().now() }
    }

    pub async fn read(transaction: &mut Transaction, claims: &[&Claim]) -> Result<Self> {
        let ids: Vec<_> = claims.iter().map(|claim| binary(claim.id)).collect();
        let records = transaction.store.collection::<Record>(COLLECTION);
        let found = transaction.all(records.find(doc! { "_id": { "$in": ids } })).await?;
        let now = transaction.store.clock().now();
        let (live, expired): (Vec<_>, Vec<_>) = found.into_iter().partition(|record| record.expires_at > now);
        Ok(Self {
            stored: live.into_iter().map(|record| (record.id, record)).collect(),
            added: HashMap::new(),
            expired: expired.iter().map(|record| binary(record.id)).collect(),
            now,
        })
    }

    /// The first answer to this claim, if it has had one.
    pub fn recall(&self, claim: &Claim) -> Result<Option<&[u8]>, Reason> {
        match self.stored.get(&claim.id).or_else(|| self.added.get(&claim.id)) {
            Some(_) if !claim.replays => Err(Reason::AlreadySubmitted),
            Some(record) if record.fingerprint != claim.fingerprint => Err(Reason::IdempotencyConflict),
            record => Ok(record.map(|record| record.answer.as_slice())),
        }
    }

    pub fn remember(&mut self, claim: &Claim, answer: Vec<u8>) {
        let Claim { id, fingerprint, workspace, .. } = claim.clone();
        let expires_at = self.now + REMEMBERED_FOR;
        self.added.insert(id, Record { id, fingerprint, workspace_id: workspace, answer, expires_at });
    }

    /// Takes back a [`Answers::remember`] whose request was refused after all.
    pub fn forget(&mut self, claim: &Claim) {
        self.added.remove(&claim.id);
    }

    pub async fn write(self, transaction: &mut Transaction) -> Result<()> {
        let (store, insertions) = (transaction.store.clone(), self.into_insertions(transaction).await?);
        store.write_in_steps([insertions], transaction.session(), Retry::Transaction).await
    }

    /// For a caller that stores them in one round trip with the transaction's other writes.
    pub async fn into_insertions(self, transaction: &mut Transaction) -> Result<Vec<Write>> {
        let records = transaction.store.collection::<Record>(COLLECTION);
        if !self.expired.is_empty() {
            records.delete_many(doc! { "_id": { "$in": self.expired } }).session(transaction.session()).await?;
        }
        self.added.values().map(|record| Write::insert(COLLECTION, record)).collect()
    }
}

impl Store {
    /// As [`Store::transact`], but a request that was made before gets its first answer, and `body` does not run.
    pub async fn transact_claimed<T, Body>(&self, claim: Option<Claim>, body: impl Fn(Transaction) -> Body) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
        Body: Future<Output = Result<T>>,
    {
        let (Some(claim), body) = (&claim, &body) else { return self.transact(&body).await };
        let once = |mut transaction: Transaction| async move {
            let mut answers = Answers::read(&mut transaction, &[claim]).await?;
            if let Some(first) = answers.recall(claim)? {
                // The first request may still be waiting for its change to reach other processes.
                if let Some(workspace) = &claim.workspace {
                    transaction.outdates(workspace, Outdated::Settings);
                }
                return claim.decode(first, self.vault());
            }
            let (mut transaction, answer) = transaction.lend(body).await;
            let answer = answer?;
            answers.remember(claim, claim.encode(&answer, self.vault())?);
            answers.write(&mut transaction).await?;
            Ok(answer)
        };
        self.transact(once).await
    }

    /// Moves the answers that the previous key encrypted to the current one, and returns how many there were.
    pub async fn reencrypt_answers(&self) -> Result<u64> {
        let records = self.collection::<Record>(COLLECTION);
        let (mut cursor, mut moved) = (records.find(doc! {}).await?, 0);
        while let Some(Record { id, answer, .. }) = cursor.try_next().await? {
            let old = Sealed(answer);
            // Most answers are event ids, which are not encrypted at all.
            if let Ok(Some(new)) = self.vault().reseal(&old, &id) {
                let unchanged = doc! { "_id": binary(id), "answer": old };
                moved += records.update_one(unchanged, doc! { "$set": { "answer": new } }).await?.modified_count;
            }
        }
        Ok(moved)
    }
}
