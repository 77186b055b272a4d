//! Starts the engine's background tasks, owns them, and stops them.

use std::{sync::Arc, time::Duration};

use carteiro_accounts::Accounts;
use carteiro_net::Sender;
use carteiro_store::{
    Error, Partition, Pool, Result, Store, Supervisor, TaskDied,
    wakeups::{Origin, Wake},
};
use futures_util::future::{BoxFuture, join_all};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    Metrics, Timing, Webhooks,
    dispatch::Dispatcher,
    endpoints::audit,
    erasure, events,
    fanout::FanOut,
    leases::{Leases, Renewal},
    maintenance,
    notices::Notifier,
    operator_events,
    periodic::{FirstError, NamedTask, Periodic},
};

const SELDOM: Duration = Duration::from_secs(600);

/// The background half of the engine. Any number of them can share one database.
pub struct Worker {
    pub(crate) webhooks: Webhooks,
    pub(crate) accounts: Accounts,
    pub(crate) sender: Sender,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) timing: Timing,
}

/// What events pass through.
#[derive(Clone)]
struct Steps {
    store: Store,
    leases: Arc<Leases>,
    fan_out: Arc<FanOut>,
    dispatcher: Arc<Dispatcher>,
}

/// One run of a worker. Dropping it aborts its tasks.
struct Running {
    supervisor: Supervisor,
    steps: Steps,
    /// The loops that no event passes through.
    occasional: Vec<Arc<Periodic>>,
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
        let first_error = FirstError::default();
        let supervisor = store.supervisor().clone();
        let spawn = |(name, task): NamedTask| AbortOnDropHandle::new(supervisor.spawn(name, task));

        let leases = Leases::new(store.clone(), timing.lease_length(self.accounts.profiles()), &first_error, stop);
        let renewal = Renewal::new(leases.clone(), self.accounts.clone(), timing);
        let fan_out = Arc::new(FanOut::new(self, leases.clone(), &first_error));
        let (dispatcher, services) = Dispatcher::new(self, leases.clone(), &first_error);
        let steps = Steps { store: store.clone(), leases, fan_out, dispatcher };
        let (mut occasional, mut loops) = (Vec::new(), Vec::from(delivery_loops(&steps, renewal, stop)));
        for (name, pause, pass) in occasional_work(timing) {
            let periodic = Arc::new(Periodic::new(name, &first_error));
            let state = (periodic.clone(), store.clone(), self.accounts.clone());
            loops.push(task(name, state, stop, async move |(periodic, store, accounts), stop| {
                periodic.repeat(pause, &stop, || pass(&store, &accounts, &stop)).await;
            }));
            occasional.push(periodic);
        }
        let (loops, _services) = (loops.into_iter().map(spawn).collect(), services.into_iter().map(spawn).collect());
        Running { supervisor, steps, occasional, first_error, loops, _services }
    }
}

type Pass = for<'a> fn(&'a Store, &'a Accounts, &'a CancellationToken) -> BoxFuture<'a, Result<()>>;

