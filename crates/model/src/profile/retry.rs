//! When a failed delivery is tried again.

use std::time::Duration;

use super::{Profile, file::as_written};

/// The most that jitter takes off a wait. It never adds, so a schedule ends no later than its contract says.
const JITTER: f64 = 0.1;

impl Profile {
    /// The `retry_window` of a profile that sets none.
    pub const RETRY_WINDOW: Duration = Duration::from_hours(24);
    pub(super) const LONGEST_RETRY_WINDOW: Duration = Duration::from_hours(7 * 24);

    /// The wait that follows a delivery's latest failure, or `None` when it is exhausted. `elapsed` counts from its
    /// first attempt, `asked` is the receiver's `Retry-After`, and `chance` is a random number from 0 to 1.
    pub fn next_wait(&self, failures: usize, elapsed: Duration, asked: Duration, chance: f64) -> Option<Duration> {
        let listed = self.retry_waits.get(failures.saturating_sub(1));
        let wait = listed.or(self.retry_waits.last().filter(|_| self.repeat_last_wait))?;
        let granted = asked.min(*self.retry_waits.iter().max()?);
        Some(wait.mul_f64(1.0 - JITTER * chance).max(granted)).filter(|wait| elapsed + *wait <= self.retry_window)
    }

    /// How long after its first attempt a delivery that keeps failing gets its last, by the schedule.
    pub fn retried_for(&self) -> Duration {
        let (mut failures, mut elapsed) = (1, Duration::ZERO);
        while let Some(wait) = self.next_wait(failures, elapsed, Duration::ZERO, 0.0) {
            (failures, elapsed) = (failures + 1, elapsed + wait);
        }
        elapsed
    }

    /// What to tell the operator at start-up, if some of the listed waits would end after the retry window has.
    pub fn warning_about_waits(&self) -> Option<String> {
        let ends = self.retry_waits.iter().scan(Duration::ZERO, |end, wait| {
            *end += *wait;
            Some(*end)
        });
        let late: Vec<_> = ends.filter(|end| *end > self.retry_window).collect();
        // The attempts themselves take time too.
        let needed = *late.last()? + self.longest_timeout() * self.retry_waits.len() as u32;
        let needed = Duration::from_hours(needed.as_secs() / 3600 + 1);
        let fix = match needed <= Self::LONGEST_RETRY_WINDOW {
            true => format!("set retry_window = \"{}\", or shorten the waits", as_written(needed)),
            false => "shorten the waits".into(),
        };
        let (name, count, window) = (&self.name, late.len(), as_written(self.retry_window));
        Some(format!(
            "profile {name} cannot fit the last {count} of its retry_waits in its retry_window of {window}; {fix}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::{super::Profiles, *};

    /// When each attempt starts, in seconds after the first.
    fn schedule(profile: &str, chance: f64) -> Vec<f64> {
        let profiles = Profiles::built_in();
        let mut starts = vec![Duration::ZERO];
        while let Some(wait) =
            profiles.get(profile).unwrap().next_wait(starts.len(), starts[starts.len() - 1], Duration::ZERO, chance)
        {
            starts.push(starts[starts.len() - 1] + wait);
        }
        starts.iter().map(Duration::as_secs_f64).collect()
    }

    #[test]
    fn shortn_doubles_from_a_second_up_to_an_hour_within_a_day() {
        let starts = schedule("shortn", 0.0);
        assert_eq!(starts[..5], [0.0, 1.0, 3.0, 7.0, 15.0]);
        assert_eq!((starts.len(), starts[34]), (35, 83_295.0));
    }

    #[test]
    fn userkit_stops_after_its_twelve_waits() {
        let starts = schedule("userkit", 0.0);
        assert_eq!((starts.len(), starts[1], starts[12]), (13, 30.0, 73_890.0));
        assert_eq!(Profiles::built_in().get("userkit").unwrap().retried_for().as_secs(), 73_890);
    }

    #[test]
    fn standard_retries_for_nearly_three_days() {
        let starts = schedule("standard", 0.0);
        assert_eq!((starts.len(), starts[1], starts[10]), (11, 5.0, 257_765.0));
        assert!(Profiles::built_in().iter().all(|profile| profile.warning_about_waits().is_none()));
    }

    #[test]
    fn jitter_takes_off_at_most_a_tenth() {
        assert_eq!(schedule("userkit", 1.0)[1], 27.0);
    }
}
