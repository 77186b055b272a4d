use std::{sync::Arc, time::Duration};

use carteiro_accounts::Accounts;
use carteiro_model::{EventId, WorkerId};
use carteiro_net::Sender;
use carteiro_store::{Result, Store, repeat, wakeups::Wake};
use tokio_util::sync::CancellationToken;

use crate::{
    Meters, Timing, Webhooks, dispatch::Dispatch, events, fanout::FanOut, handoff::Handoff, notices::Notifier,
};

const REMOVE_BODIES_EVERY: Duration = Duration::from_secs(600);

/// The background half of the engine. Any number of them can share one database.
pub struct Worker {
    id: WorkerId,
    store: Store,
    handoff: Arc<Handoff>,
    fan_out: Arc<FanOut>,
    dispatch: Arc<Dispatch>,
    notifier: Notifier,
    timing: Timing,
}

impl Worker {
    pub fn new(webhooks: &Webhooks, accounts: Accounts, sender: Sender, meters: Arc<Meters>, timing: Timing) -> Self {
        let Webhooks { store, handoff, .. } = webhooks.clone();
        let id = store.clock().new_id();
        let fan_out = Arc::new(FanOut::new(store.clone(), accounts.clone(), handoff.clone(), id, timing));
        let dispatch =
            Dispatch::new(store.clone(), accounts.clone(), sender, handoff.bodies.clone(), meters, id, timing);
        Self { id, notifier: Notifier { store: store.clone(), accounts }, store, handoff, fan_out, dispatch, timing }
    }

    /// Works until `stop`. It then starts nothing new, lets its attempts finish, stores their outcomes and returns.
    pub async fn run(self, stop: CancellationToken) {
        self.handoff.lead_to(&self.dispatch);
        let (fan_out, dispatch) = (self.fan_out.clone(), self.dispatch.clone());
        let listen = self.store.wakeups().listen(self.id, move |wake, origin| match wake {
            Wake::Outbox { workspaces, floor } => fan_out.wake(workspaces, floor),
            Wake::Queue { endpoints, floor } => dispatch.wake(endpoints, floor, origin),
        });
        tokio::join!(
            stop.run_until_cancelled(listen),
            self.fan_out.run(&stop),
            self.dispatch.run(&stop),
            self.dispatch.sweep_until(&stop),
            repeat("removing old events", REMOVE_BODIES_EVERY, &stop, || self.remove_old_bodies(&stop)),
            repeat("mailing notices", self.timing.sweep * 5, &stop, || self.notifier.run_once(&stop)),
        );
    }

    /// Does everything that is due by the clock, and returns. It is for a [`Timing`] with no `linger`.
    pub async fn drain(&self) -> Result<()> {
        self.fan_out.drain().await?;
        while self.dispatch.drain_once().await? {}
        let never = CancellationToken::new();
        self.remove_old_bodies(&never).await?;
        self.notifier.run_once(&never).await
    }

    async fn remove_old_bodies(&self, stop: &CancellationToken) -> Result<()> {
        let mut next = Some(EventId::MIN);
        while let Some(after) = next.filter(|_| !stop.is_cancelled()) {
            next = events::remove_unreferenced(&self.store, after).await?;
        }
        Ok(())
    }
}
