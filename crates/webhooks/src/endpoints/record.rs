//! An endpoint as it is stored.

use bson::Bson;
use carteiro_model::{
    Auth, DisabledReason, Endpoint, EndpointId, Environment, JsonText, Ordering, Secret, Timestamp, Tls, WorkspaceId,
    metadata, profile::Profile,
};
use carteiro_outbox::{
    TemplateSummary,
    routing::{Rules, Selection, StoredFilter},
};
use carteiro_store::{Result, Sealed, Stamp, Vault};
use serde::{Deserialize, Serialize};

use super::{FailureRecord, not_found};
use crate::destination::{ClientSettings, CustomHeaders, signing::Signer};

/// Work that a change leaves for the holder of the endpoint's lease, which does it in pages.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cleanup {
    /// Cancel the deliveries that were queued before the endpoint was switched off.
    Cancel,
    /// The endpoint has been deleted: remove its deliveries, and then its record.
    Purge,
}

impl From<Cleanup> for Bson {
    fn from(cleanup: Cleanup) -> Self {
        match cleanup {
            Cleanup::Cancel => "cancel".into(),
            Cleanup::Purge => "purge".into(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EndpointRecord {
    #[serde(rename = "_id")]
    pub id: EndpointId,
    pub workspace_id: WorkspaceId,
    pub uid: Option<String>,
    pub name: String,
    pub url: String,
    pub events: Vec<String>,
    #[serde(default)]
    pub channels: Vec<String>,
    pub filter: Option<StoredFilter>,
    pub template: Option<String>,
    pub template_summary: Option<TemplateSummary>,
    #[serde(default)]
    pub ordering: Ordering,
    /// It stays set, since a page of fan-out can commit ordered deliveries after ordering has been switched off.
    #[serde(default)]
    pub was_ordered: bool,
    pub metadata: Option<String>,
    pub enabled: bool,
    pub environment: Environment,
    pub disabled_reason: Option<DisabledReason>,
    pub max_concurrency: u32,
    pub rate_limit: Option<u32>,
    pub timeout_seconds: Option<u32>,
    pub header_names: Vec<String>,
    pub headers: Option<Sealed>,
    /// What may be shown of its `auth` and its `tls`, each followed by the rest.
    pub auth: Option<Auth>,
    pub auth_credentials: Option<Sealed>,
    pub tls: Option<Tls>,
    pub tls_credentials: Option<Sealed>,
    /// `None` once the endpoint has been deleted.
    pub secret: Option<Sealed>,
    /// The secret from before the last rotation. It signs too, until `overlap_ends`.
    pub previous_secret: Option<Sealed>,
    pub overlap_ends: Option<Timestamp>,
    pub rotations: i32,
    pub updated_at: Timestamp,
    /// Counts changes, so that two at once cannot overwrite each other.
    pub revision: i32,
    /// Counts the times it was switched off. A delivery from an earlier epoch is cancelled, even if it is on again.
    pub epoch: i32,
    #[serde(rename = "stamp")]
    pub enabled_at: Stamp,
    #[serde(rename = "firstStamp")]
    pub created_at: Option<Stamp>,
    #[serde(rename = "chore", skip_serializing_if = "Option::is_none")]
    pub cleanup: Option<Cleanup>,
    /// Set while its deliveries are *held*: a gate is closed, or something on our side keeps us from sending them. It
    /// is the workers' uptime when the hold began.
    pub held_since: Option<Timestamp>,
    /// The length of all earlier holds.
    pub held_ms: i64,
    /// It stays when the endpoint is switched off, to show why that happened.
    pub failing: Option<FailureRecord>,
    /// Its workspace is gone, and its worker has finished with it.
    #[serde(default, rename = "released", skip_serializing)]
    pub is_released: bool,
}

impl EndpointRecord {
    pub(super) fn view(self) -> Endpoint {
        Endpoint {
            id: self.id,
            uid: self.uid,
            name: self.name,
            url: self.url,
            events: self.events,
            enabled: self.enabled,
            environment: self.environment,
            disabled_reason: self.disabled_reason,
            max_concurrency: self.max_concurrency,
            rate_limit: self.rate_limit,
            timeout_seconds: self.timeout_seconds,
            headers: self.header_names.into_iter().map(|name| (name, ())).collect(),
            channels: self.channels,
            filter: self.filter.and_then(|filter| JsonText::new(filter.as_str())),
            template: self.template,
            ordering: self.ordering,
            auth: self.auth,
            tls: self.tls,
            metadata: metadata::from_stored(self.metadata.as_deref()),
            created_at: self.id.created_at(),
            updated_at: self.updated_at,
            revision: self.revision,
        }
    }

    pub fn open_secret(&self, vault: &Vault) -> Result<Secret> {
        vault.open(self.secret.as_ref().ok_or_else(not_found)?, &self.id.to_bytes())
    }

    pub fn signer(&self, vault: &Vault, profile: &Profile, now: Timestamp) -> Result<Signer> {
        let previous = self.previous_secret.as_ref().filter(|_| self.is_overlapping(now));
        let previous = previous.map(|previous| vault.open(previous, &self.id.to_bytes())).transpose()?;
        Ok(Signer::of_profile(profile, [self.open_secret(vault)?].into_iter().chain(previous)))
    }

    pub fn is_overlapping(&self, now: Timestamp) -> bool {
        self.overlap_ends.is_some_and(|end| now < end)
    }

    pub fn decrypt_headers(&self, vault: &Vault) -> Result<CustomHeaders> {
        self.headers.as_ref().map_or(Ok(CustomHeaders::new()), |sealed| vault.open(sealed, &self.id.to_bytes()))
    }

    pub(super) fn seal_headers(&mut self, headers: &CustomHeaders, vault: &Vault) -> Result<()> {
        self.header_names = headers.keys().cloned().collect();
        self.headers = (!headers.is_empty()).then(|| vault.seal(headers, &self.id.to_bytes())).transpose()?;
        Ok(())
    }

    pub fn client_settings(&self) -> ClientSettings {
        ClientSettings { auth: self.auth.clone().zip(self.auth_credentials.clone()), tls: self.tls_credentials.clone() }
    }

    /// The time on a clock that runs only while we are able to send to this endpoint. It stops while no worker is
    /// running, which `uptime` already allows for, and while the endpoint is held.
    ///
    /// Retry windows and "three days of failure" are measured on it, so that an outage of ours uses up neither.
    pub fn service_time(&self, uptime: Timestamp) -> Timestamp {
        // A worker of format 1 begins a hold by the ordinary clock, which is ahead of uptime.
        let stopped_at = self.held_since.map_or(uptime, |since| since.min(uptime));
        Timestamp::from_millis(stopped_at.millis() - self.held_ms)
    }

    /// For routing anything but an event that has waited in the outbox, which needs its former rules too.
    pub fn rules(&self) -> Rules<'_> {
        Rules {
            enabled: self.enabled,
            events: &self.events,
            selection: Selection { channels: &self.channels, filter: self.filter.as_ref() },
            environment: self.environment,
            epoch: self.epoch,
            created_at: self.created_at.unwrap_or(self.enabled_at),
            enabled_at: self.enabled_at,
            former: &[],
        }
    }
}
