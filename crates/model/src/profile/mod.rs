//! A profile is a webhook contract written as data: its brand, its body, its catalog and its policies.

mod catalog;
mod colour;
mod descriptions;
mod envelope;
mod file;
mod headers;
mod portal;
mod profiles;
mod retry;
mod subscription;

use std::time::Duration;

pub use catalog::{CatalogEntry, EventType, OWN_EVENTS, SWITCHED_OFF_EVENT, TEST_EVENT, check_type_name};
pub use colour::Colour;
pub use descriptions::{Descriptions, DescriptionsInput};
pub use envelope::{Aggregate, BodyPart, EventFacts, EventIdStyle};
pub use file::Mistake;
pub use headers::{Algorithm, Encoding, HeaderSource, Signature, Signed};
use indexmap::IndexMap;
pub use portal::{Brand, Image, PortalSettings};
pub use profiles::{DEFAULT_PROFILE, Profiles, STANDARD_PROFILE, operator_profile};
use serde::Deserialize;
pub use subscription::{covers, wildcard_prefix};

use crate::{Environment, Reason, Scope};

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    /// `Acme` gives `Acme-Signature`, `Acme-Event-Id` and `Acme-Delivery-Id`. If it is empty, there are none.
    pub header_prefix: String,
    /// Further headers, by name.
    pub headers: IndexMap<String, HeaderSource>,
    pub user_agent: Option<String>,
    /// One more signature, as an older sender made it.
    pub signature: Option<Signature>,
    pub event_id: EventIdStyle,
    /// The members of a delivery's JSON body, in order, and what each one holds. With none, the body is `data` alone.
    pub body: IndexMap<String, BodyPart>,
    /// The value of each member that is a [`BodyPart::Constant`].
    pub body_constants: IndexMap<String, serde_json::Value>,
    pub sequence_scope: SequenceScope,
    /// The largest `data`, in bytes.
    pub max_payload: usize,
    pub unknown_types: UnknownTypes,
    pub empty_subscription: EmptySubscription,
    pub plain_http: PlainHttp,
    pub secret_readable: bool,
    /// Whether a secret that a customer supplies may be any text.
    pub any_secret: bool,
    /// The longest key in a `whsec_` secret that a customer supplies.
    pub max_secret_bytes: usize,
    /// Whether the values of an endpoint's custom headers can be read again.
    pub headers_readable: bool,
    /// How long the old secret goes on signing beside the new one.
    pub rotation_overlap: Option<Duration>,
    /// How long an endpoint has to answer, unless it asks for another time.
    pub timeout: Duration,
    /// The most that it may ask for. `None` stands for `timeout`.
    pub max_timeout: Option<Duration>,
    pub retry_waits: Vec<Duration>,
    /// No attempt starts later than this after a delivery's first.
    pub retry_window: Duration,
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
    /// The types in its file. Those that are registered at run time are stored, and are not here.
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

/// What becomes of an event whose type is not in the catalog.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnknownTypes {
    #[default]
    Refuse,
    Accept,
}

/// Which events share the counter that gives them their `sequence`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SequenceScope {
    #[default]
    Global,
    Workspace,
}

/// Where an `http://` endpoint may be. The address guard applies in each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlainHttp {
    #[default]
    Never,
    /// Only inside the networks that the operator has allowed by name.
    AllowedNetworks,
    Anywhere,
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
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    /// The most time that any of its endpoints has to answer.
    pub fn longest_timeout(&self) -> Duration {
        self.timeout.max(self.max_timeout.unwrap_or_default())
    }

    /// The time to answer of an endpoint that has asked for `seconds`. The limit may have been lowered since it did.
    pub fn timeout_for(&self, seconds: Option<u32>) -> Duration {
        seconds.map_or(self.timeout, |seconds| Duration::from_secs(seconds.into()).min(self.longest_timeout()))
    }

    /// Reads an environment's name, which must be one that this profile has.
    pub fn environment(&self, name: &str) -> Result<Environment, Reason> {
        name.parse().ok().filter(|environment| self.environments.contains(environment)).ok_or_else(|| {
            let choices: Vec<_> = self.environments.iter().map(|environment| environment.as_str()).collect();
            Reason::NotOneOf { choices: choices.join(", ") }
        })
    }
}
