use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::Result;

const REPEAT_AFTER: Duration = Duration::from_secs(30);

/// Logs a task that keeps failing without flooding: its first failure, a reminder now and then, and its recovery.
pub struct Trouble {
    task: &'static str,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    logged_at: Option<Instant>,
    awaiting_recovery: bool,
}

impl Trouble {
    pub fn new(task: &'static str) -> Self {
        Self { task, state: Mutex::default() }
    }

    pub fn note<T>(&self, outcome: Result<T, impl Display>) -> Option<T> {
        let mut state = self.state.lock();
        match &outcome {
            Ok(_) if state.awaiting_recovery => {
                state.awaiting_recovery = false;
                tracing::info!(task = self.task, "recovered");
            }
            Err(error) if state.logged_at.is_none_or(|at| at.elapsed() >= REPEAT_AFTER) => {
                *state = State { logged_at: Some(Instant::now()), awaiting_recovery: true };
                tracing::warn!(task = self.task, %error, "failing, and will be retried");
            }
            _ => {}
        }
        outcome.ok()
    }
}

/// Runs a background task's pass again and again. Stopping never cuts one short.
pub async fn repeat<Pass>(task: &'static str, pause: Duration, stop: &CancellationToken, pass: impl Fn() -> Pass)
where
    Pass: Future<Output = Result<()>>,
{
    let trouble = Trouble::new(task);
    while !stop.is_cancelled() {
        trouble.note(pass().await);
        stop.run_until_cancelled(sleep(pause)).await;
    }
}
