use carteiro_testkit::Answer;
use serde_json::{Value, json};

use super::{DAY, SECOND, SvixError, assert_is_id, at, listen, message, start};
use crate::{
    harness::{TestApp, WORKSPACE, column, text},
    indexes::assert_all_used_an_index,
};

async fn stats(app: &TestApp, endpoint: &str, query: &str) -> Value {
    let stats = app.operator.get(&at(&format!("/endpoint/{endpoint}/stats?{query}"))).await.expect(200);
    json!(["success", "pending", "sending", "fail", "canceled"].map(|name| &stats[name]))
}

#[tokio::test]
async fn each_attempt_is_listed_under_its_message_and_its_endpoint() {
    let app = start().await;
    let (receiver, endpoint) = listen(&app, json!({ "uid": "main" })).await;
    let closed = format!("https://127.0.0.1:{}/", carteiro_store::embedded::free_port().unwrap());
    let (_, unreachable) = listen(&app, json!({ "url": closed })).await;
    let mut answers = [Answer::Status(503), Answer::Body("thank you".into()), Answer::Body("again".into())].into_iter();
    receiver.answer_with(move |_| answers.next().unwrap());
    let (began, sent) =
        (app.clock.now(), message(&app, json!({ "eventId": "in_1", "payload": { "n": 1 }, "channels": ["eu"] })).await);
    app.deliver_due().await;
    app.deliver_after(SECOND * 5).await;
    app.clock.advance(SECOND);
    assert_eq!(app.operator.send("POST", &at("/msg/in_1/endpoint/main/resend"), "").await.expect(202), json!({}));
    app.deliver_due().await;

    let attempts = app.operator.list(&at("/attempt/endpoint/main")).await;
    let told =
        |it: &Value| json!(["status", "statusText", "responseStatusCode", "triggerType"].map(|field| &it[field]));
    assert_eq!(
        json!(Vec::from_iter(attempts.iter().map(told))),
        json!([[0, "success", 200, 1], [0, "success", 200, 0], [2, "fail", 503, 0]])
    );
    let second = &attempts[1];
    assert_is_id(&text(&second["id"]), "atmpt_");
    let named = json!(["msgId", "endpointId", "url", "timestamp", "response"].map(|field| &second[field]));
    assert_eq!(named, json!([sent, endpoint, receiver.url(), began + SECOND * 5, "thank you"]));
    for path in [format!("/attempt/msg/{sent}?endpoint_id=main"), "/msg/in_1/endpoint/main/attempt".into()] {
        assert_eq!(app.operator.list(&at(&path)).await, attempts);
    }
    let unanswered = &app.operator.list(&at("/attempt/msg/in_1?status_code_class=0")).await[0];
    assert_eq!(
        json!(["endpointId", "responseStatusCode", "response"].map(|it| &unanswered[it])),
        json!([unreachable, 0, "connection_refused"])
    );

    for (query, of_endpoint, of_message) in [
        ("status=0".into(), 2, 2),
        ("status=2".into(), 1, 3),
        ("status_code_class=500".into(), 1, 1),
        ("channel=eu&event_types=invoice.paid".into(), 3, 5),
        ("channel=us".into(), 0, 0),
        (format!("after={began}"), 2, 3),
        (format!("before={}", began + SECOND), 1, 2),
    ] {
        let count = async |path| app.operator.list(&at(&format!("{path}?{query}"))).await.len();
        assert_eq!(
            [count("/attempt/endpoint/main").await, count("/msg/in_1/attempt").await],
            [of_endpoint, of_message],
            "{query}"
        );
    }
    app.operator.get(&at("/attempt/msg/in_1?status=9")).await.wrong("query.status");
    let full = app.operator.list(&at("/attempt/endpoint/main?with_msg=true")).await;
    assert_eq!(full[0]["msg"], app.operator.get(&at("/msg/in_1")).await.expect(200));
    assert_eq!(column(&app.operator.list(&at("/attempt/endpoint/main?with_content=false")).await, "response"), [""; 3]);

    let one = at(&format!("/msg/in_1/attempt/{}", text(&second["id"])));
    assert_eq!(app.operator.get(&one).await.expect(200), *second);
    app.operator.delete(&format!("{one}/content")).await.expect(204);
    assert_eq!(
        column(&app.operator.list(&at("/attempt/endpoint/main")).await, "response"),
        ["again", "", "the receiver's own words"]
    );
    assert_eq!(app.collections_holding("thank you").await.len(), 0);
    assert_eq!(app.api.list("/v1/audit-log").await[0]["action"], "response.erased");
    let other = message(&app, json!({})).await;
    app.operator.get(&one.replace("in_1", &other)).await.failed(404, "not_found");
}

