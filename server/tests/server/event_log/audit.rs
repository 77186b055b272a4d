use carteiro_model::Role;
use serde_json::{Value, json};

use super::{id_of, listen, publish, start};
use crate::harness::{TestApp, WORKSPACE, column, text};

/// The entries after the first `known`, oldest first.
async fn entries(app: &TestApp, known: usize) -> Vec<Value> {
    app.api.pages("/v1/audit-log?limit=3").await.concat().into_iter().rev().skip(known).collect()
}

#[tokio::test]
async fn each_change_and_each_replay_has_one_entry_that_outlives_its_endpoint() {
    let app = start("logged").await;
    let known = entries(&app, 0).await.len();
    let (receiver, endpoint) = listen(&app, json!({})).await;
    let edit = json!({ "name": "Billing", "url": format!("{}?token=in-the-url", receiver.url()), "headers": { "Key": "in-a-header" } });
    app.api.patch(&endpoint, edit).await.expect(200);
    app.api.patch(&endpoint, json!({ "name": "Billing" })).await.expect(200);
    app.api.patch(&endpoint, json!({ "name": "" })).await.expect(422);
    let once = app.api.with("Idempotency-Key", "once");
    let mut secret = Value::Null;
    for _ in 0..2 {
        secret = once.post(&format!("{endpoint}/secret/rotate"), json!({})).await.expect(200)["secret"].clone();
    }
    receiver.answer([500]);
    let event = publish(&app, json!({ "data": { "id": "in-a-body" } })).await;
    app.deliver_due().await;
    let delivery = app.newest_delivery(&endpoint).await;
    for action in ["retry", "redeliver"] {
        app.api.post(&format!("{delivery}/{action}"), json!({})).await.expect(202);
    }
    let recovery = app.api.post(&format!("{endpoint}/recover"), json!({ "since": app.clock.now() })).await.expect(202);
    app.api.delete(&format!("{endpoint}/recoveries/{}", text(&recovery["recoveryId"]))).await.expect(204);
    receiver.answer([410]);
    app.deliver_due().await;
    for erasure in [json!({ "eventId": event }), json!({ "subject": "in-a-body" })] {
        app.api.post("/v1/erasures", erasure).await.expect(202);
    }
    let (admin, page) =
        (app.signed_in(json!({ "email": "ana@example.com" })).await, endpoint.replace("/v1", "/settings"));
    admin.submit(&page, "delete_endpoint", &format!("id={}", id_of(&endpoint))).await;
    app.deliver_due().await;
    assert_eq!(app.count("endpoints").await, 0);

    let entries = entries(&app, known).await;
    let seen: Vec<_> = entries.iter().map(|it| json!([it["action"], it["actor"]["kind"], it["changes"]])).collect();
    let expected = json!([
        ["endpoint.created", "key", []],
        ["endpoint.updated", "key", ["name", "url", "headers"]],
        ["secret.rotated", "key", ["secret"]],
        ["delivery.retried", "key", []],
        ["event.redelivered", "key", []],
        ["recovery.started", "key", []],
        ["recovery.cancelled", "key", []],
        ["endpoint.disabled", "system", ["enabled"]],
        ["event.erased", "key", []],
        ["subject.erased", "key", []],
        ["member.added", "operator", []],
        ["endpoint.deleted", "member", []],
    ]);
    assert_eq!(json!(seen), expected);
    let last = &entries[11];
    let deleted = json!([last["actor"]["name"], last["target"], last["targetName"], last["at"]]);
    assert_eq!(deleted, json!(["ana@example.com", id_of(&endpoint), "Billing", app.clock.now()]));
    assert_eq!([&entries[4]["details"]["eventId"], &entries[8]["target"]], [&event; 2]);
    for private in [&text(&secret), "in-the-url", "in-a-header", "in-a-body"] {
        assert!(!json!(entries).to_string().contains(private), "{private}");
    }
    let other = app.other_workspace("other", "logged").await.list("/v1/audit-log").await;
    assert!(!column(&other, "target").contains(&json!(id_of(&endpoint))));
}

#[tokio::test]
async fn keys_members_and_retention_are_in_it_and_a_guest_sees_only_what_is_about_webhooks() {
    let app = TestApp::start().await;
    let known = entries(&app, 0).await.len();
    let keys = format!("/v1/admin/workspaces/{WORKSPACE}/api-keys");
    let key = app.operator.post(&keys, json!({ "name": "Deploys", "scopes": ["webhooks:read"] })).await.expect(201);
    app.operator.delete(&format!("{keys}/{}", text(&key["id"]))).await.expect(204);
    let member =
        format!("/v1/organization/members/{}", app.set_role(WORKSPACE, "ana@example.com", Role::Member).await.id);
    app.api.patch(&member, json!({ "role": "admin" })).await.expect(200);
    app.api.delete(&member).await.expect(204);
    let invited =
        app.api.post("/v1/organization/invitations", json!({ "email": "rui@example.com", "role": "admin" })).await;
    app.api.delete(&format!("/v1/organization/invitations/{}", text(&invited.expect(201)["id"]))).await.expect(204);
    for _ in 0..2 {
        app.operator.put_workspace(WORKSPACE, json!({ "retentionDays": 7 })).await.expect(200);
    }
    let seen: Vec<_> = entries(&app, known)
        .await
        .iter()
        .map(|it| json!([it["action"], it["actor"]["kind"], it["targetName"]]))
        .collect();
    let expected = json!([
        ["key.created", "operator", "Deploys"],
        ["key.revoked", "operator", "Deploys"],
        ["member.added", "operator", "ana@example.com"],
        ["member.updated", "key", "ana@example.com"],
        ["member.removed", "key", "ana@example.com"],
        ["invitation.created", "key", "rui@example.com"],
        ["invitation.revoked", "key", "rui@example.com"],
        ["retention.changed", "operator", "Acme"],
    ]);
    assert_eq!(json!(seen), expected);
    assert!(!json!(entries(&app, 0).await).to_string().contains(&text(&key["key"])));

    let guest = app.browser().redeem(&app.guest_link("read").await).await;
    let page = guest.0.get("/settings/activity").await.text;
    assert!(
        page.contains("Set the retention to 7 days") && !page.contains("@example.com") && !page.contains("Deploys")
    );
}

#[tokio::test]
async fn an_entry_that_its_request_could_not_move_is_not_lost_with_its_endpoint() {
    let app = TestApp::start().await;
    let (paused, deleted) = (app.api.endpoint(json!({})).await, app.api.endpoint(json!({})).await);
    let known = entries(&app, 0).await.len();
    app.break_collection("audit_log").await;
    app.api.patch(&paused, json!({ "enabled": false })).await.expect(200);
    app.api.delete(&deleted).await.expect(204);
    app.allow_only("audit_log", bson::doc! {}).await;
    assert!(entries(&app, known).await.is_empty());
    app.deliver_due().await;
    assert_eq!(column(&entries(&app, known).await, "action"), ["endpoint.updated", "endpoint.deleted"]);
}
