//! The time that every process goes by.
//!
//! One process writes when a delivery is due, and another decides whether that time has come. If each used its own
//! machine's clock, a publisher that is ten seconds ahead would delay its events by ten seconds. So each process
//! compares its clock with MongoDB's every few seconds, and corrects for the difference.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::{Duration, SystemTime},
};

use bson::doc;
use carteiro_model::Timestamp;
use mongodb::Database;
use parking_lot::Mutex;
use uuid::{ContextV7, Uuid};

use crate::{Error, Result};

/// A smaller correction is not worth a warning.
const NOTABLE_CORRECTION_MS: i64 = 1_000;

/// The source of the current time, and of ids, which begin with it.
#[derive(Clone)]
pub struct Clock(Arc<State>);

struct State {
    source: Source,
    /// Keeps the ids of one millisecond in order.
    counter: Mutex<ContextV7>,
}

enum Source {
    System { correction_ms: AtomicI64 },
    Manual(Mutex<Timestamp>),
}

impl Clock {
    pub fn system() -> Self {
        Self::system_off_by(0)
    }

    /// The clock of a machine that is `millis` ahead of this one, or behind it if that is negative.
    pub fn system_off_by(millis: i64) -> Self {
        Self::new(Source::System { correction_ms: millis.into() })
    }

    /// A clock that stands still until it is advanced. It starts at the real time, so that MongoDB, which expires rows
    /// by its own clock, never removes one early.
    pub fn manual() -> Self {
        Self::manual_at(system_time())
    }

    pub fn manual_at(time: Timestamp) -> Self {
        Self::new(Source::Manual(Mutex::new(time)))
    }

    fn new(source: Source) -> Self {
        Self(Arc::new(State { source, counter: Mutex::new(ContextV7::new()) }))
    }

    pub fn now(&self) -> Timestamp {
        match &self.0.source {
            Source::System { correction_ms } => {
                Timestamp::from_millis(system_time().millis() + correction_ms.load(Ordering::Relaxed))
            }
            Source::Manual(time) => *time.lock(),
        }
    }

    /// This machine's own time, for signatures. Receivers refuse one that is five minutes off, so a wrong clock on
    /// MongoDB's machine must not reach them.
    pub fn uncorrected_now(&self) -> Timestamp {
        match &self.0.source {
            Source::System { .. } => system_time(),
            Source::Manual(time) => *time.lock(),
        }
    }

    /// # Panics
    /// On the system's clock.
    pub fn advance(&self, by: Duration) {
        let Source::Manual(time) = &self.0.source else { panic!("only a manual clock can be moved") };
        let mut time = time.lock();
        *time = *time + by;
    }

    pub fn new_id<Id: From<Uuid>>(&self) -> Id {
        self.new_uuid().into()
    }

    fn new_uuid(&self) -> Uuid {
        let now = self.now().since(Timestamp::EPOCH);
        Uuid::new_v7(uuid::Timestamp::from_unix(&*self.0.counter.lock(), now.as_secs(), now.subsec_nanos()))
    }

    /// Corrects this clock to agree with MongoDB's. A manual clock is left alone.
    pub(crate) async fn align_with(&self, database: &Database) -> Result<()> {
        let Source::System { correction_ms } = &self.0.source else { return Ok(()) };
        let asked_at = self.now();
        let hello = database.run_command(doc! { "hello": 1 }).await?;
        let database_time = hello.get_datetime("localTime").map_err(Error::fault)?.timestamp_millis();
        let change = smallest_correction(asked_at.millis(), database_time, self.now().millis());
        let total = correction_ms.fetch_add(change, Ordering::Relaxed) + change;
        if change.abs() >= NOTABLE_CORRECTION_MS {
            tracing::warn!(ahead_ms = -total, "this machine's clock differs from MongoDB's, which is used instead");
        }
        Ok(())
    }
}

/// MongoDB read its clock at some moment between our question and its answer. Any time in that range agrees with ours,
/// so a slow answer changes nothing.
fn smallest_correction(asked_at: i64, database_time: i64, answered_at: i64) -> i64 {
    database_time - database_time.min(answered_at).max(asked_at)
}

fn system_time() -> Timestamp {
    Timestamp::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_is_corrected_only_as_far_as_it_is_known_to_be_wrong() {
        let corrections = [900, 1_000, 1_400, 1_500, 1_530].map(|theirs| smallest_correction(1_000, theirs, 1_500));
        assert_eq!(corrections, [-100, 0, 0, 0, 30]);
    }
}
