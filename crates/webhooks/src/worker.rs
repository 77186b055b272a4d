//! Starts the engine's background tasks, owns them, and stops them.

use std::{sync::Arc, time::Duration};

use carteiro_accounts::Accounts;
use carteiro_model::WorkerId;
use carteiro_net::Sender;
use carteiro_store::{Error, Pool, Result, Supervisor, TaskDied, wakeups::Wake};
use futures_util::future::join_all;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    Metrics, Timing, Webhooks,
    dispatch::Dispatcher,
    fanout::FanOut,
    maintenance,
    notices::Notifier,
    periodic::{FirstError, NamedTask, Periodic},
};

const REMOVE_OLD_EVENTS_EVERY: Duration = Duration::from_secs(600);

/// The background half of the engine. Any number of them can share one database.
pub struct Worker {
    pub(crate) webhooks: Webhooks,
    pub(crate) accounts: Accounts,
    pub(crate) sender: Sender,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) timing: Timing,
}

/// One run of a worker. Dropping it aborts its tasks.
struct Running {
    supervisor: Supervisor,
    fan_out: Arc<FanOut>,
    dispatcher: Arc<Dispatcher>,
    retention: Arc<Periodic>,
    notices: Arc<Periodic>,
    first_error: FirstError,
    /// These end by themselves after a stop.
    loops: Vec<AbortOnDropHandle<()>>,
    /// These answer the loops' requests, and are needed until the last loop has ended.
    _services: Vec<AbortOnDropHandle<()>>,
}

impl Worker {
    pub fn new(webhooks: &Webhooks, accounts: Accounts, sender: Sender, metrics: Arc<Metrics>, timing: Timing) -> Self {
        let webhooks = Webhooks { store: webhooks.store.through(Pool::Sending), ..webhooks.clone() };
        Self { webhooks, accounts: accounts.through(Pool::Sending), sender, metrics, timing }
    }

    /// Works until `stop`. It then starts nothing new, lets its attempts finish, stores their outcomes and returns.
    ///
    /// If a background task dies, it returns at once, and the store's [`Supervisor`] says why.
    pub async fn run(self, stop: CancellationToken) {
        let _ = self.start(&stop).finish().await;
    }

    /// Runs as [`Worker::run`] does, but stops once it has done all that is due by the clock, or at its first error.
    /// It is for a [`Timing`] with no `linger`.
    pub async fn drain(&self) -> Result<()> {
        let stop = CancellationToken::new();
        let running = self.start(&stop);
        let caught_up = tokio::select! {
            outcome = running.catch_up() => outcome,
            death = running.supervisor.death() => Err(Error::fault(death)),
        };
        stop.cancel();
        running.finish().await.map_err(Error::fault)?;
        caught_up
    }

    /// Inlining has the occasional tasks compiled in the caller's crate, which is much quicker than optimising them here.
    #[inline]
    fn start(&self, stop: &CancellationToken) -> Running {
        let (store, timing) = (self.webhooks.store.clone(), self.timing);
        let (id, first_error): (WorkerId, _) = (store.clock().new_id(), FirstError::default());
        let supervisor = store.supervisor().clone();
        let spawn = |(name, task): NamedTask| AbortOnDropHandle::new(supervisor.spawn(name, task));

        let fan_out = Arc::new(FanOut::new(self, id, &first_error));
        let (dispatcher, services) = Dispatcher::new(self, id, &first_error);
        let retention = Arc::new(Periodic::new("removing old events", &first_error));
        let notices = Arc::new(Periodic::new("mailing notices", &first_error));
        let notifier = Notifier { store: store.clone(), accounts: self.accounts.clone() };

        let occasional = [
            task("removing old events", retention.clone(), stop, async move |retention, stop| {
                let remove = || maintenance::remove_old_events(&store, &stop);
                retention.repeat(REMOVE_OLD_EVENTS_EVERY, &stop, remove).await;
            }),
            task("mailing notices", notices.clone(), stop, async move |notices, stop| {
                notices.repeat(timing.sweep * 5, &stop, || notifier.run_once(&stop)).await;
            }),
        ];
        let loops = delivery_loops(&fan_out, &dispatcher, stop).into_iter().chain(occasional).map(spawn).collect();
        let _services = services.into_iter().map(spawn).collect();
        Running { supervisor, fan_out, dispatcher, retention, notices, first_error, loops, _services }
    }
}

/// The loops that events pass through.
fn delivery_loops(fan_out: &Arc<FanOut>, dispatcher: &Arc<Dispatcher>, stop: &CancellationToken) -> [NamedTask; 4] {
    [
        task("fan-out", fan_out.clone(), stop, async |fan_out, stop| fan_out.run(&stop).await),
        task("dispatch", dispatcher.clone(), stop, async |dispatcher, stop| dispatcher.run(&stop).await),
        task("sweeping", dispatcher.clone(), stop, async |dispatcher, stop| dispatcher.sweep_until(&stop).await),
        task("reading wake-ups", (fan_out.clone(), dispatcher.clone()), stop, async |(fan_out, dispatcher), stop| {
            stop.run_until_cancelled(listen(fan_out, dispatcher)).await;
        }),
    ]
}

fn task<State, Task: Future<Output = ()> + Send + 'static>(
    name: &'static str,
    state: State,
    stop: &CancellationToken,
    run: impl FnOnce(State, CancellationToken) -> Task,
) -> NamedTask {
    (name, Box::pin(run(state, stop.clone())))
}

async fn listen(fan_out: Arc<FanOut>, dispatcher: Arc<Dispatcher>) {
    // Redis may hold wake-ups from before this worker started. The first sweep finds the same work, and finds all of
    // it.
    dispatcher.sweep.run_now().await;
    let (store, worker) = (dispatcher.store.clone(), dispatcher.worker);
    let pass_on = move |wake, origin| match wake {
        Wake::Outbox { workspaces, floor: lower_bound } => fan_out.wake(workspaces, lower_bound),
        Wake::Queue { endpoints, floor: due_from } => dispatcher.wake(endpoints, due_from, origin),
    };
    store.wakeups().listen(worker, pass_on).await;
}

impl Running {
    /// Asks each loop for a pass, in the order in which work flows through them, until a sweep finds nothing to do.
    async fn catch_up(&self) -> Result<()> {
        loop {
            self.fan_out.periodic.run_now().await;
            let served_before = self.dispatcher.idle().await;
            self.dispatcher.sweep.run_now().await;
            let served = self.dispatcher.idle().await;
            self.first_error.check()?;
            if served == served_before {
                break;
            }
        }
        self.retention.run_now().await;
        self.notices.run_now().await;
        self.first_error.check()
    }

    async fn finish(mut self) -> Result<(), TaskDied> {
        tokio::select! {
            biased;
            death = self.supervisor.death() => Err(death),
            _ = join_all(&mut self.loops) => Ok(()),
        }
    }
}
