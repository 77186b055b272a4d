//! A closed gate stops changes and holds deliveries, and loses nothing.

use std::time::Duration;

use serde_json::json;

use crate::{
    access::{Kind, every_route},
    harness::{TestApp, WORKSPACE, sorted},
};

#[derive(Clone, Copy)]
enum Gate {
    Global,
    EncryptionKey,
    WorkspaceFlag,
}

async fn set(app: TestApp, gate: Gate, open: bool) -> TestApp {
    match gate {
        Gate::Global => app.restart_with("PLATFORM_WEBHOOKS_ENABLED", if open { "1" } else { "" }).await,
        Gate::EncryptionKey => app.restart_with("WEBHOOK_SECRET_KEY", "5e".repeat(if open { 32 } else { 0 })).await,
        Gate::WorkspaceFlag => {
            app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": open })).await.expect(200);
            app
        }
    }
}

async fn closing_holds_everything(gate: Gate) {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([500, 204]).await;
    let retried = app.publish().await;
    app.deliver_due().await;
    let routes = every_route(&app, "link.deleted").await;

    let app = set(app, gate, false).await;
    for route in routes {
        match route.kind {
            Kind::Change => drop(route.call(&app.api).await.refused(403, "webhooks_unavailable")),
            Kind::Read | Kind::Delete => drop(route.call(&app.api).await.expect(route.success)),
        }
    }
    let held = app.publish().await;
    app.deliver_due().await;
    app.deliver_after(Duration::from_hours(40 * 24)).await;
    assert_eq!(receiver.count(), 1);
    assert_eq!(app.log(&endpoint).await[0]["status"], "pending");

    let app = set(app, gate, true).await;
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids()), [retried.clone(), retried, held]);
    assert!(app.log(&endpoint).await.iter().all(|delivery| delivery["status"] == "succeeded"));
}

#[tokio::test]
async fn the_global_flag_holds_everything() {
    closing_holds_everything(Gate::Global).await;
}

#[tokio::test]
async fn a_missing_encryption_key_holds_everything() {
    closing_holds_everything(Gate::EncryptionKey).await;
}

#[tokio::test]
async fn the_workspace_flag_holds_everything() {
    closing_holds_everything(Gate::WorkspaceFlag).await;
}

#[tokio::test]
async fn the_cohort_opens_a_workspace_that_has_no_flag() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let app = set(app, Gate::WorkspaceFlag, false).await;
    let event = app.publish().await;

    // The SHA-256 of "acme" begins 822b33ad, which is 57 modulo 100.
    let app = app.restart_with("CARTEIRO_ROLLOUT_PERCENT", 57).await;
    app.api.try_endpoint(json!({})).await.refused(403, "webhooks_unavailable");
    let app = app.restart_with("CARTEIRO_ROLLOUT_PERCENT", 58).await;
    app.api.try_endpoint(json!({})).await.expect(201);
    app.deliver_due().await;
    assert_eq!(receiver.event_ids(), [event]);
}

#[tokio::test]
async fn a_profile_that_needs_no_flag_still_needs_the_global_gate() {
    let app = set(TestApp::with_profile("userkit").await, Gate::WorkspaceFlag, false).await;
    app.api.try_endpoint(json!({ "events": [] })).await.expect(201);
    let app = set(app, Gate::Global, false).await;
    app.api.try_endpoint(json!({ "events": [] })).await.refused(403, "webhooks_unavailable");
}

#[tokio::test]
async fn a_closed_workspace_does_not_hold_up_an_open_one() {
    let app = TestApp::start().await;
    let (receiver, _) = app.endpoint_answering([204]).await;
    let other = app.other_workspace("other", "shortn").await;
    other.endpoint(json!({ "url": receiver.url() })).await;
    let app = set(app, Gate::WorkspaceFlag, false).await;
    app.operator.publish_many("link.created", 1_000).await;
    app.operator.try_publish(json!({ "workspaceId": "other" })).await.expect(202);
    app.deliver_due().await;
    assert_eq!(
        receiver.received().iter().map(|request| request.json()["workspaceId"].clone()).collect::<Vec<_>>(),
        ["other"]
    );
}
