//! What the holder of a lease does besides sending: switching off, cancelling, purging and recovering.

use std::slice;

use bson::{Document, doc};
use carteiro_model::Timestamp;
use carteiro_outbox::OUTBOX;
use carteiro_store::{Error, Result, all};

use super::{FULL_HAND, Lane};
use crate::{
    deliveries::queue,
    dispatch::chores,
    notices::Notice,
    purge,
    recovery::{self, Step},
};

impl Lane {
    /// The notice that switching the endpoint off would give, if that is due.
    pub(super) fn doom(&self) -> Option<Notice> {
        let failing = self.vitals.failing()?;
        let reason = self.standing.doom(&failing, self.now())?;
        Some(Notice { id: self.dispatch.store.clock().new_id(), reason, failure: failing.latest })
    }

    /// Whether fan-out is behind, or has only just caught up. Switching off would drop what it has not reached.
    pub(super) async fn has_untried_events(&self) -> Result<bool> {
        let (store, endpoint) = (&self.dispatch.store, &self.standing.endpoint);
        let waiting = doc! { "workspaceId": &endpoint.workspace_id };
        if store.collection::<Document>(OUTBOX).find_one(waiting).projection(doc! { "_id": 1 }).await?.is_some() {
            return Ok(true);
        }
        Ok(queue(store).find_one(doc! { "endpointId": endpoint.id, "dueAt": { "$lte": self.now() } }).await?.is_some())
    }

    /// For a gate that opened with no sweep in between. The sweep leaves an endpoint that has a lane to that lane.
    pub(super) async fn end_hold(&mut self) -> Result<bool> {
        self.dispatch.account_for_holds(slice::from_ref(&self.standing), self.now()).await?;
        self.reread().await
    }

    pub(super) async fn switch_off(&mut self) -> Result<()> {
        // An attempt that is under way may yet succeed, and a gate may have closed.
        self.wind_down().await;
        self.reread().await?;
        let Some(notice) = self.doom() else { return Ok(()) };
        let was_on = chores::switch_off(&self.dispatch.store, &self.vitals, &notice).await?;
        if was_on {
            tracing::warn!(endpoint.id = %self.standing.endpoint.id, reason = %notice.reason, "endpoint switched off");
            self.dispatch.meters.switched_off();
        }
        self.unread_from = Some(Timestamp::EPOCH);
        self.reread().await?;
        if self.doom().is_some() { Err(Error::fault("an endpoint's lease was lost")) } else { Ok(()) }
    }

    pub(super) async fn purge_page(&mut self) -> Result<bool> {
        self.wind_down().await;
        self.dispatch.recorder.flush().await;
        self.unread_from = Some(Timestamp::EPOCH);
        purge::endpoint_page(&self.dispatch.store, self.standing.endpoint.id).await
    }

    pub(super) async fn cancel_page(&mut self) -> Result<bool> {
        self.ready.clear();
        self.unread_from = Some(Timestamp::EPOCH);
        self.hand.down_to(FULL_HAND - 1).await;
        let (in_hand, limit) = (self.hand.keys(), FULL_HAND / self.deliveries_a_row);
        let rows = chores::switched_off_rows(&self.dispatch.store, &self.standing.endpoint, &in_hand, limit).await?;
        if rows.is_empty() && in_hand.is_empty() {
            chores::finish_cancelling(&self.dispatch.store, &self.standing.endpoint).await?;
            return self.reread().await;
        }
        if rows.is_empty() {
            // An attempt that was already under way may still fail, and then its delivery is cancelled too.
            self.wind_down().await;
        }
        let rows = self.cut_page(rows, FULL_HAND);
        self.take(rows).await?;
        Ok(true)
    }

    pub(super) fn is_recovering(&self) -> bool {
        self.dispatch.recovering.lock().contains(&self.standing.endpoint.id)
    }

    pub(super) async fn recover_page(&mut self) -> Result<()> {
        if !self.is_recovering() {
            return Ok(());
        }
        let started = self.now();
        match recovery::advance(&self.dispatch.store, &self.standing.endpoint).await? {
            Step::Advanced => self.read_again_from(Some(started)),
            Step::CloseFirst(overdue) => {
                self.wind_down().await;
                self.take(all(queue(&self.dispatch.store).find(overdue)).await?).await?;
                self.hand.down_to(0).await;
            }
            Step::NoneRunning => _ = self.dispatch.recovering.lock().remove(&self.standing.endpoint.id),
        }
        Ok(())
    }
}
