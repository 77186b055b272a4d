//! A profile is a webhook contract written as data: its brand, its body, its catalog and its policies.

mod catalog;
mod colour;
mod envelope;
mod file;
mod portal;
mod retry;

use std::{io, path::Path, sync::Arc, time::Duration};

pub use catalog::{CatalogEntry, EventType, OWN_EVENTS, SWITCHED_OFF_EVENT, TEST_EVENT};
pub use colour::Colour;
pub use envelope::{Aggregate, BodyPart, EventFacts, EventIdStyle};
pub use file::Mistake;
use indexmap::IndexMap;
pub use portal::{Brand, Image, PortalSettings};
use serde::Deserialize;

use crate::{Environment, Reason, Scope};

pub const DEFAULT_PROFILE: &str = "shortn";

const BUILT_IN: [&str; 2] = [include_str!("../../profiles/shortn.toml"), include_str!("../../profiles/userkit.toml")];

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    /// `Acme` gives `Acme-Signature`, `Acme-Event-Id` and `Acme-Delivery-Id`.
    pub header_prefix: String,
    pub event_id: EventIdStyle,
    /// The members of a delivery's JSON body, in order, and what each one holds.
    pub body: IndexMap<String, BodyPart>,
    pub empty_subscription: EmptySubscription,
    pub secret_readable: bool,
    /// How long the old secret goes on signing beside the new one.
    pub rotation_overlap: Option<Duration>,
    pub retry_waits: Vec<Duration>,
    /// Whether the last wait repeats until the retry window closes.
    pub repeat_last_wait: bool,
    /// An endpoint is switched off when it has had no success for this long after a failure.
    pub disable_after_failing: Option<Duration>,
    /// An endpoint is switched off when this many different events in a row have run out of attempts.
    pub disable_after_exhausted: Option<usize>,
    /// Whether a 410 switches an endpoint off.
    pub disable_on_gone: bool,
    /// Whether an endpoint that is off gets a cancelled delivery of each event, for a recovery to find.
    pub record_while_disabled: bool,
    /// Whether an event that no endpoint takes is still stored.
    pub keep_unrouted: bool,
    pub response_capture: ResponseCapture,
    /// How long finished deliveries and events are kept, unless a workspace has its own time.
    pub retention: Duration,
    pub read_scope: Scope,
    pub write_scope: Scope,
    /// Whether a workspace needs its own flag, or a place in the rollout cohort.
    pub needs_rollout: bool,
    pub environments: Vec<Environment>,
    pub events: IndexMap<String, EventType>,
    pub portal: PortalSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EmptySubscription {
    Refused,
    /// Every type, present and future, except batched ones.
    Everything,
}

/// Which attempts keep the start of their response.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResponseCapture {
    #[default]
    None,
    /// Those that fail, and tests.
    Failures,
    All,
}

impl ResponseCapture {
    pub fn keeps(self, has_failed: bool, is_test: bool) -> bool {
        self == Self::All || (self == Self::Failures && (has_failed || is_test))
    }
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

/// Every profile that this server knows, by name.
#[derive(Clone, Debug)]
pub struct Profiles(Arc<IndexMap<String, Arc<Profile>>>);

impl Profiles {
    pub fn built_in() -> Self {
        let profiles = BUILT_IN.into_iter().rev().try_fold(Self(Arc::default()), |known, text| known.with_file(text));
        profiles.expect("the built-in profiles are tested")
    }

    /// The profiles of a TOML file, which may extend these, and then these. It leaves out their images.
    pub fn with_file(&self, text: &str) -> Result<Self, Mistake> {
        Ok(self.after(file::read(text, self, None)?))
    }

    /// As [`Profiles::with_file`], with each image that the file names from `read`.
    pub fn with_file_and_images(
        &self,
        text: &str,
        read: impl Fn(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Self, Mistake> {
        Ok(self.after(file::read(text, self, Some(&read))?))
    }

    fn after(&self, mut all: IndexMap<String, Arc<Profile>>) -> Self {
        all.extend(self.0.iter().map(|(name, profile)| (name.clone(), profile.clone())));
        Self(all.into())
    }

    /// Those of the operator's file, or the built-in ones if it has none.
    pub fn own(&self) -> impl Iterator<Item = &Profile> {
        let from_file = self.0.len() - BUILT_IN.len();
        self.iter().take(if from_file > 0 { from_file } else { BUILT_IN.len() })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Profile> {
        self.0.values().map(Arc::as_ref)
    }

    pub fn get(&self, name: &str) -> Result<&Arc<Profile>, Reason> {
        self.0.get(name).ok_or_else(|| Reason::NotOneOf { choices: self.names().collect::<Vec<_>>().join(", ") })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
