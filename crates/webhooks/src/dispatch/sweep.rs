//! Finds the work that no wake-up announced: retries that have come due, and whatever a crash or Redis lost.

use std::{collections::HashMap, time::Duration};

use bson::doc;
use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::{Result, Trouble, all};
use mongodb::options::{UpdateOneModel, WriteModel};
use serde::Deserialize;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Dispatch, chores, standing::Standing};
use crate::{
    deliveries::{due_order, queue},
    endpoints::{records, with_chore},
};

/// How often the gates of endpoints with nothing due yet are looked at.
const THOROUGH_EVERY: Duration = Duration::from_secs(60);
const PAGE: usize = 1_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Earliest {
    #[serde(rename = "_id")]
    endpoint: EndpointId,
    #[serde(default)]
    due_at: Timestamp,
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
        let mut earliest = self.earliest().await?;
        let now = self.store.clock().now();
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
                let has_work = standing.endpoint.chore.is_some() || (standing.workspace.is_open && due_at <= now);
                if has_work && standing.holder().is_none_or(|holder| holder == self.worker) {
                    self.board.lock().want(standing.endpoint.id, due_at);
                    self.board_changed.notify_one();
                }
            }
        }
        // A page of fan-out can commit just after its endpoint was purged.
        for endpoint in earliest.into_keys() {
            if records(&self.store).count_documents(doc! { "_id": endpoint }).await? == 0 {
                chores::purge_page(&self.store, endpoint).await?;
            }
        }
        Ok(())
    }

    /// When each endpoint's first delivery is due, at the cost of one index seek apiece. A chore is due at once.
    async fn earliest(&self) -> Result<HashMap<EndpointId, Timestamp>> {
        let firsts = [
            doc! { "$sort": due_order() },
            doc! { "$group": { "_id": "$endpointId", "dueAt": { "$first": "$dueAt" } } },
        ];
        let queued = all(queue(&self.store).aggregate(firsts).with_type::<Earliest>().batch_size(10_000)).await?;
        let endpoints = records(&self.store).clone_with_type::<Earliest>();
        let with_chores = all(endpoints.find(with_chore()).projection(doc! { "_id": 1 })).await?;
        Ok(queued.into_iter().chain(with_chores).map(|first| (first.endpoint, first.due_at)).collect())
    }

    /// Stops an endpoint's open time when its gate has closed, and starts it again when the gate has opened.
    async fn account_for_holds(&self, standings: &[Standing], now: Timestamp) -> Result<()> {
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
