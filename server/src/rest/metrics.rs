use std::sync::Arc;

use axum::{Extension, extract::State};
use carteiro_store::Error;
use carteiro_webhooks::register_backlog;
use prometheus_client::{encoding::text::encode, metrics::gauge::ConstGauge, registry::Registry};

use carteiro_api::{ApiResult, Routes, Shared, answers::OpenMetrics, auth::MayMeasure, detached};

pub fn routes() -> Routes {
    Routes::about("Monitoring").get("/metrics", metrics, "getMetrics", "Read the metrics, for Prometheus")
}

/// It answers while MongoDB is down too, which is when it is needed most.
async fn metrics(State(services): State<Shared>, _: MayMeasure) -> ApiResult<OpenMetrics> {
    let shared = services.clone();
    let backlog = detached(async move {
        let mut registry = Registry::with_prefix("carteiro");
        register_backlog(&shared.store, &shared.accounts, &mut registry).await?;
        if let Some(links) = &shared.links {
            links.register_lag(&mut registry).await;
        }
        Ok::<_, Error>(registry)
    });
    let backlog = backlog.await.ok().and_then(Result::ok);
    let storage_up = ConstGauge::new(i64::from(backlog.is_some()));
    let mut registry = backlog.unwrap_or_else(|| Registry::with_prefix("carteiro"));
    registry.register("storage_up", "Whether the backlog could be read from MongoDB", storage_up);
    services.meters.register(&mut registry);
    services.links.iter().for_each(|links| links.register_meters(&mut registry));
    encoded(&registry)
}

pub async fn of_relay(
    Extension(metrics): Extension<Arc<carteiro_relay::Metrics>>,
    _: MayMeasure,
) -> ApiResult<OpenMetrics> {
    let mut registry = Registry::with_prefix("carteiro");
    metrics.register(&mut registry);
    encoded(&registry)
}

fn encoded(registry: &Registry) -> ApiResult<OpenMetrics> {
    let mut text = String::new();
    encode(&mut text, registry).map_err(Error::fault)?;
    Ok(OpenMetrics(text))
}
