use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::Result;

const REPEAT_AFTER: Duration = Duration::from_secs(30);

/// Logs the errors of a task that is retried, without flooding the log: the first error, one more every 30 seconds, and
/// a line when the task works again.
pub struct RetryLog {
    task: &'static str,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    logged_at: Option<Instant>,
    awaiting_recovery: bool,
}

impl RetryLog {
    pub fn new(task: &'static str) -> Self {
        Self { task, state: Mutex::default() }
    }

    /// Logs `outcome` if it is news, and returns its value if it succeeded.
    pub fn note<T>(&self, outcome: Result<T, impl Display>) -> Option<T> {
        self.log(outcome.as_ref().err().map(|error| error as &dyn Display));
        outcome.ok()
    }

    fn log(&self, error: Option<&dyn Display>) {
        let mut state = self.state.lock();
        match error {
            None if state.awaiting_recovery => {
                state.awaiting_recovery = false;
                tracing::info!(task = self.task, "recovered");
            }
            Some(error) if state.logged_at.is_none_or(|at| at.elapsed() >= REPEAT_AFTER) => {
                *state = State { logged_at: Some(Instant::now()), awaiting_recovery: true };
                tracing::warn!(task = self.task, %error, "failing, and will be retried");
            }
            _ => {}
        }
    }
}

/// Runs `pass` again and again, with a `pause` after each, until `stop`. A pass that has begun always finishes.
pub async fn repeat<Pass>(task: &'static str, pause: Duration, stop: &CancellationToken, pass: impl Fn() -> Pass)
where
    Pass: Future<Output = Result<()>>,
{
    let log = RetryLog::new(task);
    while !stop.is_cancelled() {
        log.note(pass().await);
        stop.run_until_cancelled(sleep(pause)).await;
    }
}
