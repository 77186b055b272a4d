use bson::doc;
use carteiro_relay::SCHEMA;
use carteiro_testkit::{Collector, Receiver, eventually, json::DELICATE_DATA};
use serde_json::json;

use super::{Relayed, insert};
use crate::{
    harness::{WORKSPACE, column},
    metrics,
    traces::{PUBLISHER, TRACE, traceparent},
};

fn numbers(receiver: &Receiver) -> Vec<u64> {
    receiver.received().iter().map(|request| request.json()["data"]["n"].as_u64().unwrap()).collect()
}

#[tokio::test]
async fn the_example_sends_what_commits_and_nothing_of_what_rolls_back() {
    let relayed = Relayed::start("shortn").await;
    let (api, receiver) = (relayed.app.other_workspace("standard", "standard").await, Receiver::start().await);
    relayed.app.operator.put("/v1/admin/profiles/standard/event-types/invoice.paid", json!({})).await.expect(201);
    api.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    let (relay, _) = relayed.relay().await;
    relayed.sql.batch_execute(include_str!("../../../../examples/postgres.sql")).await.unwrap();
    relayed.until_relayed().await;
    relay.stop().await;
    relayed.app.deliver_after(std::time::Duration::from_mins(5)).await;

    let invoice: String = relayed.sql.query_one("SELECT id FROM invoices", &[]).await.unwrap().get(0);
    let sent: Vec<_> = receiver.received().iter().map(|request| request.json()["data"].clone()).collect();
    assert_eq!(sent, [json!({ "id": invoice, "total": 4200, "currency": "EUR" })]);
    assert_eq!((relayed.count("true").await, relayed.app.stored_events().await), (0, 1));
}

