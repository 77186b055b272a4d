//! A lease is two fields of the leased document: `holder` and `leaseUntil`. It starts and expires by MongoDB's clock.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::WorkerId;

fn has_expired() -> Document {
    doc! { "$lt": ["$leaseUntil", "$$NOW"] }
}

/// Matches the documents whose lease `worker` may take.
pub fn free_for(worker: WorkerId) -> Document {
    doc! { "$or": [{ "holder": null }, { "holder": worker }, { "$expr": has_expired() }] }
}

/// Matches the documents that some worker holds now.
pub(crate) fn is_held() -> Document {
    doc! { "holder": { "$ne": null }, "$expr": { "$not": has_expired() } }
}

/// The stage of an update pipeline that gives the lease to `worker`.
pub fn grant(worker: WorkerId, length: Duration) -> Document {
    let until = doc! { "$add": ["$$NOW", length.as_millis() as i64] };
    doc! { "$set": { "holder": worker, "leaseUntil": until } }
}
