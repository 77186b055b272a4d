//! Webhooks about webhooks.

use std::time::Duration;

use bson::doc;
use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use crate::harness::{TestApp, WORKSPACE, column, sorted, text};

const OWN: &str = "/v1/admin/webhooks";
const HOUR: Duration = Duration::from_hours(1);
/// A delivery has one attempt, and no endpoint is switched off but by a 410.
const NO_RETRIES: &str = r#"
[profiles.acme]
extends = "standard"
retry_waits = []
unknown_types = "accept"
"#;

struct Watched {
    app: TestApp,
    operator: Receiver,
    heard: usize,
}

impl Watched {
    async fn start(events: &[&str]) -> Self {
        let (app, operator) = (TestApp::with_file(NO_RETRIES).await, Receiver::start().await);
        let fields = json!({ "name": "Alerts", "url": operator.url(), "events": events, "ordering": "strict" });
        app.operator.post(OWN, fields).await.expect(201);
        Self { app, operator, heard: 0 }
    }

    /// The bodies that have arrived since it was last called.
    async fn news(&mut self) -> Vec<Value> {
        self.app.deliver_due().await;
        let all = self.operator.received();
        all[std::mem::replace(&mut self.heard, all.len())..].iter().map(|request| request.json()).collect()
    }

    async fn types(&mut self) -> Value {
        json!(column(&self.news().await, "type"))
    }

    /// Sends so many events, one after another, to an endpoint that answers `status`.
    async fn send(&self, receiver: &Receiver, status: u16, count: usize) {
        receiver.answer([status]);
        for _ in 0..count {
            self.app.publish().await;
            self.app.deliver_due().await;
        }
    }
}

fn id_of(endpoint: &str) -> &str {
    endpoint.rsplit('/').next().unwrap()
}

#[tokio::test]
async fn each_change_to_an_endpoint_is_one_event_with_the_shape_of_its_example() {
    let mut watched = Watched::start(&[]).await;
    let (receiver, endpoint) = watched.app.listen_to(&[]).await;
    let api = watched.app.api.clone();
    for _ in 0..2 {
        api.patch(&endpoint, json!({ "name": "Renamed" })).await.expect(200);
    }
    api.patch(&endpoint, json!({ "url": "ftp://refused" })).await.invalid("url");
    api.post(&format!("{endpoint}/secret/rotate"), json!({})).await.expect(200);
    watched.send(&receiver, 503, 3).await;
    watched.send(&receiver, 204, 1).await;
    watched.send(&receiver, 410, 1).await;
    api.delete(&endpoint).await.expect(204);
    watched.app.collection("outbox").insert_one(doc! { "workspaceId": WORKSPACE }).await.unwrap();

    let (news, catalog) = (watched.news().await, watched.app.operator.list(&format!("{OWN}/events")).await);
    let is_kept = |it: &&Value| it["type"] != "delivery.exhausted" && it["type"] != "outbox.set_aside";
    let told: Vec<_> = news
        .iter()
        .filter(is_kept)
        .map(|it| json!([it["type"], it["data"]["changes"], it["data"]["reason"]]))
        .collect();
    let expected = json!([
        ["endpoint.created", null, null],
        ["endpoint.updated", ["name"], null],
        ["endpoint.updated", ["secret"], null],
        ["endpoint.failing", null, null],
        ["endpoint.recovered", null, null],
        ["endpoint.disabled", null, "gone"],
        ["endpoint.deleted", null, null],
    ]);
    assert_eq!(json!(told), expected);
    let members = |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().cloned());
    for entry in &catalog {
        let body = news.iter().find(|body| body["type"] == entry["type"]).unwrap_or_else(|| panic!("no {entry}"));
        assert_eq!(members(body), ["data", "id", "timestamp", "type"]);
        assert_eq!(members(&body["data"]), members(&entry["example"]), "{entry}");
        assert_eq!(body["data"]["workspaceId"], WORKSPACE);
        assert!(body["data"].get("endpointId").is_none_or(|id| id == id_of(&endpoint)));
    }
    assert!(catalog.len() == 8 && watched.operator.received()[0].header("webhook-signature").starts_with("v1,"));
    assert_eq!(watched.app.count("operator_topics").await, 1, "only the outbox's is left");
}

