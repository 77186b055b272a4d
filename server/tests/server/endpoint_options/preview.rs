use carteiro_model::{Role, Scope};
use serde_json::json;

use super::{listen, publish, start};
use crate::harness::{WORKSPACE, text};

#[tokio::test]
async fn it_tries_the_endpoints_own_or_given_ones_and_sends_and_stores_nothing() {
    let app = start("").await;
    let event = publish(&app, json!({ "data": { "n": 1 } })).await;
    let (receiver, endpoint) = listen(&app, json!({ "filter": { "n": 1 }, "template": r#"["{{data.n}}"]"# })).await;
    let reader =
        app.anonymous.with_key(&app.new_key(WORKSPACE, "a@example.com", Role::Admin, &[Scope::WebhooksRead]).await);
    let own_body = app.api.get(&format!("/v1/event-log/{event}")).await.expect(200)["body"].clone();
    let example =
        app.api.list("/v1/webhooks/events").await.into_iter().find(|it| it["type"] == "link.created").unwrap();
    for (input, matches, body) in [
        (json!({ "eventId": event }), true, json!("[1]")),
        (
            json!({ "eventId": event, "filter": { "n": 2 }, "template": r#""{{id}}""# }),
            false,
            json!(format!("\"{event}\"")),
        ),
        (json!({ "eventId": event, "template": null }), true, own_body),
        (json!({ "eventId": event, "data": { "n": 2 } }), false, json!("[2]")),
        (json!({ "type": "link.deleted", "data": { "n": 1.0 } }), true, json!("[1.0]")),
        (
            json!({ "type": "link.created", "filter": null, "template": r#""{{data.key}}""# }),
            true,
            json!(example["example"]["key"].to_string()),
        ),
    ] {
        let answer = reader.post(&format!("{endpoint}/preview"), input.clone()).await.expect(200);
        assert_eq!(answer, json!({ "matches": matches, "body": body }), "{input}");
    }
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.count("events").await, app.count("templates").await), (0, 1, 1));
}

#[tokio::test]
async fn a_mistake_is_refused_and_another_workspaces_event_is_not_found() {
    let app = start("max_payload = '1KiB'").await;
    let (endpoint, other) = (app.api.endpoint(json!({})).await, app.other_workspace("other", "acme").await);
    let theirs = text(&app.operator.try_publish(json!({ "workspaceId": "other" })).await.expect(202)["id"]);
    let erased = publish(&app, json!({})).await;
    app.api.post("/v1/erasures", json!({ "eventId": erased })).await.expect(202);
    let (path, typed) =
        (format!("{endpoint}/preview"), |fields| crate::harness::merged(json!({ "type": "link.created" }), fields));
    for (input, field) in [
        (json!({}), "eventId"),
        (typed(json!({ "eventId": theirs })), "type"),
        (typed(json!({ "data": [] })), "data"),
        (typed(json!({ "filter": { "$is": 1 } })), "filter.$is"),
        (typed(json!({ "template": "{" })), "template"),
        (typed(json!({ "template": format!("\"{}\"", "x".repeat(1_024)) })), "template"),
    ] {
        app.api.post(&path, input).await.invalid(field);
    }
    app.api.post(&path, json!({ "type": "unknown" })).await.refused_on(422, "unknown_event_type", "type");
    app.api.post(&path, json!({ "eventId": theirs })).await.refused(404, "not_found");
    app.api.post(&path, json!({ "eventId": erased })).await.refused(409, "conflict");
    other.post(&path, json!({ "eventId": theirs })).await.refused(404, "not_found");
}
