use carteiro_model::Secret;
use carteiro_testkit::Receiver;
use carteiro_webhooks::signing::Signer;
use serde_json::json;

use crate::harness::{TestApp, column, text};

const KEY: &str = "WEBHOOK_SECRET_KEY";
const PREVIOUS: &str = "WEBHOOK_SECRET_KEY_PREVIOUS";

#[tokio::test]
async fn secrets_move_to_a_new_key_while_the_server_runs() {
    let mut app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let fields = json!({ "url": receiver.url(), "headers": { "X-Token": "kept" } });
    let created = app.api.with("Idempotency-Key", "once").try_endpoint(fields.clone()).await.expect(201);
    let old_key = app.variables[KEY].clone();
    app.set(KEY, "ab".repeat(32));
    assert!(app.run(&["secrets", "reencrypt"]).complaint().await.contains(&format!("{PREVIOUS} is not set")));
    app.set(PREVIOUS, "cd".repeat(32));
    assert!(app.run(&["secrets", "reencrypt"]).complaint().await.contains(&text(&created["id"])));

    let app = app.restart_with(PREVIOUS, old_key).await;
    app.publish().await;
    app.deliver_due().await;
    for moved in [3, 0] {
        let printed = app.run(&["secrets", "reencrypt"]).output().await;
        assert!(printed.starts_with(&format!("Values re-encrypted: {moved}\n")), "{printed}");
    }
    let app = app.restart_with(PREVIOUS, "").await;
    app.publish().await;
    app.deliver_due().await;
    let signer = Signer::new(&Secret::new(text(&created["secret"]))).unwrap();
    for request in receiver.wait_for(2).await {
        assert_eq!(request.header("Shortn-Signature"), signer.branded(app.clock.now().seconds(), &request.body));
        assert_eq!(request.header("X-Token"), "kept");
    }
    assert_eq!(app.api.with("Idempotency-Key", "once").try_endpoint(fields).await.expect(201), created);
}

#[tokio::test]
async fn a_wrong_key_is_ours_and_costs_no_attempt() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let right_key = app.variables[KEY].clone();
    let app = app.restart_with(KEY, "ab".repeat(32)).await;
    app.publish().await;
    let (worker, _) = app.serve("worker").await;
    assert!(worker.line_with("another key").await.contains(PREVIOUS));
    worker.stop().await;
    assert_eq!((receiver.count(), column(&app.log(&endpoint).await, "attempts")), (0, vec![json!(0)]));

    let app = app.restart_with(KEY, right_key).await;
    app.deliver_after(std::time::Duration::from_hours(4 * 24)).await;
    let delivery = &app.log(&endpoint).await[0];
    assert_eq!([&delivery["status"], &delivery["attempts"]], [&json!("succeeded"), &json!(1)]);
}
