//! What publishing needs to know of registered types, cached until their catalog changes.
//!
//! A catalog's revision is read again after [`CACHE_LIFETIME`], and a change waits that long before it answers. A type is
//! cached under the revision that was read before it, so nothing from before a change is found after it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use bson::doc;
use carteiro_model::{Refusal, WorkspaceId, limits, profile::Profile};
use carteiro_schema::Schema;
use carteiro_store::{CACHE_LIFETIME, Error, Result, Stamp, all};
use parking_lot::Mutex;
use quick_cache::Weighter;
use serde_json::value::RawValue;
use tokio::{task::spawn_blocking, time::Instant};

use super::{EventTypes, Record, id_of};

const CACHE_BYTES: u64 = 8 * 1024 * 1024;
const EXPECTED_TYPES: usize = 1_024;

/// The rules that a registered type sets for its events.
pub struct Registration {
    archived_at: Option<Stamp>,
    workspaces: Option<HashSet<WorkspaceId>>,
    /// Only for a type with `validate`. It is an error if a later release no longer accepts the stored schema.
    schema: Option<Result<Schema, Refusal>>,
    weight: usize,
}

impl Registration {
    fn new(Record { archived_at, workspaces, schema, validate, .. }: Record) -> Self {
        let schema = schema.filter(|_| validate);
        let weight = schema.as_ref().map_or(0, |text| text.len().min(limits::SCHEMA_SIZE))
            + workspaces.iter().flatten().map(|id| id.as_str().len()).sum::<usize>();
        let schema = schema.map(|text| Schema::compile(&text).map_err(|refusal| refusal.within("schema")));
        Self { archived_at, workspaces: workspaces.map(HashSet::from_iter), schema, weight }
    }

    /// `stamp` is that of an event which has waited in the outbox. It is still owed if it came before the archiving.
    pub(crate) fn is_archived_at(&self, stamp: Option<Stamp>) -> bool {
        self.archived_at.is_some_and(|archived_at| stamp.is_none_or(|stamp| stamp > archived_at))
    }

    pub(crate) fn is_for(&self, workspace: &WorkspaceId) -> bool {
        self.workspaces.as_ref().is_none_or(|workspaces| workspaces.contains(workspace))
    }

    pub(crate) fn validates(&self) -> bool {
        self.schema.is_some()
    }

    pub fn validate(&self, data: &RawValue) -> Result<(), Refusal> {
        let Some(schema) = &self.schema else { return Ok(()) };
        schema.as_ref().map_err(Clone::clone)?.validate(data.get()).map_err(|refusal| refusal.within("data"))
    }
}

/// Those of some types that are registered, by profile and name.
#[derive(Default)]
pub struct Registered(HashMap<String, HashMap<String, Arc<Registration>>>);

impl Registered {
    pub(crate) fn get(&self, profile: &Profile, name: &str) -> Option<&Arc<Registration>> {
        self.0.get(&profile.name)?.get(name)
    }
}

/// A type's id, and its catalog's revision.
type Key = (String, i64);

#[derive(Clone)]
struct BySize;

impl Weighter<Key, Option<Arc<Registration>>> for BySize {
    fn weight(&self, (id, _): &Key, registration: &Option<Arc<Registration>>) -> u64 {
        (256 + id.len() + registration.as_ref().map_or(0, |it| it.weight)) as u64
    }
}

pub(super) struct Cache {
    /// Each with the time at which its read began.
    revisions: Mutex<HashMap<String, (i64, Instant)>>,
    /// It also has the names that are not registered, since a profile may accept those.
    types: quick_cache::sync::Cache<Key, Option<Arc<Registration>>, BySize>,
}

impl Default for Cache {
    fn default() -> Self {
        let types = quick_cache::sync::Cache::with_weighter(EXPECTED_TYPES, CACHE_BYTES, BySize);
        Self { revisions: Mutex::default(), types }
    }
}

impl EventTypes {
    /// It sees every change that had been acknowledged when it was called, and reads nothing for the types of a file.
    pub fn look_up<'a, Wanted: IntoIterator<Item = (&'a Profile, &'a str)>>(
        &'a self,
        wanted: Wanted,
    ) -> impl Future<Output = Result<Registered>> + use<'a, Wanted> {
        let mut by_profile: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (profile, name) in wanted.into_iter().filter(|(profile, name)| !profile.events.contains_key(*name)) {
            by_profile.entry(&profile.name).or_default().insert(name);
        }
        self.look_up_each(by_profile)
    }

    async fn look_up_each(&self, by_profile: BTreeMap<&str, BTreeSet<&str>>) -> Result<Registered> {
        let mut registered = Registered::default();
        for (profile, names) in by_profile {
            let revision = self.cached_revision(profile).await?;
            let (found, mut missing) = (registered.0.entry(profile.into()).or_default(), Vec::new());
            for name in names {
                match self.cache.types.get(&(id_of(profile, name), revision)) {
                    Some(cached) => found.extend(cached.map(|registration| (name.into(), registration))),
                    None => missing.push(name),
                }
            }
            if !missing.is_empty() {
                found.extend(self.read(profile, &missing).await?);
            }
            for name in missing {
                self.cache.types.insert((id_of(profile, name), revision), found.get(name).cloned());
            }
        }
        Ok(registered)
    }

    async fn cached_revision(&self, profile: &str) -> Result<i64> {
        let (cached, asked_at) = (self.cache.revisions.lock().get(profile).copied(), Instant::now());
        if let Some((revision, _)) = cached.filter(|(_, read_at)| asked_at - *read_at < CACHE_LIFETIME) {
            return Ok(revision);
        }
        let revision = self.revision(profile).await?;
        self.cache.revisions.lock().insert(profile.into(), (revision, asked_at));
        Ok(revision)
    }

    async fn read(&self, profile: &str, names: &[&str]) -> Result<Vec<(String, Arc<Registration>)>> {
        let ids: Vec<_> = names.iter().map(|name| id_of(profile, name)).collect();
        let records: Vec<Record> = all(self.records().find(doc! { "_id": { "$in": ids } })).await?;
        let compile = |record: Record| (record.name.clone(), Registration::new(record).into());
        spawn_blocking(move || records.into_iter().map(compile).collect()).await.map_err(Error::fault)
    }
}
