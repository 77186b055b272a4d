//! The addresses that a workspace has registered.
//!
//! After its creation, an endpoint's document is only ever changed by single writes. A transaction that a crash left
//! open would lock it for a minute, and with it the renewal of every other lease.

mod change;
mod create;
mod failing;
mod fields;
mod read;
mod reencrypt;
mod secret;

use std::{collections::BTreeMap, time::Duration};

use bson::{Bson, Document, doc};
use carteiro_accounts::Caller;
use carteiro_model::{
    DisabledReason, Endpoint, EndpointId, Environment, Reason, Secret, Timestamp, WorkerId, WorkspaceId,
};
use carteiro_outbox::ENDPOINTS;
use carteiro_store::{Error, Result, Sealed, Stamp, Store, Table, Vault};
pub use create::named_after_host;
pub(crate) use failing::{Failing, PROBED_FROM, has_failure, is_failing};
use mongodb::Collection;
pub use reencrypt::Reencrypted;
use serde::{Deserialize, Serialize};

use crate::{Webhooks, notices, signing::Signer};

/// A worker starts a request, and a publisher chooses an event's recipients, only on a reading of the endpoint and its
/// gates that is at most this old.
pub(crate) const FRESH_FOR: Duration = Duration::from_millis(50);

/// Outwaits every worker's last reading, so that a change has taken hold by the time that it is acknowledged.
pub async fn take_hold() {
    tokio::time::sleep(FRESH_FOR * 2).await;
}

pub(crate) fn table() -> Table {
    Table::new(ENDPOINTS)
        .index(doc! { "workspaceId": 1, "_id": 1 })
        .partial(doc! { "chore": 1 }, with_chore())
        .partial(doc! { "failing.openSince": 1 }, is_failing())
        .partial(doc! { "_id": 1, "enabled": 1 }, failing::has_failure())
        .partial(doc! { "notices.id": 1 }, notices::with_notice())
}

pub(crate) fn with_chore() -> Document {
    doc! { "chore": { "$exists": true } }
}

pub(crate) fn records(store: &Store) -> Collection<EndpointRecord> {
    store.collection(ENDPOINTS)
}

/// Work of any size that a change leaves for the lease's holder to do in pages.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Chore {
    /// Cancel the deliveries that were queued before it was switched off.
    Cancel,
    /// It has been deleted: remove its deliveries, and then this record.
    Purge,
}

impl From<Chore> for Bson {
    fn from(chore: Chore) -> Self {
        match chore {
            Chore::Cancel => "cancel".into(),
            Chore::Purge => "purge".into(),
        }
    }
}

pub(crate) type CustomHeaders = BTreeMap<String, Secret>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EndpointRecord {
    #[serde(rename = "_id")]
    pub id: EndpointId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub url: String,
    pub events: Vec<String>,
    pub enabled: bool,
    pub environment: Environment,
    pub disabled_reason: Option<DisabledReason>,
    pub max_concurrency: u32,
    pub rate_limit: Option<u32>,
    pub header_names: Vec<String>,
    pub headers: Option<Sealed>,
    /// Gone from the moment of deletion.
    pub secret: Option<Sealed>,
    /// The one before the last rotation, and until when it signs too.
    pub previous_secret: Option<Sealed>,
    pub overlap_ends: Option<Timestamp>,
    pub rotations: i32,
    pub updated_at: Timestamp,
    /// Counts changes, so that two at once cannot overwrite each other.
    pub revision: i32,
    /// Counts the times it was switched off. A delivery from an earlier epoch is cancelled, even if it is on again.
    pub epoch: i32,
    /// When it was last enabled, and when it was created.
    pub stamp: Stamp,
    pub first_stamp: Option<Stamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chore: Option<Chore>,
    /// Since when a closed gate has held its deliveries, and for how long earlier ones did.
    pub held_since: Option<Timestamp>,
    pub held_ms: i64,
    /// It outlasts a switch-off, to show why that happened.
    pub failing: Option<Failing>,
    pub holder: Option<WorkerId>,
    /// Worked out by MongoDB when a worker reads it, from `leaseUntil` and MongoDB's own clock.
    #[serde(skip_serializing)]
    pub lease_left_ms: Option<i64>,
}

impl EndpointRecord {
    fn view(self) -> Endpoint {
        Endpoint {
            id: self.id,
            name: self.name,
            url: self.url,
            events: self.events,
            enabled: self.enabled,
            environment: self.environment,
            disabled_reason: self.disabled_reason,
            max_concurrency: self.max_concurrency,
            rate_limit: self.rate_limit,
            headers: self.header_names.into_iter().map(|name| (name, ())).collect(),
            created_at: self.id.created_at(),
            updated_at: self.updated_at,
        }
    }

    pub fn open_secret(&self, vault: &Vault) -> Result<Secret> {
        vault.open(self.secret.as_ref().ok_or_else(not_found)?, &self.id.to_bytes())
    }

    pub fn signer(&self, vault: &Vault, now: Timestamp) -> Result<Signer> {
        let signer = Signer::new(&self.open_secret(vault)?).map_err(Error::fault)?;
        match self.previous_secret.as_ref().filter(|_| self.is_overlapping(now)) {
            Some(previous) => signer.and(&vault.open(previous, &self.id.to_bytes())?).map_err(Error::fault),
            None => Ok(signer),
        }
    }

    pub fn is_overlapping(&self, now: Timestamp) -> bool {
        self.overlap_ends.is_some_and(|end| now < end)
    }

    pub fn open_headers(&self, vault: &Vault) -> Result<CustomHeaders> {
        self.headers.as_ref().map_or(Ok(CustomHeaders::new()), |sealed| vault.open(sealed, &self.id.to_bytes()))
    }

    fn seal_headers(&mut self, headers: &CustomHeaders, vault: &Vault) -> Result<()> {
        self.header_names = headers.keys().cloned().collect();
        self.headers = (!headers.is_empty()).then(|| vault.seal(headers, &self.id.to_bytes())).transpose()?;
        Ok(())
    }

    /// The time by a clock that stands still while a gate holds this endpoint. Retry windows are measured on it.
    pub fn open_time(&self, now: Timestamp) -> Timestamp {
        Timestamp::from_millis(self.held_since.unwrap_or(now).millis() - self.held_ms)
    }
}

fn not_found() -> Reason {
    Reason::not_found("endpoint")
}

/// The caller's endpoints that have not been deleted.
pub(crate) fn owned_by(caller: &Caller) -> Document {
    doc! { "workspaceId": &caller.workspace.id, "chore": { "$ne": Chore::Purge } }
}

fn one_owned_by(caller: &Caller, id: EndpointId) -> Document {
    let mut filter = owned_by(caller);
    filter.insert("_id", id);
    filter
}

impl Webhooks {
    pub(crate) async fn owned_endpoint(&self, caller: &Caller, id: EndpointId) -> Result<EndpointRecord> {
        Ok(records(&self.store).find_one(one_owned_by(caller, id)).await?.ok_or_else(not_found)?)
    }
}
