//! The two kinds of span, and all that they hold: ids, names of types and closed sets of codes. Of an endpoint's URL
//! they have only the host and port, since its path can be a secret too.

use std::collections::HashMap;

use carteiro_model::{Attempt, DeliveryId, EndpointId, Reason, WorkspaceId};
use opentelemetry::{
    Context, KeyValue,
    propagation::TextMapPropagator,
    trace::{Span as _, SpanKind, Status, TraceContextExt, Tracer},
};
use opentelemetry_sdk::{propagation::TraceContextPropagator, trace::Span};

use crate::TRACES;

const TRACEPARENT: &str = "traceparent";
const EVENT_ID: &str = "carteiro.event.id";

/// A span that ends as an error unless it is told how the work went. It is boxed, so that a future which may hold one
/// is no larger for it.
struct Open {
    span: Box<Span>,
    error: Option<&'static str>,
}

impl Open {
    /// `None` while traces are off. With no `parent`, or one that cannot be read, it begins a trace.
    fn start(
        (name, kind): (&'static str, SpanKind),
        parent: Option<&str>,
        workspace: &WorkspaceId,
        event_type: &str,
    ) -> Option<Self> {
        let (_, tracer) = TRACES.get()?;
        let carrier = HashMap::<_, _>::from_iter(parent.map(|parent| (TRACEPARENT.to_owned(), parent.to_owned())));
        let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
        let attributes = [
            KeyValue::new("carteiro.workspace.id", workspace.to_string()),
            KeyValue::new("carteiro.event.type", event_type.to_owned()),
        ];
        let span = tracer.span_builder(name).with_kind(kind).with_attributes(attributes);
        Some(Self { span: span.start_with_context(tracer, &parent).into(), error: Some("unavailable") })
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if let Some(code) = self.error {
            self.span.set_attribute(KeyValue::new("error.type", code));
            self.span.set_status(Status::error(code));
        }
    }
}

/// From when an event is taken in until it has been stored.
pub struct PublishSpan(Open);

impl PublishSpan {
    pub fn start(parent: Option<&str>, workspace: &WorkspaceId, event_type: &str) -> Option<Self> {
        Open::start(("publish", SpanKind::Producer), parent, workspace, event_type).map(Self)
    }

    /// What to store with the event. It says too whether the trace is sampled.
    pub fn traceparent(&self) -> Option<String> {
        let (mut carrier, context) = (HashMap::new(), self.0.span.span_context().clone());
        TraceContextPropagator::new().inject_context(&Context::new().with_remote_span_context(context), &mut carrier);
        carrier.remove(TRACEPARENT)
    }

    /// `outcome` is the event's id, or why it was not stored.
    pub fn end(mut self, outcome: Result<&str, &Reason>) {
        self.0.span.set_attributes(outcome.ok().map(|id| KeyValue::new(EVENT_ID, id.to_owned())));
        self.0.error = outcome.err().map(|reason| reason.status_and_code().1);
    }
}

pub struct AttemptFacts<'a> {
    pub workspace: &'a WorkspaceId,
    pub endpoint: EndpointId,
    /// The host and the port.
    pub server: (&'a str, u16),
    pub event_id: String,
    pub event_type: &'a str,
    pub delivery: DeliveryId,
    /// Counted from 1.
    pub number: usize,
}

/// One request to an endpoint.
pub struct AttemptSpan(Open);

impl AttemptSpan {
    /// `facts` is called only while traces are on.
    pub fn start<'a>(parent: Option<&str>, facts: impl FnOnce() -> AttemptFacts<'a>) -> Option<Self> {
        let AttemptFacts { workspace, endpoint, server: (host, port), event_id, event_type, delivery, number } =
            TRACES.get().map(|_| facts())?;
        let mut open = Open::start(("attempt", SpanKind::Client), parent, workspace, event_type)?;
        open.span.set_attributes([
            KeyValue::new(EVENT_ID, event_id),
            KeyValue::new("carteiro.endpoint.id", endpoint.to_string()),
            KeyValue::new("carteiro.delivery.id", delivery.to_string()),
            KeyValue::new("carteiro.attempt.number", number as i64),
            KeyValue::new("http.request.method", "POST"),
            KeyValue::new("server.address", host.to_owned()),
            KeyValue::new("server.port", i64::from(port)),
        ]);
        Some(Self(open))
    }

    pub fn end(mut self, Attempt { http_status, error_code, error_detail, .. }: &Attempt) {
        let status = http_status.map(|status| KeyValue::new("http.response.status_code", i64::from(status)));
        let detail = error_detail.map(|detail| KeyValue::new("carteiro.error.detail", detail.as_str()));
        self.0.span.set_attributes(status.into_iter().chain(detail));
        self.0.error = error_code.map(|code| code.as_str());
    }
}
