//! Creating a workspace along with its endpoints.

use carteiro_testkit::Receiver;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{TestApp, sorted};

fn with_endpoints(endpoints: Value) -> Value {
    json!({ "profile": "userkit", "endpoints": endpoints })
}

#[tokio::test]
async fn its_creation_is_heard_once_however_often_it_is_asked_for() {
    let (app, live, test) = (TestApp::start().await, Receiver::start().await, Receiver::start().await);
    let fields = with_endpoints(json!([{ "url": live.url() }, { "url": test.url(), "environment": "test" }]));
    let replies = join_all((0..4).map(|_| app.operator.put_workspace("shop", fields.clone()))).await;
    let shown = replies.iter().map(|reply| (reply.status, reply.text.matches("whsec_").count()));
    assert_eq!(sorted(shown), [(200, 0), (200, 0), (200, 0), (201, 2)]);
    app.deliver_due().await;
    assert_eq!((live.count(), test.count(), app.count("endpoints").await), (1, 0, 2));

    let more = with_endpoints(json!([{ "url": "https://hooks.test/more" }]));
    app.operator.put_workspace("shop", more).await.refused_on(409, "conflict", "endpoints");
}

#[tokio::test]
async fn an_idempotency_key_gets_the_secrets_of_a_lost_answer() {
    let app = TestApp::start().await;
    let (operator, fields) =
        (app.operator.with("Idempotency-Key", "k"), with_endpoints(json!([{ "url": "https://hooks.test/" }])));
    let first = operator.put_workspace("shop", fields.clone()).await.expect(201);
    assert_eq!(operator.put_workspace("shop", fields).await.expect(201), first);
    assert_eq!(app.collections_holding("whsec_").await, [""; 0]);
}

#[tokio::test]
async fn one_bad_endpoint_refuses_the_whole_workspace() {
    let app = TestApp::start().await;
    let good = json!({ "url": "https://hooks.test/" });
    let put = |endpoints| app.operator.put_workspace("shop", with_endpoints(endpoints));
    put(json!([good, { "url": "https://10.0.0.1/" }])).await.invalid("endpoints[1].url");
    put(json!([{ "url": good["url"], "events": ["x"] }])).await.refused_on(
        422,
        "unknown_event_type",
        "endpoints[0].events",
    );
    put(json!([{ "uri": "x" }])).await.refused_on(422, "unknown_field", "endpoints[0].uri");
    put(json!(vec![good.clone(); 101])).await.refused(409, "limit_reached");
    let app = app.restart_with("PLATFORM_WEBHOOKS_ENABLED", 0).await;
    app.operator.put_workspace("shop", with_endpoints(json!([good]))).await.refused(403, "webhooks_unavailable");
    assert_eq!([app.count("workspaces").await, app.count("endpoints").await, app.count("outbox").await], [1, 0, 0]);
}
