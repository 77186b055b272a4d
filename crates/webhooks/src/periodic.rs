//! What the worker's background loops have in common. Each one makes a *pass* over its work and then waits for a timer.
//! It can also be asked to make a pass now, which is how [`Worker::drain`](crate::Worker::drain) knows that it is done.

use std::{mem, sync::Arc, time::Duration};

use carteiro_store::{Error, Result, RetryLog};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, oneshot},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

/// A background task, and the name under which its death would be logged.
pub(crate) type NamedTask = (&'static str, BoxFuture<'static, ()>);

/// The first error that any of one worker's loops has had.
#[derive(Clone, Default)]
pub(crate) struct FirstError(Arc<Mutex<Option<Error>>>);

impl FirstError {
    pub fn check(&self) -> Result<()> {
        self.0.lock().clone().map_or(Ok(()), Err)
    }

    pub fn log_for(&self, task: &'static str) -> ErrorLog {
        ErrorLog { log: RetryLog::new(task), first: self.clone() }
    }
}

/// Where a loop reports how each try went.
pub(crate) struct ErrorLog {
    log: RetryLog,
    first: FirstError,
}

impl ErrorLog {
    pub fn note<T>(&self, outcome: Result<T>) -> Option<T> {
        if let Err(error) = &outcome {
            self.first.0.lock().get_or_insert_with(|| error.clone());
        }
        self.log.note(outcome)
    }
}

pub(crate) struct Periodic {
    pub errors: ErrorLog,
    requests: Mutex<Vec<oneshot::Sender<()>>>,
    woken: Notify,
}

/// Dropping it tells those who asked for the pass that it has ended.
pub(crate) struct Pass(Vec<oneshot::Sender<()>>);

impl Pass {
    pub fn was_requested(&self) -> bool {
        !self.0.is_empty()
    }
}

impl Periodic {
    pub fn new(task: &'static str, first_error: &FirstError) -> Self {
        Self { errors: first_error.log_for(task), requests: Mutex::default(), woken: Notify::new() }
    }

    /// Asks for a pass that begins after this call, and waits until it has ended.
    pub async fn run_now(&self) {
        let _ = self.request().await;
    }

    /// The same, without waiting.
    pub fn run_soon(&self) {
        drop(self.request());
    }

    fn request(&self) -> oneshot::Receiver<()> {
        let (request, ended) = oneshot::channel();
        self.requests.lock().push(request);
        self.wake();
        ended
    }

    pub fn wake(&self) {
        self.woken.notify_one();
    }

    pub fn begin_pass(&self) -> Pass {
        Pass(mem::take(&mut self.requests.lock()))
    }

    pub async fn wait(&self, until: Instant, stop: &CancellationToken) {
        tokio::select! {
            () = stop.cancelled() => {}
            () = self.woken.notified() => {}
            () = sleep_until(until) => {}
        }
    }

    /// The whole loop, for a task that needs nothing more. A pass that has begun always finishes.
    pub async fn repeat<Work>(&self, pause: Duration, stop: &CancellationToken, work: impl Fn() -> Work)
    where
        Work: Future<Output = Result<()>>,
    {
        while !stop.is_cancelled() {
            let pass = self.begin_pass();
            self.errors.note(work().await);
            drop(pass);
            self.wait(Instant::now() + pause, stop).await;
        }
    }
}
