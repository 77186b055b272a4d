//! OpenTelemetry traces. Publishing an event is a span, and each attempt at one of its deliveries is a child of that.
//!
//! The event is stored with its span's `traceparent`, which is how an attempt finds its parent days later, in another
//! process. Until [`start`] has turned traces on, no span is made and nothing is stored.

mod export;
mod spans;

use std::{sync::OnceLock, time::Duration};

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
pub use spans::{AttemptFacts, AttemptSpan, PublishSpan};

/// How long a process that is ending waits for the collector.
const LAST_EXPORT: Duration = Duration::from_secs(2);

static TRACES: OnceLock<(SdkTracerProvider, SdkTracer)> = OnceLock::new();

/// Turns traces on if the environment asks for them. A mistake there is only logged: these variables are often set for
/// a whole cluster, and must not keep webhooks from being sent. `extra_roots` are PEM certificates to trust.
pub fn start(extra_roots: Option<&[u8]>) {
    match export::provider(extra_roots) {
        Ok(Some(provider)) => _ = TRACES.set((provider.clone(), provider.tracer("carteiro"))),
        Ok(None) => {}
        Err(error) => tracing::warn!("traces are off: {error:#}"),
    }
}

pub fn is_on() -> bool {
    TRACES.get().is_some()
}

/// Sends the spans that are still waiting. It blocks.
pub fn stop() {
    if let Some((provider, _)) = TRACES.get() {
        // A failure has been logged by the exporter.
        let _ = provider.shutdown_with_timeout(LAST_EXPORT);
    }
}
