use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use carteiro_model::Timestamp;
use parking_lot::Mutex;
use uuid::{ContextV7, Uuid};

/// The source of the current time, and of ids, which begin with it.
#[derive(Clone)]
pub struct Clock(Arc<State>);

struct State {
    stopped_at: Option<Mutex<Timestamp>>,
    /// Keeps the ids of one millisecond in order.
    counter: Mutex<ContextV7>,
}

impl Clock {
    pub fn system() -> Self {
        Self::new(None)
    }

    /// A clock that stands still until it is advanced. It starts at the real time, so that MongoDB, which expires rows
    /// by its own clock, never removes one early.
    pub fn manual() -> Self {
        Self::new(Some(Mutex::new(system_time())))
    }

    fn new(stopped_at: Option<Mutex<Timestamp>>) -> Self {
        Self(Arc::new(State { stopped_at, counter: Mutex::new(ContextV7::new()) }))
    }

    pub fn now(&self) -> Timestamp {
        self.0.stopped_at.as_ref().map_or_else(system_time, |time| *time.lock())
    }

    /// # Panics
    /// On the system's clock.
    pub fn advance(&self, by: Duration) {
        let mut time = self.0.stopped_at.as_ref().expect("only a manual clock can be moved").lock();
        *time = *time + by;
    }

    pub fn new_id<Id: From<Uuid>>(&self) -> Id {
        let now = self.now().since(Timestamp::EPOCH);
        let time = uuid::Timestamp::from_unix(&*self.0.counter.lock(), now.as_secs(), now.subsec_nanos());
        Uuid::new_v7(time).into()
    }
}

fn system_time() -> Timestamp {
    Timestamp::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
