//! Remembers a request's answer under its idempotency key, in the transaction that carries the request out.
//!
//! Concurrent requests with one key conflict on that record, so one commits and the rest replay it.

use std::{collections::HashMap, time::Duration};

use bson::{Bson, doc};
use carteiro_model::{Reason, Timestamp, WorkspaceId, limits, text};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{Error, Result, Sealed, Store, Table, Transaction, binary};

const COLLECTION: &str = "idempotency";
const REMEMBERED_FOR: Duration = Duration::from_hours(24);

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).expiring()
}

#[derive(Clone, Debug)]
pub struct IdempotencyKey {
    text: String,
    replays: bool,
}

impl IdempotencyKey {
    pub fn parse(text: &str) -> Result<Self, Reason> {
        text::required(Some(text), limits::IDEMPOTENCY_KEY_LENGTH).map(|key| Self { text: key.into(), replays: true })
    }

    /// For a form, whose answer may be shown only once: a repeat is refused, and the answer is not stored.
    pub fn without_replay(self) -> Self {
        Self { replays: false, ..self }
    }

    /// Ties the key to one operation of one workspace (or of the operator), and to what was asked.
    pub fn claim(&self, workspace: Option<&WorkspaceId>, operation: &str, request: &impl Serialize) -> Result<Claim> {
        let digest = |json: serde_json::Result<Vec<u8>>| json.map(Sha256::digest).map_err(Error::fault);
        Ok(Claim {
            id: digest(serde_json::to_vec(&(workspace, operation, &self.text)))?.into(),
            // The key, which is never stored, salts any secrets in the request.
            fingerprint: digest(serde_json::to_vec(&(&self.text, request)))?.into(),
            workspace: workspace.cloned(),
            replays: self.replays,
            is_secret: true,
        })
    }
}

#[derive(Clone)]
pub struct Claim {
    id: [u8; 32],
    fingerprint: [u8; 32],
    workspace: Option<WorkspaceId>,
    replays: bool,
    is_secret: bool,
}

impl Claim {
    /// For an answer that holds no secret, and so can be remembered by a server with no encryption key.
    pub fn in_the_clear(self) -> Self {
        Self { is_secret: false, ..self }
    }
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

/// What is known of some claims inside one transaction: the stored answers, and those given since.
pub struct Memory {
    stored: HashMap<[u8; 32], Record>,
    added: HashMap<[u8; 32], Record>,
    expired: Vec<Bson>,
    now: Timestamp,
}

impl Memory {
    pub async fn read(transaction: &mut Transaction, claims: &[&Claim]) -> Result<Self> {
        let ids: Vec<_> = claims.iter().map(|claim| binary(claim.id)).collect();
        let records = transaction.store.collection::<Record>(COLLECTION);
        let mut cursor = records.find(doc! { "_id": { "$in": ids } }).session(transaction.session()).await?;
        let found: Vec<_> = cursor.stream(transaction.session()).try_collect().await?;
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

    /// Takes back a [`Memory::remember`] whose request was refused after all.
    pub fn forget(&mut self, claim: &Claim) {
        self.added.remove(&claim.id);
    }

    pub async fn write(self, transaction: &mut Transaction) -> Result<()> {
        let records = transaction.store.collection::<Record>(COLLECTION);
        if !self.expired.is_empty() {
            records.delete_many(doc! { "_id": { "$in": self.expired } }).session(transaction.session()).await?;
        }
        if !self.added.is_empty() {
            records.insert_many(self.added.values()).session(transaction.session()).await?;
        }
        Ok(())
    }
}

impl Transaction {
    /// The first answer to `claim`, for a request that was made before.
    pub async fn replay<T: DeserializeOwned>(&mut self, claim: Option<&Claim>) -> Result<Option<T>> {
        let Some(claim) = claim else { return Ok(None) };
        let memory = Memory::read(self, &[claim]).await?;
        let open = |answer: &[u8]| match claim.is_secret {
            true => self.store.vault().open(&Sealed(answer.into()), &claim.id),
            false => serde_json::from_slice(answer).map_err(Error::fault),
        };
        memory.recall(claim)?.map(open).transpose()
    }

    /// Commits, remembering the answer. It is encrypted, unless the claim is [in the clear](Claim::in_the_clear).
    pub async fn commit_answer<T: Serialize>(mut self, claim: Option<&Claim>, answer: T) -> Result<T> {
        if let Some(claim) = claim {
            let mut memory = Memory::read(&mut self, &[claim]).await?;
            let kept = match claim {
                Claim { replays: false, .. } => Vec::new(),
                Claim { is_secret: true, .. } => self.store.vault().seal(&answer, &claim.id)?.0,
                _ => serde_json::to_vec(&answer).map_err(Error::fault)?,
            };
            memory.remember(claim, kept);
            memory.write(&mut self).await?;
        }
        self.commit().await?;
        Ok(answer)
    }
}

impl Store {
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
