//! `sequence_scope = "workspace"`.

use carteiro_testkit::Receiver;
use futures_util::future::join_all;
use serde_json::json;

use super::start;
use crate::harness::{TestApp, WORKSPACE, sorted};

const NUMBERED: &str = "body = { id = 'id', sequence = 'sequence', data = 'data' }";
const OWN: &str = "sequence_scope = 'workspace'";

fn numbers(receiver: &Receiver) -> Vec<i64> {
    sorted(receiver.received().iter().map(|request| request.json()["sequence"].as_i64().unwrap()))
}

async fn customer(app: &TestApp, id: &str) -> (Receiver, String) {
    let receiver = Receiver::start().await;
    let endpoint = app.other_workspace(id, "acme").await.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    (receiver, endpoint)
}

#[tokio::test]
async fn each_customers_numbers_are_those_that_they_would_have_alone() {
    let app = start(&format!("{NUMBERED}\n{OWN}")).await;
    app.other_workspace("shared", "userkit")
        .await
        .endpoint(json!({ "events": [], "url": "https://127.0.0.1:1/" }))
        .await;
    let volumes = [("quiet", 1), ("busy", 40), ("third", 3)];
    let customers = join_all(volumes.map(|(id, _)| customer(&app, id))).await;
    // The first round makes the counters, and the later ones take from all of them together.
    for _ in 0..3 {
        let of = |(id, count)| vec![json!({ "workspaceId": id, "type": "invoice.paid", "data": {} }); count];
        let mut events = volumes.map(of).concat();
        events.push(json!({ "workspaceId": "shared", "type": "contact.merged", "data": {} }));
        app.operator.post("/v1/events/batch", json!({ "events": events })).await.expect(202);
        let test = format!("{}/test", customers[1].1);
        let busy = app.operator.with("Carteiro-Workspace", "busy");
        tokio::join!(app.deliver_due(), busy.post(&test, json!({}))).1.expect(202);
    }
    app.deliver_due().await;
    for ((receiver, _), count) in customers.iter().zip([3, 123, 9]) {
        assert_eq!(numbers(receiver), Vec::from_iter(1..=count));
    }

    app.operator.delete("/v1/admin/workspaces/busy").await.expect(204);
    app.purge().await;
    assert_eq!(app.count("counters").await, 3);
}

#[tokio::test]
async fn numbers_go_on_rising_when_a_profile_changes_to_it() {
    let app = start(NUMBERED).await;
    let ((older, _), (_other, _)) = (app.listen_to(&[]).await, customer(&app, "other").await);
    for workspace in ["other", "other", WORKSPACE, "other"] {
        app.operator.try_publish(json!({ "workspaceId": workspace, "type": "invoice.paid" })).await.expect(202);
    }
    app.deliver_due().await;
    let app = app.reconfigured(&format!("[profiles.acme]\nextends = 'standard'\n{NUMBERED}\n{OWN}")).await;
    let (newer, _) = customer(&app, "newer").await;
    app.operator.try_publish(json!({ "workspaceId": "newer", "type": "invoice.paid" })).await.expect(202);
    app.pay().await;
    assert_eq!((numbers(&older), numbers(&newer)), (vec![3, 4], vec![1]));
}
