use std::sync::atomic::AtomicU64;

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

#[derive(Default)]
pub struct Metrics {
    up: Gauge,
    age_seconds: Gauge<f64, AtomicU64>,
    rows: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Metrics {
    pub fn register(&self, registry: &mut Registry) {
        // A series that first appears at 1 shows no increase, and so would raise no alert.
        self.took(0, 0);
        registry.register("relay_up", "Whether the relay's last pass succeeded", self.up.clone());
        registry.register("relay_age_seconds", "How long the oldest row had waited then", self.age_seconds.clone());
        registry.register("relay_rows", "Rows that were published, or marked as bad", self.rows.clone());
    }

    pub(crate) fn passed(&self, has_succeeded: bool) {
        self.up.set(has_succeeded.into());
    }

    pub(crate) fn oldest_has_waited(&self, seconds: f64) {
        self.age_seconds.set(seconds);
    }

    pub(crate) fn took(&self, published: usize, refused: usize) {
        for (outcome, count) in [("published", published), ("refused", refused)] {
            self.rows.get_or_create(&[("outcome", outcome)]).inc_by(count as u64);
        }
    }
}
