use std::collections::BTreeMap;

use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{KeyValue, any_value::Value},
    trace::v1::status::StatusCode,
};
use prost::Message;

use crate::{Receiver, eventually};

/// An OTLP receiver over HTTPS. The [`Receiver`] under it can be made to fail or to hang.
pub struct Collector(pub Receiver);

/// Its ids are in hex, and a root's `parent` is empty.
#[derive(Clone, Debug)]
pub struct Span {
    pub name: String,
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub is_error: bool,
    /// Its own, and its resource's.
    pub attributes: BTreeMap<String, String>,
}

fn shown(KeyValue { key, value, .. }: &KeyValue) -> (String, String) {
    let value = match value.as_ref().and_then(|value| value.value.as_ref()) {
        Some(Value::StringValue(text)) => text.clone(),
        Some(Value::IntValue(number)) => number.to_string(),
        other => format!("{other:?}"),
    };
    (key.clone(), value)
}

impl Collector {
    pub async fn start() -> Self {
        Self(Receiver::start().await)
    }

    pub fn endpoint(&self) -> String {
        format!("https://127.0.0.1:{}", self.0.port)
    }

    pub fn spans(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for request in self.0.received() {
            assert_eq!(
                (request.path.as_str(), request.header("content-type")),
                ("/v1/traces", "application/x-protobuf")
            );
            for source in ExportTraceServiceRequest::decode(request.body).unwrap().resource_spans {
                let resource = source.resource.unwrap().attributes;
                spans.extend(source.scope_spans.into_iter().flat_map(|scope| scope.spans).map(|span| Span {
                    trace: hex::encode(&span.trace_id),
                    id: hex::encode(&span.span_id),
                    parent: hex::encode(&span.parent_span_id),
                    is_error: span.status.is_some_and(|status| status.code() == StatusCode::Error),
                    attributes: span.attributes.iter().chain(&resource).map(shown).collect(),
                    name: span.name,
                }));
            }
        }
        spans
    }

    pub async fn wait_for(&self, count: usize) -> Vec<Span> {
        eventually(&format!("{count} spans"), async || self.spans().len() >= count).await;
        self.spans()
    }
}
