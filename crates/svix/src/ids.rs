//! Svix's ids, each of which is a prefix and a KSUID. A message's is the one that its receivers see.

use carteiro_model::{
    DeliveryId, EndpointId, Ksuid, OnField, Reason, RecoveryId, Refusal, Timestamp, WorkspaceId, text,
};
use carteiro_store::Clock;
use sha2::{Digest, Sha256};

pub(crate) const APPLICATION: &str = "app_";
pub(crate) const ENDPOINT: &str = "ep_";
const ATTEMPT: &str = "atmpt_";
/// The earliest time that a KSUID can have.
const EARLIEST_MILLIS: i64 = 1_400_000_000_000;

pub(crate) fn new_application(clock: &Clock) -> Result<WorkspaceId, Reason> {
    // Any of our ids has a time and then random bits.
    format!("{APPLICATION}{}", Ksuid::new(clock.new_id::<RecoveryId>().to_bytes(), 0)).parse()
}

pub(crate) fn of_endpoint(id: EndpointId) -> String {
    format!("{ENDPOINT}{}", Ksuid::new(id.to_bytes(), 0))
}

/// The endpoint that an id stands for. One that Svix made has more bits than ours do, so it stands for a digest of
/// itself, which is the id that the import gives its endpoint.
pub(crate) fn endpoint(workspace: &WorkspaceId, id: &str) -> EndpointId {
    id.parse().unwrap_or_else(|_| {
        let made_at = id.strip_prefix(ENDPOINT).and_then(Ksuid::parse).map(Ksuid::created_at);
        let mut bytes = EndpointId::first_at(made_at.unwrap_or(Timestamp::from_millis(EARLIEST_MILLIS))).to_bytes();
        bytes[6..].copy_from_slice(&Sha256::digest(format!("{workspace}/{id}"))[..10]);
        EndpointId::from_bytes(bytes)
    })
}

pub(crate) fn of_recovery(id: RecoveryId) -> String {
    format!("qtask_{}", Ksuid::new(id.to_bytes(), 0))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AttemptId {
    pub delivery: DeliveryId,
    /// From 1.
    pub number: u32,
}

impl AttemptId {
    pub fn parse(text: &str) -> Option<Self> {
        let (delivery, number) = Ksuid::parse(text.strip_prefix(ATTEMPT)?)?.id_and_suffix()?;
        Some(Self { delivery: DeliveryId::from_bytes(delivery), number })
    }
}

impl std::fmt::Display for AttemptId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{ATTEMPT}{}", Ksuid::new(self.delivery.to_bytes(), self.number))
    }
}

/// A uid stands in a path where an id does, so it may not begin as one.
pub(crate) fn uid(given: Option<&str>, prefix: &str, field: &str) -> Result<Option<String>, Refusal> {
    match given.map(text::uid).transpose().on(field)? {
        Some(uid) if uid.starts_with(prefix) => {
            Err(Reason::Malformed { detail: format!("it cannot begin with {prefix}, as an id does") }.on(field))
        }
        uid => Ok(uid),
    }
}
