use carteiro_model::Secret;
use carteiro_testkit::Receiver;
use carteiro_webhooks::signing::Signer;
use serde_json::json;

use super::{RETRY, listen, outcome, publish, start};
use crate::harness::{column, sorted, text};

fn bodies(receiver: &Receiver) -> Vec<String> {
    receiver.received().iter().map(|request| request.text().into()).collect()
}

#[tokio::test]
async fn the_result_is_what_is_signed_and_sent_under_every_form_of_body() {
    let template = r#"{"text":"{{type}} {{id}}: {{data.name}}","at":"{{timestamp}}","n":"{{data.n}}"}"#;
    for keys in ["", "body = 'data'", "body = { sequence = 'sequence', when = 'time', payload = 'data' }"] {
        let (app, receiver) = (start(keys).await, Receiver::start().await);
        let created = app.api.try_endpoint(json!({ "url": receiver.url(), "template": template })).await.expect(201);
        let event =
            r#"{"workspaceId":"acme","type":"link.created","data":{"name":"\"}{{id}}","n":18446744073709551617}}"#;
        let id = text(&app.operator.send("POST", "/v1/events", event).await.expect(202)["id"]);
        app.deliver_due().await;

        let (request, now) = (&receiver.received()[0], app.clock.now());
        let expected =
            format!(r#"{{"text":"link.created {id}: \"}}{{{{id}}}}","at":"{now}","n":18446744073709551617}}"#);
        assert_eq!(request.text(), expected, "{keys}");
        let signer = Signer::new(&Secret::new(text(&created["secret"]))).unwrap();
        assert_eq!(request.header("webhook-signature"), signer.standard(&id, now.seconds(), expected.as_bytes()));
    }
}

#[tokio::test]
async fn a_delivery_keeps_its_template_and_a_redelivery_takes_the_present_one() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "template": r#"["old","{{data.n}}"]"# })).await;
    receiver.answer([500, 204]);
    publish(&app, json!({ "data": { "n": 1 } })).await;
    app.deliver_due().await;
    let first = app.newest_delivery(&endpoint).await;
    app.api.patch(&endpoint, json!({ "template": r#"["new","{{data.n}}"]"# })).await.expect(200);
    // Another process has nothing cached.
    let app = app.restart_with("CARTEIRO_API_DOCS", "").await;
    app.deliver_after(RETRY).await;
    for template in [None, Some(json!(null))] {
        if let Some(template) = template {
            app.api.patch(&endpoint, json!({ "template": template })).await.expect(200);
        }
        app.api.post(&format!("{first}/redeliver"), json!({})).await.expect(202);
        app.deliver_after(RETRY).await;
    }
    let sent = bodies(&receiver);
    assert_eq!(sent[..3], [r#"["old",1]"#, r#"["old",1]"#, r#"["new",1]"#]);
    assert_eq!(receiver.received()[3].json()["data"], json!({ "n": 1 }));
    for (delivery, sent) in app.log(&endpoint).await.iter().rev().zip(&sent[1..]) {
        let logged = app.api.get(&format!("{endpoint}/deliveries/{}", text(&delivery["id"]))).await.expect(200);
        assert_eq!(logged["body"], **sent);
    }

    app.api.delete(&endpoint).await.expect(204);
    assert_eq!(app.count("templates").await, 2);
    app.deliver_due().await;
    assert_eq!(app.count("templates").await, 0);
}

#[tokio::test]
async fn deliveries_that_share_a_row_of_the_queue_keep_their_template_too() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "template": "1" })).await;
    app.operator.publish_many("link.created", 20).await;
    app.api.patch(&endpoint, json!({ "template": "2" })).await.expect(200);
    app.operator.publish_many("link.created", 20).await;
    assert_eq!(app.count("queue").await, 2);
    app.deliver_due().await;
    assert_eq!(sorted(bodies(&receiver)), [["1"; 20], ["2"; 20]].concat());
}

#[tokio::test]
async fn too_large_a_result_fails_that_delivery_alone_and_counts_against_nothing() {
    let app = start("max_payload = '4KiB'\ndisable_after_exhausted = 1").await;
    let template = r#"{"data":{"n":"{{data.n}}"},"twice":"{{data.text}}{{data.text}}"}"#;
    let (receiver, endpoint) = listen(&app, json!({ "template": template, "ordering": "strict" })).await;
    publish(&app, json!({ "data": { "n": 1, "text": "x".repeat(3_000) } })).await;
    app.deliver_due().await;
    assert_eq!(outcome(&app, &endpoint).await, json!(["failed", "template_too_large", null, 0]));
    let failed = app.newest_delivery(&endpoint).await;
    assert!(app.api.get(&failed).await.expect(200)["body"].is_null());

    publish(&app, json!({ "data": { "n": 2, "text": "x".repeat(3_000) } })).await;
    publish(&app, json!({ "data": { "n": 3, "text": "x" } })).await;
    app.deliver_due().await;
    app.api.patch(&endpoint, json!({ "template": r#"{"data":{"n":"{{data.n}}"}}"# })).await.expect(200);
    app.api.post(&format!("{failed}/redeliver"), json!({})).await.expect(202);
    app.deliver_due().await;
    assert_eq!(super::numbers(&receiver), [3, 1]);
}

#[tokio::test]
async fn a_test_is_rendered_and_marked_and_an_erasure_leaves_no_rendered_body() {
    let app = start("").await;
    let (receiver, endpoint) = listen(&app, json!({ "template": r#""<{{data.name}}>""# })).await;
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    app.deliver_due().await;
    let event = publish(&app, json!({ "data": { "name": "telltale" } })).await;
    app.deliver_due().await;
    assert_eq!(bodies(&receiver), [r#""<>""#, r#""<telltale>""#]);
    assert_eq!(
        Vec::from_iter(receiver.received().iter().map(|it| it.headers.contains_key("webhook-test"))),
        [true, false]
    );

    app.api.post("/v1/erasures", json!({ "eventId": event })).await.expect(202);
    assert_eq!(column(&[app.api.get(&app.newest_delivery(&endpoint).await).await.expect(200)], "body"), [json!(null)]);
    assert_eq!(app.collections_holding("telltale").await, [""; 0]);
}