#[tokio::test]
async fn a_messages_status_at_an_endpoint_is_that_of_its_latest_delivery() {
    let app = start().await;
    let (receiver, endpoint) = listen(&app, json!({})).await;
    let (_other, elsewhere) = listen(&app, json!({ "channels": ["other"] })).await;
    receiver.answer([500]);
    let (began, sent) = (app.clock.now(), message(&app, json!({})).await);
    let status = async |query: &str| {
        let by_message = app.operator.list(&at(&format!("/msg/{sent}/endpoint?{query}"))).await;
        let by_endpoint = app.operator.list(&at(&format!("/endpoint/{endpoint}/msg?{query}"))).await;
        let told = |rows: &[Value]| json!([rows.len(), rows[0]["statusText"], rows[0]["nextAttempt"].is_string()]);
        assert_eq!(told(&by_message), told(&by_endpoint));
        assert_eq!([&by_message[0]["id"], &by_endpoint[0]["id"]], [&endpoint, &sent]);
        told(&by_message)
    };
    assert_eq!(
        [status("").await, stats(&app, &endpoint, "").await],
        [json!([1, "pending", true]), json!([0, 1, 0, 0, 0])]
    );
    app.deliver_due().await;
    assert_eq!(
        [status("").await, stats(&app, &endpoint, "").await],
        [json!([1, "sending", true]), json!([0, 0, 1, 0, 0])]
    );
    while app.retry(&format!("/v1/webhooks/{endpoint}")).await.is_some() {}
    assert_eq!(
        [status("").await, stats(&app, &endpoint, "").await],
        [json!([1, "fail", false]), json!([0, 0, 0, 1, 0])]
    );
    assert!(app.operator.list(&at(&format!("/endpoint/{endpoint}/msg?status=0"))).await.is_empty());

    let (recover, disable) = (at(&format!("/endpoint/{endpoint}/recover")), async |disabled: bool| {
        app.operator.patch(&at(&format!("/endpoint/{endpoint}")), json!({ "disabled": disabled })).await.expect(200);
        app.deliver_due().await;
    });
    app.clock.advance(SECOND);
    app.operator.post(&recover, json!({ "since": began })).await.expect(202);
    app.deliver_due().await;
    disable(true).await;
    assert_eq!(
        [status("").await, status("expanded_statuses=true").await],
        [json!([1, "fail", false]), json!([1, "canceled", false])]
    );
    app.operator.post(&recover, json!({ "since": began })).await.failed(409, "conflict");
    disable(false).await;

    receiver.answer([204]);
    app.clock.advance(SECOND);
    let task = app.operator.post(&recover, json!({ "since": began, "until": began + DAY * 14 })).await.expect(202);
    assert_is_id(&text(&task["id"]), "qtask_");
    assert_eq!(
        json!(["status", "task", "updatedAt"].map(|it| &task[it])),
        json!(["running", "endpoint.recover", app.clock.now()])
    );
    app.deliver_due().await;
    assert_eq!(
        [status("").await, stats(&app, &endpoint, "").await],
        [json!([1, "success", false]), json!([1, 0, 0, 1, 1])]
    );
    assert_eq!(stats(&app, &endpoint, &format!("since={}", app.clock.now())).await, json!([1, 0, 0, 0, 0]));
    assert_eq!(stats(&app, &endpoint, &format!("until={began}")).await, json!([0, 0, 0, 1, 0]));
    for wrong in [json!({}), json!({ "since": app.clock.now() - DAY * 15 })] {
        app.operator.post(&recover, wrong).await.wrong("body.since");
    }

    app.operator.post(&at(&format!("/msg/{sent}/endpoint/{elsewhere}/resend")), json!({})).await.expect(202);
    app.deliver_due().await;
    assert_eq!(
        column(&app.operator.list(&at(&format!("/endpoint/{elsewhere}/msg"))).await, "status"),
        [0],
        "a resend ignores channels"
    );
}

#[tokio::test]
async fn a_backlog_is_counted_whole_and_every_read_uses_an_index() {
    let app = start().await;
    let (_receiver, endpoint) = listen(&app, json!({ "uid": "main" })).await;
    for number in 0..40 {
        app.operator.publish_many("invoice.paid", 15).await;
        app.operator.post(super::APPS, json!({ "name": "A", "uid": format!("a{number}") })).await.expect(201);
    }
    assert_eq!(stats(&app, &endpoint, "").await, json!([0, 600, 0, 0, 0]));
    app.deliver_due().await;
    assert_eq!(stats(&app, &endpoint, "").await, json!([600, 0, 0, 0, 0]));

    message(&app, json!({ "eventId": "in_1" })).await;
    app.deliver_due().await;
    app.start_profiling().await;
    for path in
        ["/msg", "/msg/in_1", "/endpoint/main/msg", "/attempt/endpoint/main", "/attempt/msg/in_1", "/msg/in_1/endpoint"]
    {
        app.operator.get(&at(&format!("{path}?limit=5"))).await.expect(200);
    }
    for path in ["/a20".into(), format!("?limit=5&order=descending&iterator={WORKSPACE}")] {
        app.operator.get(&format!("{}{path}", super::APPS)).await.expect(200);
    }
    assert_all_used_an_index(&app).await;
}
