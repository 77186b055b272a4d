use carteiro_webhooks::Timing;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::{Layer, layer::SubscriberExt, util::SubscriberInitExt};

use crate::harness::Engine;

/// Makes a task panic when it logs a warning, which is the only way to kill one from outside.
struct PanicAtAWarning;

impl<S: tracing::Subscriber> Layer<S> for PanicAtAWarning {
    fn on_event(&self, event: &tracing::Event<'_>, _: tracing_subscriber::layer::Context<'_, S>) {
        let metadata = event.metadata();
        assert!(*metadata.level() != tracing::Level::WARN || !metadata.target().starts_with("carteiro"), "killed");
    }
}

#[tokio::test]
async fn when_the_recorder_dies_the_worker_ends_and_the_supervisor_says_why() {
    let engine = Engine::start().await;
    let (receiver, endpoint) = engine.endpoint_answering([204]).await;
    engine.publish().await;
    engine.break_collection("deliveries").await;
    let killing = tracing_subscriber::registry().with(PanicAtAWarning).set_default();
    engine.worker(Timing::default()).run(CancellationToken::new()).await;
    drop(killing);
    let death = engine.store.supervisor().death().await;
    assert_eq!((death.task, death.cause.as_str()), ("recording outcomes", "killed"));
    assert_eq!((receiver.count(), engine.with_status(endpoint, "pending").await.len()), (1, 1));
}