#[tokio::test]
async fn every_column_reaches_the_event_and_data_keeps_its_bytes_as_json_or_text() {
    let (mut relayed, collector) = (Relayed::start("userkit").await, Collector::start().await);
    relayed.app.trace_to(&collector);
    let receiver = Receiver::start().await;
    let fields = json!({ "url": receiver.url(), "events": [], "environment": "test", "channels": ["eu"] });
    relayed.app.api.endpoint(fields).await;
    let _running = (relayed.relay().await, relayed.app.serve("worker").await);
    for (count, kind) in [(1, "json"), (2, "text")] {
        let row = format!(
            "ALTER TABLE carteiro_outbox ALTER data TYPE {kind};
             INSERT INTO carteiro_outbox (workspace_id, type, data, environment, aggregate_type, aggregate_id, channels,
                                          traceparent, idempotency_key)
             VALUES (' {WORKSPACE} ', 'contact.identified', $${DELICATE_DATA}$$, 'Test', 'contact', 'con_1', '{{eu}}', '{}', 'own-{kind}')",
            traceparent()
        );
        relayed.sql.batch_execute(&row).await.unwrap();
        let body = receiver.wait_for(count).await[count - 1].text().to_owned();
        assert!(
            body.contains(DELICATE_DATA) && body.contains(r#""aggregate":{"type":"contact","id":"con_1"}"#),
            "{body}"
        );
        assert_eq!(relayed.app.api.list(&format!("/v1/event-log?search=own-{kind}")).await.len(), 1);
    }
    let spans = collector.wait_for(4).await;
    assert!(
        spans.iter().all(|span| span.trace == TRACE && (span.name == "publish") == (span.parent == PUBLISHER)),
        "{spans:?}"
    );
}

#[tokio::test]
async fn a_bad_row_is_marked_with_its_reason_blocks_nothing_and_can_be_tried_again() {
    let relayed = Relayed::start("standard").await;
    let strict = json!({ "schema": { "required": ["n"] }, "validate": true });
    relayed.app.operator.put("/v1/admin/profiles/standard/event-types/link.created", strict).await.expect(201);
    relayed.sql.batch_execute("ALTER TABLE carteiro_outbox ALTER data TYPE text").await.unwrap();
    let bad = [
        ("workspace_id = 'late'", "There is no such workspace (`workspace_id`)."),
        ("workspace_id = '@operator'", "`workspace_id` must be 1 to 64"),
        ("type = 'unknown'", "`type` has a type that is not in this workspace's catalog"),
        ("data = '{'", "`data` is wrong: EOF"),
        ("data = '[]'", "`data` must be a JSON object."),
        ("data = '{}'", "`data.n` is required."),
        (r#"data = '{"n":"' || repeat('x', 300000) || '"}'"#, "`data` is over the limit of 256 KiB."),
        (r#"data = '{"n":"' || repeat('x', 30000000) || '"}'"#, "`data` is over the limit of 1 MiB."),
        ("environment = 'staging'", "`environment` must be one of"),
        ("aggregate_id = 'in_1'", "`aggregate_type` is required."),
        ("channels = '{a,NULL}'", "`channels` is wrong"),
        (
            "idempotency_key = (SELECT idempotency_key FROM carteiro_outbox WHERE id = 1)",
            "used for a different request",
        ),
    ];
    relayed.sql.batch_execute(&insert(0..bad.len() * 2 + 1)).await.unwrap();
    for (index, (change, _)) in bad.iter().enumerate() {
        relayed
            .sql
            .batch_execute(&format!("UPDATE carteiro_outbox SET {change} WHERE id = {}", index * 2 + 2))
            .await
            .unwrap();
    }
    let (relay, scraper) = relayed.relay().await;
    relayed.until_relayed().await;

    let marked = relayed.sql.query("SELECT error FROM carteiro_outbox ORDER BY id", &[]).await.unwrap();
    assert_eq!((marked.len(), relayed.app.stored_events().await), (bad.len(), bad.len() as u64 + 1));
    for (row, (change, reason)) in marked.iter().zip(bad) {
        assert!(row.get::<_, &str>(0).contains(reason), "{change}: {}", row.get::<_, &str>(0));
    }
    relay.line_with("were marked").await;
    relayed.app.operator.put_workspace("late", json!({ "profile": "standard" })).await.expect(201);
    relayed.sql.batch_execute("UPDATE carteiro_outbox SET error = NULL WHERE workspace_id = 'late'").await.unwrap();
    let series = [
        "relay_rows_total{outcome=\"published\"}",
        "relay_rows_total{outcome=\"refused\"}",
        "relay_up",
        "relay_age_seconds",
    ];
    eventually("the row to be polled for", async || metrics::read(&scraper, series).await == [14.0, 12.0, 1.0, 0.0])
        .await;
    assert_eq!(column(&relayed.app.operator.list("/v1/admin/events?workspaceId=late").await, "type"), ["link.created"]);
}

#[tokio::test]
async fn several_relays_keep_the_order_and_skip_no_row_that_commits_late() {
    let (relayed, receiver) = (Relayed::start("shortn").await, Receiver::start().await);
    relayed.app.api.endpoint(json!({ "url": receiver.url(), "ordering": "strict" })).await;
    let _running = tokio::join!(relayed.relay(), relayed.relay(), relayed.relay(), relayed.app.serve("worker"));
    let slow = relayed.postgres.client().await;
    slow.batch_execute(&format!("BEGIN; {}", insert(300..301))).await.unwrap();
    for first in (0..300).step_by(3) {
        relayed.sql.batch_execute(&insert(first..first + 3)).await.unwrap();
    }
    relayed.until_relayed().await;
    slow.batch_execute("COMMIT").await.unwrap();
    receiver.wait_for(301).await;
    assert_eq!(numbers(&receiver), Vec::from_iter(0..301));
}

#[tokio::test]
async fn more_large_rows_than_fit_in_a_page_are_all_relayed() {
    let relayed = Relayed::start("shortn").await;
    relayed.app.api.endpoint(json!({})).await;
    let padded = "UPDATE carteiro_outbox SET data = json_build_object('n', id, 'text', repeat('x', 250000))";
    relayed.sql.batch_execute(&(insert(0..200) + padded)).await.unwrap();
    let _relay = relayed.relay().await;
    relayed.until_relayed().await;
    assert_eq!((relayed.count("true").await, relayed.app.stored_events().await), (0, 200));
}

#[tokio::test]
async fn an_insert_wakes_a_relay_that_would_not_poll_for_an_hour() {
    let relayed = Relayed::start("shortn").await;
    let relay = relayed.app.run(&["relay", "postgres", "--poll-every", "1h"]);
    relay.line_with("relaying rows").await;
    for number in 0..3 {
        relayed.sql.batch_execute(&insert(number..number + 1)).await.unwrap();
        relayed.until_relayed().await;
    }
    relay.stop().await;
}

#[tokio::test]
async fn a_row_that_is_not_utf8_or_whose_profile_the_relay_lacks_is_marked_with_that() {
    let mut relayed = Relayed::start("shortn").await;
    relayed.app.api.endpoint(json!({})).await;
    relayed.sql.batch_execute("CREATE DATABASE bytes TEMPLATE template0 ENCODING SQL_ASCII").await.unwrap();
    relayed.sql = relayed.postgres.client_of("bytes").await;
    relayed.sql.batch_execute(&format!("{SCHEMA} GRANT ALL ON carteiro_outbox TO relay")).await.unwrap();
    relayed.app.set("CARTEIRO_RELAY_URL", relayed.postgres.url() + "?dbname=bytes");
    let _relay = relayed.relay().await;
    relayed.app.operator.put_workspace("newer", json!({})).await.expect(201);
    let of_newer_file = doc! { "$set": { "profile": "acme" } };
    relayed.app.collection("workspaces").update_one(doc! { "_id": "newer" }, of_newer_file).await.unwrap();
    let changes = r#"UPDATE carteiro_outbox SET data = E'{"name":"Jos\xe9"}' WHERE id = 1;
                     UPDATE carteiro_outbox SET workspace_id = 'newer' WHERE id = 2;
                     UPDATE carteiro_outbox SET data = '{"name":"José"}' WHERE id = 3"#;
    relayed.sql.batch_execute(&(insert(0..3) + changes)).await.unwrap();
    relayed.until_relayed().await;
    let marked = relayed.sql.query("SELECT error FROM carteiro_outbox ORDER BY id", &[]).await.unwrap();
    let reasons = Vec::from_iter(marked.iter().map(|row| row.get::<_, &str>(0)));
    let expected = [
        "`data` is wrong: it is not text in UTF-8",
        "`workspace_id` is wrong: its profile, acme, is not in this process's file",
    ];
    assert_eq!(Vec::from_iter(reasons.iter().map(|reason| reason.trim_end_matches('.'))), expected);
    assert_eq!(relayed.app.collections_holding("José").await, ["events"]);
}
