//! The owner of a process's background tasks.
//!
//! These tasks handle their own errors and try again, so one dies only by panicking. A process that went on without it
//! would look healthy and do part of its job. So the supervisor reports the death, and the server exits.

use std::{any::Any, panic::AssertUnwindSafe};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::{sync::watch, task::JoinHandle};

#[derive(Clone, Debug, thiserror::Error)]
#[error("the background task \"{task}\" died: {cause}")]
pub struct TaskDied {
    pub task: &'static str,
    pub cause: String,
}

#[derive(Clone, Default)]
pub struct Supervisor {
    first_death: watch::Sender<Option<TaskDied>>,
}

impl Supervisor {
    /// The handle is only for waiting on the task or aborting it. It is supervised whether or not the handle is kept.
    pub fn spawn(&self, name: &'static str, task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
        self.spawn_boxed(name, Box::pin(task))
    }

    fn spawn_boxed(&self, name: &'static str, task: BoxFuture<'static, ()>) -> JoinHandle<()> {
        let first_death = self.first_death.clone();
        tokio::spawn(async move {
            if let Err(panic) = AssertUnwindSafe(task).catch_unwind().await {
                let cause = panic_message(&*panic);
                tracing::error!(task = name, cause, "a background task died");
                first_death.send_modify(|first| _ = first.get_or_insert(TaskDied { task: name, cause }));
            }
        })
    }

    /// Waits until a task has died.
    pub async fn death(&self) -> TaskDied {
        let mut deaths = self.first_death.subscribe();
        loop {
            if let Some(death) = deaths.borrow_and_update().clone() {
                return death;
            }
            // It cannot fail, since `self` holds a sender.
            let _ = deaths.changed().await;
        }
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("it panicked").into()
}