#[tokio::test]
async fn a_spell_is_told_once_and_a_flapping_endpoint_only_when_it_has_settled() {
    let mut watched = Watched::start(&["endpoint.failing", "endpoint.recovered"]).await;
    let (receiver, endpoint) = watched.app.listen_to(&[]).await;
    watched.send(&receiver, 503, 2).await;
    watched.send(&receiver, 204, 1).await;
    assert_eq!(watched.types().await, json!([]), "two failures are no spell");

    let began = watched.app.clock.now();
    watched.send(&receiver, 503, 6).await;
    let failing = json!({
        "workspaceId": WORKSPACE, "endpointId": id_of(&endpoint), "since": began,
        "errorCode": "http_status", "errorDetail": null, "httpStatus": 503, "flapping": false,
    });
    assert_eq!(column(&watched.news().await, "data"), [failing]);
    watched.send(&receiver, 204, 2).await;
    assert_eq!(watched.types().await, json!(["endpoint.recovered"]));

    for _ in 0..4 {
        watched.app.clock.advance(HOUR / 2);
        watched.send(&receiver, 503, 3).await;
        watched.send(&receiver, 204, 1).await;
    }
    let news = watched.news().await;
    assert_eq!((news.len(), &news[0]["data"]["flapping"]), (1, &json!(true)));
    watched.app.clock.advance(HOUR - Duration::from_secs(1));
    assert_eq!(watched.types().await, json!([]));
    watched.app.clock.advance(Duration::from_secs(1));
    assert_eq!(watched.types().await, json!(["endpoint.recovered"]));
}

#[tokio::test]
async fn pausing_ends_a_spell_so_that_the_next_one_is_told() {
    let mut watched = Watched::start(&["endpoint.failing", "endpoint.recovered"]).await;
    let (receiver, endpoint) = watched.app.listen_to(&[]).await;
    for _ in 0..2 {
        watched.send(&receiver, 503, 3).await;
        assert_eq!(watched.types().await, json!(["endpoint.failing"]));
        for enabled in [false, true] {
            watched.app.api.patch(&endpoint, json!({ "enabled": enabled })).await.expect(200);
        }
    }
}

#[tokio::test]
async fn a_flood_of_exhausted_deliveries_is_ten_events_and_then_one_that_counts_the_rest() {
    let mut watched = Watched::start(&["delivery.exhausted"]).await;
    let (receiver, endpoint) = watched.app.listen_to(&[]).await;
    receiver.answer([500]);
    watched.app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    let event = watched.app.publish().await;
    let (news, logged) =
        (watched.news().await, watched.app.api.list(&format!("{endpoint}/deliveries?eventId={event}")).await);
    let exhausted = json!({
        "workspaceId": WORKSPACE, "endpointId": id_of(&endpoint), "deliveryId": logged[0]["id"], "eventId": event,
        "eventType": "link.created", "errorCode": "http_status", "count": 1,
    });
    assert_eq!(column(&news, "data"), [exhausted], "a test is not told");

    watched.app.operator.publish_many("link.created", 300).await;
    let counts = |news: Vec<Value>| Vec::from_iter(news.iter().map(|body| body["data"]["count"].as_u64().unwrap()));
    assert_eq!(counts(watched.news().await), [1; 9]);
    watched.app.clock.advance(HOUR);
    assert_eq!(counts(watched.news().await), [291]);
    watched.send(&receiver, 500, 1).await;
    assert_eq!(counts(watched.news().await), [1]);
}

#[tokio::test]
async fn what_was_seen_of_an_endpoint_is_told_before_its_deletion_and_none_of_it_is_lost() {
    let mut watched = Watched::start(&[]).await;
    let (receiver, endpoint) = watched.app.listen_to(&[]).await;
    assert_eq!(watched.types().await, json!(["endpoint.created"]));
    receiver.answer([500]);
    // It keeps the worker from reporting, as if the deletion came before its next turn.
    watched.app.break_collection("outbox").await;
    watched.app.operator.publish_many("link.created", 14).await;
    watched.app.fail_to_deliver().await;
    watched.app.allow_only("outbox", doc! {}).await;
    watched.app.api.delete(&endpoint).await.expect(204);

    let news = watched.news().await;
    let told = Vec::from_iter(news.iter().map(|body| (text(&body["type"]), body["data"]["count"].as_u64())));
    let (before, after) = told.split_at(11);
    assert!(before.contains(&("endpoint.failing".into(), None)), "{told:?}");
    assert_eq!(after, [("delivery.exhausted".into(), Some(4)), ("endpoint.deleted".into(), None)]);
    assert_eq!(watched.app.count("operator_topics").await, 0);
}

#[tokio::test]
async fn rows_that_are_set_aside_are_told_within_the_same_limit() {
    let mut watched = Watched::start(&["outbox.*"]).await;
    let rows = (0..25).map(|number| doc! { "workspaceId": if number % 2 == 0 { WORKSPACE } else { "not an id" } });
    watched.app.collection("outbox").insert_many(rows).await.unwrap();
    let news = watched.news().await;
    assert_eq!(news.len(), 10);
    let row =
        watched.app.operator.get(&format!("/v1/admin/outbox/set-aside/{}", text(&news[0]["data"]["rowId"]))).await;
    assert_eq!(row.expect(200)["reason"], news[0]["data"]["reason"]);
    watched.app.clock.advance(HOUR);
    assert_eq!(watched.news().await[0]["data"]["count"], 15);
}

