//! What a worker has seen of an endpoint, on its way to becoming the operator's events.

use bson::{Document, doc};
use carteiro_model::{DeliveryId, ErrorCode, Failure, NoticeId};
use carteiro_store::{Result, Store, to_bson};
use serde::{Deserialize, Serialize};

/// It keeps the endpoint's document small if no worker can report for long. The oldest are then dropped.
const MOST_KEPT: i32 = 1_000;

pub(crate) fn by_observation() -> Document {
    doc! { "observations.id": 1 }
}

pub(crate) fn has_observations() -> Document {
    doc! { "observations.id": { "$exists": true } }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Observation {
    /// Both have the endpoint's epoch, since pausing it or switching it off ends a spell.
    Failing {
        epoch: i32,
        failure: Failure,
    },
    Recovered {
        epoch: i32,
    },
    Exhausted(Exhausted),
}

/// Deliveries that failed for good, of which it names the last.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Exhausted {
    pub count: u32,
    pub delivery_id: DeliveryId,
    /// As its profile shows it.
    pub event_id: String,
    pub event_type: String,
    pub error_code: Option<ErrorCode>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredObservation {
    /// It also says when the observation was made.
    pub id: NoticeId,
    pub what: Observation,
}

impl Observation {
    /// What to add to an update of the endpoint.
    pub fn push(store: &Store, observations: impl IntoIterator<Item = Self>) -> Result<Document> {
        let stored =
            observations.into_iter().map(|what| to_bson(&StoredObservation { id: store.clock().new_id(), what }));
        let stored = stored.collect::<Result<Vec<_>>>()?;
        Ok(doc! { "$push": { "observations": { "$each": stored, "$slice": -MOST_KEPT } } })
    }
}
