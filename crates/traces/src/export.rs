//! Where spans go. The SDK reads its standard variables by itself, and exports from a thread of its own. When the
//! collector is slow or down its queue fills up, and further spans are dropped.

use std::{env, fs, thread, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use carteiro_model::text;
use carteiro_store::RetryLog;
use opentelemetry::KeyValue;
use opentelemetry_otlp::{OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::{SdkTracerProvider, SpanData, SpanExporter},
};
use reqwest::{Certificate, blocking::Client};
use url::Url;

fn variable(name: &str) -> Option<String> {
    text::given(env::var(name).ok().as_deref()).map(str::to_owned)
}

/// The variable for traces alone wins over the one for every signal.
fn otlp_variable(ending: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{ending}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{ending}")))
}

pub(crate) fn provider(extra_roots: Option<&[u8]>) -> Result<Option<SdkTracerProvider>> {
    let is = |name, value: &str| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    let of_all =
        variable("OTEL_EXPORTER_OTLP_ENDPOINT").map(|base| format!("{}/v1/traces", base.trim_end_matches('/')));
    let endpoint = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or(of_all);
    let Some(endpoint) = endpoint.filter(|_| !is("OTEL_SDK_DISABLED", "true") && !is("OTEL_TRACES_EXPORTER", "none"))
    else {
        return Ok(None);
    };
    ensure!(
        otlp_variable("PROTOCOL").is_none_or(|protocol| protocol.eq_ignore_ascii_case("http/protobuf")),
        "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, which collectors take on port 4318"
    );
    ensure!(
        Url::parse(&endpoint).is_ok_and(|url| matches!(url.scheme(), "http" | "https")),
        "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL, such as http://collector:4318"
    );
    // This kind of client may not be made on one of the runtime's threads.
    let client = thread::scope(|scope| scope.spawn(|| client(extra_roots)).join());
    let client = client.map_err(|_| anyhow!("the client for the collector could not be made"))??;
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().with_http_client(client);
    let exporter =
        Logged { exporter: exporter.with_endpoint(endpoint).build()?, log: RetryLog::new("exporting traces") };
    Ok(Some(SdkTracerProvider::builder().with_resource(resource()).with_batch_exporter(exporter).build()))
}

fn client(extra_roots: Option<&[u8]>) -> Result<Client> {
    let of_collector = otlp_variable("CERTIFICATE").map(fs::read).transpose();
    let of_collector = of_collector.context("OTEL_EXPORTER_OTLP_CERTIFICATE must name a file of PEM certificates")?;
    let mut roots = Vec::new();
    for pem in extra_roots.into_iter().chain(of_collector.as_deref()) {
        roots.extend(Certificate::from_pem_bundle(pem)?);
    }
    let timeout = otlp_variable("TIMEOUT").and_then(|millis| millis.parse().ok()).map(Duration::from_millis);
    Ok(Client::builder()
        .tls_certs_merge(roots)
        .timeout(timeout.unwrap_or(OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT))
        .build()?)
}

/// Each later source wins over an earlier one.
fn resource() -> Resource {
    Resource::builder_empty()
        .with_service_name("carteiro")
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_detectors(&[Box::new(TelemetryResourceDetector), Box::new(EnvResourceDetector::new())])
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)))
        .build()
}

/// Says in our own log when exports fail, and when they work again.
struct Logged {
    exporter: opentelemetry_otlp::SpanExporter,
    log: RetryLog,
}

impl std::fmt::Debug for Logged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Logged")
    }
}

impl SpanExporter for Logged {
    async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
        let outcome = self.exporter.export(spans).await;
        self.log.note(outcome.as_ref());
        outcome
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}
