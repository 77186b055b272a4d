//! What visits tell Prometheus.

use carteiro_model::Timestamp;
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::ConstGauge},
    registry::Registry,
};

use super::{STREAM, entry::Entry};
use crate::Links;

pub(crate) struct Meters(Family<[(&'static str, &'static str); 1], Counter>);

impl Meters {
    pub fn new() -> Self {
        let meters = Self(Family::default());
        // A series that first appears at 1 shows no increase, and so would raise no alert.
        ["queued", "bot", "dropped", "recorded", "rejected", "malformed"]
            .into_iter()
            .for_each(|outcome| meters.count(outcome, 0));
        meters
    }

    pub(super) fn count(&self, outcome: &'static str, visits: usize) {
        self.0.get_or_create(&[("outcome", outcome)]).inc_by(visits as u64);
    }
}

impl Links {
    pub fn register_meters(&self, registry: &mut Registry) {
        registry.register("visits", "Clicks and scans, by what this process did with them", self.meters.0.clone());
    }

    /// Acknowledged entries are deleted, so the stream's length is its lag. It is left out while Redis is down.
    pub async fn register_lag(&self, registry: &mut Registry) {
        let stream = self.store.redis_key(STREAM);
        let Some(length) = self.ask::<i64>(redis::cmd("XLEN").arg(&stream)).await else { return };
        let oldest = self.ask::<Vec<Entry>>(redis::cmd("XRANGE").arg((&stream, "-", "+", "COUNT", 1))).await;
        let millis = oldest.and_then(|oldest| oldest.first()?.id.split('-').next()?.parse().ok());
        let age =
            millis.map_or(0, |millis| self.store.clock().now().since(Timestamp::from_millis(millis)).as_secs() as i64);
        registry.register("visit_stream_lag", "Visits that no worker has acknowledged yet", ConstGauge::new(length));
        registry.register("visit_stream_age_seconds", "How long the oldest of them has waited", ConstGauge::new(age));
    }
}