/// The loops that no event passes through: the name of each, its pause, and one pass of its work.
#[inline]
fn occasional_work(timing: Timing) -> [(&'static str, Duration, Pass); 6] {
    let often = timing.sweep * 5;
    [
        ("finishing erasures", often, |store, accounts, stop| {
            Box::pin(erasure::resume_abandoned(store, accounts, stop))
        }),
        ("reporting on endpoints", often, |store, _, stop| {
            // In this order, since moving an endpoint's entries would otherwise report on it in a transaction of its own.
            Box::pin(async move {
                let reported = operator_events::report_all(store, stop).await;
                audit::move_to_log(store, None).await.and(reported)
            })
        }),
        ("applying changes of retention", often, |store, accounts, stop| {
            Box::pin(async move {
                maintenance::apply_retention_changes(store, accounts, accounts.retention_changes().await?, stop).await
            })
        }),
        ("removing old events", SELDOM, |store, accounts, stop| {
            Box::pin(async move {
                let changes = accounts.retention_changes_by_profile().await?;
                maintenance::apply_retention_changes(store, accounts, changes, stop).await?;
                maintenance::erase_expired_bodies(store, stop).await?;
                maintenance::remove_old_events(store, accounts, stop).await
            })
        }),
        ("upgrading older events", SELDOM, |store, _, stop| {
            Box::pin(async move { stop.run_until_cancelled(events::upgrade::catch_up(store)).await.unwrap_or(Ok(())) })
        }),
        ("mailing notices", often, |store, accounts, stop| Box::pin(Notifier { store, accounts }.run_once(stop))),
    ]
}

/// The loops that events pass through.
fn delivery_loops(steps: &Steps, renewal: Renewal, stop: &CancellationToken) -> [NamedTask; 6] {
    let Steps { fan_out, dispatcher, .. } = steps;
    [
        ("renewing the lease", Box::pin(renewal.run())),
        task("fan-out", fan_out.clone(), stop, async |fan_out, stop| fan_out.run(&stop).await),
        task("dispatch", dispatcher.clone(), stop, async |dispatcher, stop| dispatcher.run(&stop).await),
        task("sweeping", dispatcher.clone(), stop, async |dispatcher, stop| dispatcher.sweep_until(&stop).await),
        task("taking partitions over", steps.clone(), stop, async |steps, stop| {
            stop.run_until_cancelled(steps.sweep_what_is_gained()).await;
        }),
        task("reading wake-ups", steps.clone(), stop, async |steps, stop| {
            stop.run_until_cancelled(steps.listen()).await;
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

impl Steps {
    async fn sweep_what_is_gained(self) {
        loop {
            self.leases.gained.notified().await;
            self.fan_out.periodic.run_soon();
            self.dispatcher.sweep.run_soon();
        }
    }

    async fn listen(self) {
        // Redis may hold wake-ups from before this worker started. The first sweep finds the same work, and finds all of
        // it.
        self.leases.renewal.run_now().await;
        self.dispatcher.sweep.run_now().await;
        let (store, worker) = (self.store.clone(), self.leases.worker);
        store.wakeups().listen(worker, move |wake, origin| self.pass_on(wake, origin)).await;
    }

    /// Acts on the part of a wake-up that is in this worker's partitions, and passes the rest to their workers.
    fn pass_on(&self, wake: Wake, origin: Origin) {
        let (others, has_own): (Vec<_>, _) = match wake {
            Wake::Outbox { mut workspaces, floor } => {
                let others = self.leases.split_off_others(&mut workspaces, Partition::of_workspace).into_iter();
                let has_own = !workspaces.is_empty();
                self.fan_out.wake(workspaces, floor);
                (others.map(|(worker, theirs)| (worker, Wake::outbox(theirs, floor))).collect(), has_own)
            }
            Wake::Queue { mut endpoints, floor } => {
                let others = self.leases.split_off_others(&mut endpoints, |id| Partition::of_endpoint(*id)).into_iter();
                let has_own = !endpoints.is_empty();
                self.dispatcher.wake(endpoints, floor);
                (others.map(|(worker, theirs)| (worker, Wake::queue(theirs, floor))).collect(), has_own)
            }
        };
        match origin {
            Origin::Here => others.into_iter().for_each(|(worker, wake)| self.store.wakeups().pass_to(worker, wake)),
            // Its sender knows of other workers than this one does. Passing it on could send it round in circles.
            Origin::Assigned if !has_own || !others.is_empty() => self.leases.renewal.run_soon(),
            Origin::Assigned => {}
        }
    }
}

impl Running {
    async fn catch_up(&self) -> Result<()> {
        self.deliver_all().await?;
        for periodic in &self.occasional {
            periodic.run_now().await;
        }
        // Those may have made events for the operator.
        self.deliver_all().await
    }

    /// Asks each loop for a pass, in the order in which work flows through them, until a sweep finds nothing to do.
    async fn deliver_all(&self) -> Result<()> {
        let Steps { leases, fan_out, dispatcher, .. } = &self.steps;
        loop {
            leases.wait_for_its_share(&self.first_error).await?;
            fan_out.periodic.run_now().await;
            let served_before = dispatcher.idle().await;
            dispatcher.sweep.run_now().await;
            let served = dispatcher.idle().await;
            self.first_error.check()?;
            if served == served_before {
                return Ok(());
            }
        }
    }

    async fn finish(mut self) -> Result<(), TaskDied> {
        tokio::select! {
            biased;
            death = self.supervisor.death() => Err(death),
            _ = join_all(&mut self.loops) => Ok(()),
        }
    }
}