#[tokio::test]
async fn an_event_commits_with_its_cause_and_is_made_once() {
    let mut watched = Watched::start(&[]).await;
    let (receiver, endpoint) = watched.app.listen_to(&[]).await;
    assert_eq!(watched.types().await, json!(["endpoint.created"]));

    watched.app.break_collection("outbox").await;
    assert_eq!(watched.app.api.try_endpoint(json!({ "events": [] })).await.status, 503);
    assert_eq!(watched.app.api.list("/v1/webhooks").await.len(), 1);
    // These are single writes to the endpoint, so they succeed, and their events wait there.
    watched.app.api.patch(&endpoint, json!({ "name": "Renamed" })).await.expect(200);
    receiver.answer([500]);
    watched.app.operator.publish_many("link.created", 3).await;
    watched.app.fail_to_deliver().await;
    let endpoints = watched.app.collection("endpoints");
    let waiting = endpoints.find_one(doc! { "name": "Renamed" }).await.unwrap().unwrap();
    watched.app.allow_only("outbox", doc! {}).await;
    let exhausted = "delivery.exhausted";
    let told = sorted(column(&watched.news().await, "type").iter().map(text));
    assert_eq!(told, [exhausted, exhausted, exhausted, "endpoint.failing", "endpoint.updated"]);

    // As after a crash between their commit and their removal.
    let again = doc! { "$set": { "audit": waiting.get("audit"), "observations": waiting.get("observations") } };
    endpoints.update_one(doc! { "name": "Renamed" }, again).await.unwrap();
    assert_eq!(watched.types().await, json!([]));
    assert_eq!(
        endpoints
            .count_documents(
                doc! { "$or": [{ "audit.0": { "$exists": true } }, { "observations.0": { "$exists": true } }] }
            )
            .await
            .unwrap(),
        0
    );
}

#[tokio::test]
async fn the_operators_own_endpoints_cause_none_and_no_customer_reaches_them() {
    let mut watched = Watched::start(&[]).await;
    let (app, broken) = (&watched.app, Receiver::start().await);
    broken.answer([410]);
    let own = app.operator.post(OWN, json!({ "name": "Broken", "url": broken.url() })).await.expect(201);
    let path = format!("{OWN}/{}", text(&own["id"]));
    assert_eq!(app.operator.get(&format!("{path}/secret")).await.expect(200)["secret"], own["secret"]);
    app.operator.post(&format!("{path}/test"), json!({ "type": "endpoint.failing" })).await.expect(202);
    app.deliver_due().await;
    assert_eq!(app.operator.get(&path).await.expect(200)["disabledReason"], "gone");
    assert_eq!(app.operator.list(&format!("{path}/deliveries")).await[0]["httpStatus"], 410);

    app.api.get(OWN).await.refused(403, "forbidden");
    app.api.get(&path.replace("/admin", "")).await.refused(404, "not_found");
    app.operator.with("Carteiro-Workspace", "@operator").get("/v1/webhooks").await.invalid("Carteiro-Workspace");
    app.operator
        .try_publish(json!({ "workspaceId": "@operator", "type": "endpoint.failing" }))
        .await
        .invalid("workspaceId");
    app.operator.put_workspace("other", json!({ "profile": "@operator" })).await.invalid("profile");
    app.operator.delete("/v1/admin/workspaces/@operator").await.invalid("id");
    assert_eq!(column(&app.operator.list("/v1/admin/workspaces").await, "id"), [WORKSPACE]);
    let stamp = bson::Timestamp { time: 0, increment: 0 };
    let row = doc! { "workspaceId": "@operator", "type": "endpoint.failing", "data": "{}", "stamp": stamp };
    app.collection("outbox").insert_one(row).await.unwrap();
    app.operator.delete(&path).await.expect(204);
    assert_eq!((watched.types().await, watched.app.count("outbox_set_aside").await), (json!([]), 1));
    assert_eq!(watched.app.restart_with("CARTEIRO_ROLLOUT_PERCENT", 0).await.operator.list(OWN).await.len(), 1);
}

#[tokio::test]
async fn with_no_endpoint_of_the_operators_nothing_is_kept() {
    let app = TestApp::with_file(NO_RETRIES).await;
    let (receiver, _) = app.listen_to(&[]).await;
    receiver.answer([500]);
    app.operator.publish_many("link.created", 5).await;
    app.deliver_due().await;
    assert_eq!(app.operator.list(OWN).await, [json!(null); 0]);
    assert_eq!(app.count("operator_topics").await, 0);
    assert_eq!(
        app.collections_holding("@operator").await,
        ["workspaces"],
        "listing them has made the reserved workspace"
    );
    assert_eq!(
        app.collection("endpoints").find_one(doc! {}).await.unwrap().unwrap().get_array("observations").unwrap().len(),
        0
    );
}
