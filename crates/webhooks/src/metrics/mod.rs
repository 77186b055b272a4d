//! What the engine tells Prometheus: this process's outcomes, and the backlog that all processes share.

mod backlog;
mod waiting;

use std::time::Duration;

use carteiro_model::{Attempt, DeliveryStatus, ErrorCode, Timestamp};
use prometheus_client::{
    metrics::{counter::Counter, family::Family, histogram::Histogram},
    registry::{Registry, Unit},
};

pub use backlog::register_backlog;
pub use waiting::WaitReason;
pub(crate) use waiting::Waiting;

type Label = [(&'static str, &'static str); 1];

const SECONDS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0, 3_600.0, 86_400.0];
const SUCCEEDED: &str = DeliveryStatus::Succeeded.as_str();

pub struct Metrics {
    attempts: Family<Label, Counter>,
    deliveries: Family<Label, Counter>,
    attempt_duration: Histogram,
    latency: Histogram,
    switched_off: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let metrics = Self {
            attempts: Family::default(),
            deliveries: Family::default(),
            attempt_duration: Histogram::new(SECONDS.into_iter().filter(|bound| *bound <= 10.0)),
            latency: Histogram::new(SECONDS),
            switched_off: Counter::default(),
        };
        // A series that first appears at 1 shows no increase, and so would raise no alert.
        for outcome in ErrorCode::OF_ATTEMPTS.iter().map(|code| code.as_str()).chain([SUCCEEDED]) {
            metrics.attempts.get_or_create_owned(&[("outcome", outcome)]);
        }
        for status in DeliveryStatus::ALL.iter().filter(|status| **status != DeliveryStatus::Pending) {
            metrics.deliveries.get_or_create_owned(&[("status", status.as_str())]);
        }
        metrics
    }
}

impl Metrics {
    pub fn register(&self, registry: &mut Registry) {
        registry.register("attempts", "Requests made, by outcome", self.attempts.clone());
        registry.register("deliveries", "Deliveries that finished, by status", self.deliveries.clone());
        registry.register("endpoints_switched_off", "Endpoints switched off for failing", self.switched_off.clone());
        for (name, help, histogram) in [
            ("attempt_duration", "From the start of a request to its status line or failure", &self.attempt_duration),
            ("delivery_latency", "From publishing, or asking for a redelivery, to acceptance", &self.latency),
        ] {
            registry.register_with_unit(name, help, Unit::Seconds, histogram.clone());
        }
    }

    pub(crate) fn attempted(&self, attempt: &Attempt) {
        self.attempts.get_or_create(&[("outcome", attempt.error_code.map_or(SUCCEEDED, ErrorCode::as_str))]).inc();
        self.attempt_duration.observe(duration(attempt).as_secs_f64());
    }

    pub(crate) fn succeeded(&self, attempt: &Attempt, created_at: Timestamp) {
        self.attempted(attempt);
        self.finished(DeliveryStatus::Succeeded);
        self.latency.observe((attempt.at + duration(attempt)).since(created_at).as_secs_f64());
    }

    pub(crate) fn finished(&self, status: DeliveryStatus) {
        self.deliveries.get_or_create(&[("status", status.as_str())]).inc();
    }

    pub(crate) fn switched_off(&self) {
        self.switched_off.inc();
    }
}

fn duration(attempt: &Attempt) -> Duration {
    Duration::from_millis(attempt.duration_ms.into())
}
