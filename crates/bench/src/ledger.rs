//! What was sent, against what arrived.

use std::{collections::HashSet, time::Duration};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

/// With no arrival for this long, whatever is missing counts as lost. It is longer than any lease.
const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Default)]
pub struct Ledger(Mutex<Tally>);

#[derive(Default)]
pub struct Tally {
    /// By the event's number.
    sent_at: Vec<Option<Instant>>,
    /// A bit for each endpoint that has had the event.
    reached: Vec<u16>,
    clicks: HashSet<String>,
    pub delivered: usize,
    pub duplicates: usize,
    pub latencies: Vec<Duration>,
    pub last_arrival: Option<Instant>,
}

impl Tally {
    fn count(&mut self, is_new: bool) {
        *(if is_new { &mut self.delivered } else { &mut self.duplicates }) += 1;
        self.last_arrival = Some(Instant::now());
    }
}

impl Ledger {
    pub fn start(&self, events: usize) {
        *self.0.lock() = Tally { sent_at: vec![None; events], reached: vec![0; events], ..Tally::default() };
    }

    pub fn sent(&self, event: usize, at: Instant) {
        self.0.lock().sent_at[event] = Some(at);
    }

    pub fn arrived(&self, event: usize, endpoint: u8) {
        let mut tally = self.0.lock();
        // One from before the start has had its delivery already.
        let Some(sent_at) = tally.sent_at.get(event).copied().flatten() else { return tally.count(false) };
        let is_new = tally.reached[event] & (1 << endpoint) == 0;
        tally.reached[event] |= 1 << endpoint;
        tally.latencies.push(sent_at.elapsed());
        tally.count(is_new);
    }

    pub fn click_arrived(&self, id: &str) {
        let mut tally = self.0.lock();
        let is_new = tally.clicks.insert(id.into());
        tally.count(is_new);
    }

    pub async fn wait_for(&self, deliveries: usize) {
        let started = Instant::now();
        let is_worth_waiting = |tally: &Tally| {
            tally.delivered < deliveries && tally.last_arrival.unwrap_or(started).max(started).elapsed() < PATIENCE
        };
        while is_worth_waiting(&self.0.lock()) {
            sleep(Duration::from_millis(10)).await;
        }
    }

    pub fn delivered(&self) -> usize {
        self.0.lock().delivered
    }

    pub fn duplicates(&self) -> usize {
        self.0.lock().duplicates
    }

    pub fn close(&self) -> Tally {
        std::mem::take(&mut self.0.lock())
    }
}
