//! Leases, which start and expire by MongoDB's clock, so that workers need not agree on the time.

use std::{collections::HashSet, time::Duration};

use bson::{Document, doc};
use carteiro_model::{EndpointId, WorkerId};
use carteiro_store::Result;

use super::{Dispatch, standing::Standing};
use crate::endpoints::records;

/// Matches documents whose lease `worker` may take.
pub(crate) fn free_for(worker: WorkerId) -> Document {
    doc! { "$or": [{ "holder": null }, { "holder": worker }, { "$expr": { "$lt": ["$leaseUntil", "$$NOW"] } }] }
}

/// The pipeline stage that gives it the lease.
pub(crate) fn grant(worker: WorkerId, length: Duration) -> Document {
    doc! { "$set": { "holder": worker, "leaseUntil": { "$add": ["$$NOW", length.as_millis() as i64] } } }
}

/// Takes the leases that are free, and reads who holds each one now.
pub(super) async fn claim(dispatch: &Dispatch, endpoints: Vec<EndpointId>) -> Result<Vec<Standing>> {
    if endpoints.is_empty() {
        return Ok(Vec::new());
    }
    let mut free = free_for(dispatch.worker);
    free.insert("_id", doc! { "$in": &endpoints });
    records(&dispatch.store).update_many(free, vec![grant(dispatch.worker, dispatch.timing.lease)]).await?;
    let standings = dispatch.standings.of_all(&endpoints).await?;
    // No lane will run for an endpoint whose workspace is out of reach.
    let found: HashSet<_> = standings.iter().map(|standing| standing.endpoint.id).collect();
    release(dispatch, endpoints.into_iter().filter(|endpoint| !found.contains(endpoint)).collect()).await?;
    Ok(standings)
}

pub(super) async fn renew(dispatch: &Dispatch, endpoints: Vec<EndpointId>) -> Result<()> {
    update_held(dispatch, endpoints, grant(dispatch.worker, dispatch.timing.lease)).await
}

pub(super) async fn release(dispatch: &Dispatch, endpoints: Vec<EndpointId>) -> Result<()> {
    update_held(dispatch, endpoints, doc! { "$set": { "holder": null } }).await
}

async fn update_held(dispatch: &Dispatch, endpoints: Vec<EndpointId>, stage: Document) -> Result<()> {
    if !endpoints.is_empty() {
        let held = doc! { "_id": { "$in": endpoints }, "holder": dispatch.worker };
        records(&dispatch.store).update_many(held, vec![stage]).await?;
    }
    Ok(())
}
