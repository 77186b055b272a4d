//! What publishing needs to know of registered types, cached until their catalog changes.
//!
//! A catalog's revision is read again after [`CACHE_LIFETIME`], and a change waits that long before it answers. A type is
//! cached with the revision that was read before it, so nothing from before a change is used after it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use bson::doc;
use carteiro_model::profile::Profile;
use carteiro_store::{CACHE_LIFETIME, Result, all};
use parking_lot::Mutex;
use quick_cache::Weighter;
use tokio::time::Instant;

use super::{EventTypes, Record, Registered, Registration, id_of};

const CACHE_BYTES: u64 = 32 * 1024 * 1024;
const EXPECTED_TYPES: usize = 1_024;

#[derive(Clone)]
struct Cached {
    revision: i64,
    /// `None` for a name that is not registered, since a profile may accept those.
    registration: Option<Arc<Registration>>,
}

#[derive(Clone)]
struct BySize;

impl Weighter<String, Cached> for BySize {
    fn weight(&self, id: &String, cached: &Cached) -> u64 {
        (1024 + id.len() + cached.registration.as_deref().map_or(0, Registration::size)) as u64
    }
}

pub(super) struct Cache {
    /// Each with the time at which its read began.
    revisions: Mutex<HashMap<String, (i64, Instant)>>,
    types: quick_cache::sync::Cache<String, Cached, BySize>,
}

impl Default for Cache {
    fn default() -> Self {
        // One shard, since each holds only its share of the bytes, and a large schema must fit.
        let mut options = quick_cache::OptionsBuilder::new();
        let options = options.shards(1).estimated_items_capacity(EXPECTED_TYPES).weight_capacity(CACHE_BYTES).build();
        let options = options.expect("every option is given");
        let types = quick_cache::sync::Cache::with_options(options, BySize, Default::default(), Default::default());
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
            let (found, mut outdated) = (registered.0.entry(profile.into()).or_default(), Vec::new());
            for name in names {
                match self.cache.types.get(&id_of(profile, name)) {
                    Some(cached) if cached.revision == revision => {
                        found.extend(cached.registration.map(|registration| (name.into(), registration)));
                    }
                    former => outdated.push((name, former.and_then(|former| former.registration))),
                }
            }
            let mut records = self.read(outdated.iter().map(|(name, _)| id_of(profile, name)).collect()).await?;
            for (name, former) in outdated {
                let registration =
                    records.remove(name).map(|record| Registration::new(record, former.as_deref()).into());
                found.extend(registration.clone().map(|registration| (name.into(), registration)));
                self.cache.types.insert(id_of(profile, name), Cached { revision, registration });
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

    /// By name.
    async fn read(&self, ids: Vec<String>) -> Result<HashMap<String, Record>> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let records: Vec<Record> = all(self.records().find(doc! { "_id": { "$in": ids } })).await?;
        Ok(records.into_iter().map(|record| (record.name.clone(), record)).collect())
    }
}
