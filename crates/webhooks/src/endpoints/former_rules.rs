//! Keeps what an endpoint's routing rules were before each change. Fan-out can reach an event long after it was
//! acknowledged, and [`route`](carteiro_outbox::routing::route) must know whether the endpoint was owed it then.

use bson::{Document, doc};
use carteiro_outbox::routing::FORMER_RULES_KEPT;
use carteiro_store::{Migration, Result, Store};

use super::records;

/// In an update pipeline: a stamp that no earlier write is above, and that every later write is.
pub(super) const NOW: &str = "$$CLUSTER_TIME";

pub(super) const FIELDS: [&str; 4] = ["enabled", "events", "channels", "filter"];

/// What to add to the `$set` stage that changes one of [`FIELDS`]. That stage still reads their old values.
pub(crate) fn remember() -> Document {
    let mut ending = doc! { "until": NOW };
    ending.extend(FIELDS.map(|field| (field.into(), format!("${field}").into())));
    let all = doc! { "$concatArrays": [{ "$ifNull": ["$formerRules", []] }, [ending]] };
    doc! { "formerRules": { "$slice": [all, -(FORMER_RULES_KEPT as i32)] } }
}

pub(super) const MIGRATION: Migration = Migration {
    number: 1,
    description: "giving endpoints their former rules",
    run: |store| Box::pin(assume_they_were_on(store)),
};

/// Format 1 did not store when an endpoint was switched off. An event that is still in the outbox may be from before
/// that, so each such endpoint is taken to have been on until it was last enabled, or else until now.
async fn assume_they_were_on(store: Store) -> Result<()> {
    let was_switched_off = doc! { "epoch": { "$gt": 0 }, "formerRules": { "$exists": false } };
    let on = doc! { "until": { "$cond": ["$enabled", "$stamp", NOW] }, "enabled": true, "events": "$events" };
    records(&store).update_many(was_switched_off, vec![doc! { "$set": { "formerRules": [on] } }]).await?;
    Ok(())
}
