//! One page of a recovery. It first makes the endpoint's pending deliveries due, and then redelivers its events.
//!
//! It uses no transaction. A page that is repeated after a crash finds its own redeliveries, and so adds no more.

use std::time::Duration;

use bson::doc;
use carteiro_accounts::Workspace;
use carteiro_model::{DeliveryId, EventId, RecoveryId, RecoveryStatus, Timestamp, Trigger};
use carteiro_store::{Result, Store, all, to_bson};
use mongodb::options::{ReplaceOneModel, WriteModel};

use super::recovery_row::{is_running, is_withdrawing, rows};
use crate::{
    deliveries::Ending,
    endpoints::EndpointRecord,
    events,
    leases::{Lease, LeaseError},
    queue::{self, DeliveryWrites, Hastened, Overdue, Written, lookup},
};

const WITHDRAWN_AT_ONCE: i64 = 2_000;
/// Half of the shortest retention. An event that is younger is in no danger of being removed.
const MARKED_FROM_AGE: Duration = Duration::from_hours(12);

pub(crate) enum Step {
    /// It may have queued these redeliveries, and made pending deliveries due.
    Advanced(Written),
    /// These will get no further attempt. They must reach the log first, so that they can be redelivered.
    CloseFirst(Overdue),
    /// It has cancelled deliveries of a cancelled recovery.
    Withdrew,
    NoneRunning,
}

/// Takes the endpoint's oldest running recovery one page further.
pub(crate) async fn advance(
    store: &Store,
    lease: &Lease,
    endpoint: &EndpointRecord,
    workspace: &Workspace,
    service_time: Timestamp,
) -> Result<Step, LeaseError> {
    // Only the holder of the lease can know that no page is still adding to a cancelled recovery's deliveries.
    let mut withdrawing = is_withdrawing();
    withdrawing.insert("endpointId", endpoint.id);
    if let Some(cancelled) = rows(store).find_one(withdrawing).await? {
        if !withdraw_page(store, cancelled.id, workspace).await? {
            rows(store).update_one(doc! { "_id": cancelled.id }, doc! { "$unset": { "withdrawing": "" } }).await?;
        }
        return Ok(Step::Withdrew);
    }

    let mut running = is_running();
    running.extend(doc! { "endpointId": endpoint.id, "waitsFor": null });
    let Some(mut recovery) = rows(store).find_one(running).sort(doc! { "_id": 1 }).await? else {
        return Ok(Step::NoneRunning);
    };
    let unchanged =
        doc! { "_id": recovery.id, "status": recovery.status, "next": recovery.next, "nextEvent": recovery.next_event };
    let mut writes = DeliveryWrites::new(store);
    if recovery.epoch > endpoint.epoch || (recovery.epoch == endpoint.epoch && !endpoint.enabled) {
        // A recovery starts only on an endpoint that is on, so `endpoint` was read before it was asked for.
        return Ok(Step::Advanced(Written::default()));
    } else if recovery.epoch < endpoint.epoch {
        recovery.end(RecoveryStatus::Cancelled, store.clock().now());
    } else if recovery.total.is_none() {
        let (range, wanted) = ((recovery.next, recovery.end_of_range()), recovery.wanted(endpoint, &workspace.profile));
        match queue::hasten_page(store, lease, range, wanted, service_time - workspace.profile.retry_window).await? {
            Hastened::Blocked(overdue) => return Ok(Step::CloseFirst(overdue)),
            Hastened::Page { count, next } => {
                // After the last page of pending deliveries, it goes back to `since` for the events.
                recovery.hastened += count;
                recovery.next = next.unwrap_or(DeliveryId::first_at(recovery.since));
                if next.is_none() {
                    recovery.total = Some(recovery.count_rows(store, endpoint).await?);
                }
            }
        }
    } else {
        let candidates = recovery.next_candidates(store, endpoint).await?;
        keep_old_events(store, &candidates).await?;
        for event in recovery.sendable(store, endpoint, &workspace.profile, candidates).await? {
            writes.add_request(&event, endpoint, &workspace.profile, Trigger::Recovery, Some(recovery.id));
            recovery.redelivered += 1;
        }
    }
    let progress = ReplaceOneModel::builder().namespace(rows(store).namespace()).filter(unchanged);
    let progress: WriteModel = progress.replacement(to_bson(&recovery)?).build().into();
    Ok(Step::Advanced(writes.write_under(lease, vec![progress.into()]).await?))
}

/// Marks them before they are read, so that they are not removed before their redeliveries have been written.
async fn keep_old_events(store: &Store, ids: &[EventId]) -> Result<()> {
    let now = store.clock().now();
    let old = doc! { "_id": { "$in": ids, "$lt": EventId::first_at(now - MARKED_FROM_AGE) } };
    events::rows(store).update_many(old, events::mark_requested(now)).await?;
    Ok(())
}

/// Cancels some of the recovery's deliveries that are still queued. Returns whether there were any.
pub(super) async fn withdraw_page(store: &Store, recovery: RecoveryId, workspace: &Workspace) -> Result<bool> {
    let mut queued = lookup::of_recovery(store, recovery, WITHDRAWN_AT_ONCE).await?;
    let Some(endpoint) = queued.first().map(|delivery| delivery.key.endpoint) else { return Ok(false) };
    // A later recovery has passed over the events that this one had queued. Those that it wants become its own.
    let later =
        doc! { "endpointId": endpoint, "_id": { "$gt": recovery }, "status": { "$ne": RecoveryStatus::Cancelled } };
    for later in all(rows(store).find(later)).await? {
        let wanted = later.relies_on(store, &queued).await?;
        queue::pass_to_recovery(store, &wanted, later.id).await?;
        queued.retain(|delivery| !wanted.contains(&delivery.key));
    }
    queue::cancel(store, queued, Ending::WITHDRAWN, workspace).await.map(|()| true)
}
