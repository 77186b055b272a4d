//! How many requests an endpoint gets at once, and how often.

use std::time::Duration;

use tokio::time::Instant;

const FIRST_SLOTS: usize = 2;
/// Timers fire a little late. Making up for this much keeps a high rate limit from falling short.
const TIMER_SLACK: Duration = Duration::from_millis(2);

/// A *slot* is room for one request. Each success adds one, and each failure halves them.
pub(super) struct Throttle {
    slots: usize,
    /// When the rate limit allows the next attempt.
    next_start: Instant,
    last_start: Option<Instant>,
    probes: u64,
}

impl Throttle {
    pub fn new(now: Instant) -> Self {
        Self { slots: FIRST_SLOTS, next_start: now, last_start: None, probes: 0 }
    }

    pub fn slots(&self, max_concurrency: u32) -> usize {
        self.slots.min(max_concurrency as usize)
    }

    /// For when the process has no room for more than `slots`.
    pub fn shrink_to(&mut self, slots: usize) {
        self.slots = self.slots.min(slots).max(1);
    }

    pub fn ended(&mut self, succeeded: bool, max_concurrency: u32) {
        let slots = self.slots(max_concurrency);
        self.slots = if succeeded { slots + 1 } else { (slots / 2).max(1) };
    }

    /// `probe_interval` is given while the endpoint is being probed.
    pub fn next_start(&self, probe_interval: Option<Duration>) -> Instant {
        let next_probe = self.last_start.zip(probe_interval).map(|(last, interval)| last + interval);
        next_probe.map_or(self.next_start, |next_probe| next_probe.max(self.next_start))
    }

    /// How many probes have been started.
    pub fn probes(&self) -> u64 {
        self.probes
    }

    /// `rate_limit` is in attempts a second, which are spread evenly.
    pub fn started(&mut self, now: Instant, rate_limit: Option<u32>, is_probe: bool) {
        self.last_start = Some(now);
        self.probes += u64::from(is_probe);
        if let Some(rate) = rate_limit {
            self.next_start = self.next_start.max(now - TIMER_SLACK) + Duration::from_secs(1) / rate.max(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_grow_with_success_up_to_the_limit_and_shrink_with_failure() {
        let mut throttle = Throttle::new(Instant::now());
        let mut slots = vec![throttle.slots(5)];
        for succeeded in [true, true, true, true, false, false, false, true] {
            throttle.ended(succeeded, 5);
            slots.push(throttle.slots(5));
        }
        assert_eq!(slots, [2, 3, 4, 5, 5, 2, 1, 1, 2]);
    }

    #[test]
    fn a_rate_limit_spreads_attempts_and_saves_up_no_burst() {
        let start = Instant::now();
        let mut throttle = Throttle::new(start);
        (0..50).for_each(|_| throttle.started(throttle.next_start(None), Some(10), false));
        assert_eq!(throttle.next_start(None), start + Duration::from_secs(5));

        let much_later = start + Duration::from_secs(60);
        throttle.started(much_later, Some(10), false);
        assert_eq!(throttle.next_start(None), much_later + Duration::from_millis(100) - TIMER_SLACK);
    }
}
