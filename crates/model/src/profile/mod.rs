//! A profile is a webhook contract written as data: its brand, its body, its catalog and its policies.

mod catalog;
mod envelope;
mod retry;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use catalog::{CatalogEntry, EventType, TEST_EVENT};
pub use envelope::{Aggregate, BodyPart, EventFacts, EventIdStyle};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};

use crate::{Environment, Reason, Scope};

pub const DEFAULT_PROFILE: &str = "shortn";

const BUILT_IN: [&str; 2] = [include_str!("../../profiles/shortn.toml"), include_str!("../../profiles/userkit.toml")];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    #[serde(skip)]
    pub name: String,
    /// `Acme` gives `Acme-Signature`, `Acme-Event-Id` and `Acme-Delivery-Id`.
    pub header_prefix: String,
    pub event_id: EventIdStyle,
    /// The members of a delivery's JSON body, in order, and what each one holds.
    pub body: IndexMap<String, BodyPart>,
    pub empty_subscription: EmptySubscription,
    pub secret_readable: bool,
    #[serde(deserialize_with = "durations")]
    pub retry_waits: Vec<Duration>,
    /// Whether the last wait repeats until the retry window closes.
    pub repeat_last_wait: bool,
    /// An endpoint is switched off when it has had no success for this long after a failure.
    #[serde(default, deserialize_with = "duration")]
    pub disable_after_failing: Option<Duration>,
    /// An endpoint is switched off when this many different events in a row have run out of attempts.
    pub disable_after_exhausted: Option<usize>,
    /// Whether a 410 switches an endpoint off.
    #[serde(default)]
    pub disable_on_gone: bool,
    pub read_scope: Scope,
    pub write_scope: Scope,
    /// Whether a workspace needs its own flag, or a place in the rollout cohort.
    pub needs_rollout: bool,
    pub environments: Vec<Environment>,
    pub events: IndexMap<String, EventType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EmptySubscription {
    Refused,
    /// Every type, present and future, except batched ones.
    Everything,
}

impl Profile {
    /// Reads an environment's name, which must be one that this profile has.
    pub fn environment(&self, name: &str) -> Result<Environment, Reason> {
        name.parse().ok().filter(|environment| self.environments.contains(environment)).ok_or_else(|| {
            let choices: Vec<_> = self.environments.iter().map(|environment| environment.as_str()).collect();
            Reason::NotOneOf { choices: choices.join(", ") }
        })
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    humantime::parse_duration(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

fn durations<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Duration>, D::Error> {
    let texts = Vec::<String>::deserialize(deserializer)?;
    texts.iter().map(|text| humantime::parse_duration(text).map_err(serde::de::Error::custom)).collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProfileFile {
    profiles: BTreeMap<String, Profile>,
}

/// Every profile that this server knows, by name.
#[derive(Clone, Debug)]
pub struct Profiles(Arc<BTreeMap<String, Arc<Profile>>>);

impl Profiles {
    pub fn built_in() -> Self {
        let files = BUILT_IN.map(|text| toml::from_str::<ProfileFile>(text).expect("the built-in profiles are tested"));
        let named = |(name, profile): (String, Profile)| (name.clone(), Arc::new(Profile { name, ..profile }));
        Self(Arc::new(files.into_iter().flat_map(|file| file.profiles).map(named).collect()))
    }

    pub fn get(&self, name: &str) -> Result<&Arc<Profile>, Reason> {
        self.0.get(name).ok_or_else(|| Reason::NotOneOf { choices: self.names().collect::<Vec<_>>().join(", ") })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
