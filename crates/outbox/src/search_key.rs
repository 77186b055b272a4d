//! The ids that an application knows an event by, in the form in which they are stored and indexed.

use std::collections::HashMap;

use bson::Bson;
use carteiro_model::{EventId, limits, text};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

/// A digest of one such id. It is short whatever the id's length, and it still finds an event that has been erased.
///
/// Each kind of id has digests of its own, so that erasing a subject spares an event whose idempotency key is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SearchKey(#[serde(with = "serde_bytes")] pub(crate) [u8; 16]);

impl SearchKey {
    pub fn subject(subject: &str) -> Self {
        Self::new("subject", subject)
    }

    pub fn idempotency(key: &str) -> Self {
        Self::new("idempotency", key)
    }

    pub fn uid(uid: &str) -> Self {
        Self::new("uid", uid)
    }

    /// For the `id` of an entry of a batch, in any spelling if it is an event's id.
    pub fn entry(id: &str) -> Self {
        EventId::parse_shown(id).map_or_else(|_| Self::new("entry", id), |id| Self::new("entry", &id.to_string()))
    }

    /// For an id whose kind is not known.
    pub fn of_each_kind(id: &str) -> [Self; 4] {
        [Self::subject(id), Self::idempotency(id), Self::entry(id), Self::uid(id)]
    }

    fn new(kind: &str, id: &str) -> Self {
        let digest = Sha256::new().chain_update(kind).chain_update(":").chain_update(id).finalize();
        Self(std::array::from_fn(|at| digest[at]))
    }
}

impl From<SearchKey> for Bson {
    fn from(key: SearchKey) -> Self {
        carteiro_store::binary(key.0)
    }
}

/// What an event is about: its aggregate's id, or else the `id` of its `data` if that is one line of text.
pub fn subject_of(aggregate_id: Option<&str>, data: &str) -> Option<String> {
    let id = match aggregate_id {
        Some(id) => id.to_owned(),
        None => {
            let members: HashMap<String, &RawValue> = serde_json::from_str(data).ok()?;
            serde_json::from_str(members.get("id")?.get()).ok()?
        }
    };
    text::required(Some(&id), limits::SUBJECT_LENGTH).ok().map(str::to_owned)
}
