//! Finds the work that no wake-up announced: retries that have come due, and whatever a crash or Redis lost.

use std::{collections::HashSet, time::Duration};

use bson::{Document, doc};
use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::{Result, Trouble, all};
use mongodb::options::{UpdateOneModel, WriteModel};
use serde::Deserialize;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Dispatch, standing::Standing};
use crate::{
    deliveries::earliest_due,
    endpoints::{is_failing, records, with_chore},
    purge, recovery,
};

/// How often endpoints with nothing due are looked at, for their gates and their failure records.
const THOROUGH_EVERY: Duration = Duration::from_secs(60);
const PAGE: usize = 1_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Named {
    endpoint_id: EndpointId,
}

impl Dispatch {
    pub async fn sweep_until(&self, stop: &CancellationToken) {
        let trouble = Trouble::new("sweeping the queue");
        let mut thorough_at = Instant::now();
        while !stop.is_cancelled() {
            let started = Instant::now();
            let is_thorough = started >= thorough_at;
            if trouble.note(self.sweep(is_thorough).await).is_some() && is_thorough {
                thorough_at = started + THOROUGH_EVERY;
            }
            stop.run_until_cancelled(sleep_until(self.timing.next_sweep(started))).await;
        }
    }

    pub(super) async fn sweep(&self, is_thorough: bool) -> Result<()> {
        let mut earliest = earliest_due(&self.store).await?;
        let now = self.store.clock().now();
        if is_thorough {
            for endpoint in self.endpoints_that(is_failing()).await? {
                earliest.entry(endpoint).or_insert(now + THOROUGH_EVERY);
            }
        }
        for endpoint in self.endpoints_that(with_chore()).await?.into_iter().chain(self.find_recoveries().await?) {
            earliest.insert(endpoint, Timestamp::EPOCH);
        }
        {
            let board = self.board.lock();
            earliest.retain(
                |endpoint, due_at| if *due_at <= now { !board.signal(*endpoint, *due_at) } else { is_thorough },
            );
        }
        let endpoints: Vec<_> = earliest.keys().copied().collect();
        for page in endpoints.chunks(PAGE) {
            let standings = self.standings.of_all(page).await?;
            self.account_for_holds(&standings, now).await?;
            for standing in standings {
                let Some(due_at) = earliest.remove(&standing.endpoint.id) else { continue };
                let Standing { endpoint, workspace, .. } = &standing;
                let is_doomed = endpoint.failing.as_ref().is_some_and(|failing| standing.doom(failing, now).is_some());
                let has_work = endpoint.chore.is_some() || is_doomed || (workspace.is_open && due_at <= now);
                if has_work && standing.holder().is_none_or(|holder| holder == self.worker) {
                    self.board.lock().want(endpoint.id, due_at.min(now));
                    self.board_changed.notify_one();
                }
            }
        }
        // A page of fan-out can commit just after its endpoint was purged.
        for endpoint in earliest.into_keys() {
            if records(&self.store).count_documents(doc! { "_id": endpoint }).await? == 0 {
                purge::endpoint_page(&self.store, endpoint).await?;
            }
        }
        Ok(())
    }

    async fn endpoints_that(&self, filter: Document) -> Result<Vec<EndpointId>> {
        let endpoints = records(&self.store).clone_with_type::<Named>();
        let found = all(endpoints.find(filter).projection(doc! { "endpointId": "$_id" })).await?;
        Ok(found.into_iter().map(|named| named.endpoint_id).collect())
    }

    async fn find_recoveries(&self) -> Result<HashSet<EndpointId>> {
        let running = all(recovery::rows(&self.store).clone_with_type::<Named>().find(recovery::is_running())).await?;
        let endpoints: HashSet<_> = running.into_iter().map(|named| named.endpoint_id).collect();
        self.recovering.lock().clone_from(&endpoints);
        Ok(endpoints)
    }

    /// Stops an endpoint's open time when its gate has closed, and starts it again when the gate has opened.
    pub(super) async fn account_for_holds(&self, standings: &[Standing], now: Timestamp) -> Result<()> {
        let namespace = records(&self.store).namespace();
        let change = |Standing { endpoint, workspace, .. }: &Standing| {
            let update = match (endpoint.held_since, workspace.is_open) {
                (None, false) => doc! { "$set": { "heldSince": now } },
                (Some(since), true) => {
                    doc! { "$set": { "heldSince": null }, "$inc": { "heldMs": now.since(since).as_millis() as i64 } }
                }
                _ => return None,
            };
            let unchanged = doc! { "_id": endpoint.id, "heldSince": endpoint.held_since };
            Some(UpdateOneModel::builder().namespace(namespace.clone()).filter(unchanged).update(update).build().into())
        };
        let changes: Vec<WriteModel> = standings.iter().filter_map(change).collect();
        if !changes.is_empty() {
            self.store.client().bulk_write(changes).await?;
        }
        Ok(())
    }
}
