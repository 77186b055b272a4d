use carteiro_model::{Role, Scope};
use serde_json::{Value, json};

use super::{DAY, SECOND, escaped, event, found, found_in, listen, publish, start};
use crate::harness::{TestApp, WORKSPACE, column, text};

const NOTHING: [Value; 0] = [];

#[tokio::test]
async fn every_kind_of_id_finds_its_event_under_every_profile_however_it_was_pasted() {
    for (profile, event_type) in
        [("shortn", "link.created"), ("userkit", "contact.identified"), ("logged", "link.created")]
    {
        let app = start(profile).await;
        let (_receiver, endpoint) = listen(&app, json!({ "events": [event_type] })).await;
        let about = json!({ "type": "contact", "id": "cus 1" });
        let by_aggregate =
            publish(&app, json!({ "type": event_type, "aggregate": about, "data": { "id": "inner" } })).await;
        let by_data =
            publish(&app, json!({ "type": event_type, "data": { "id": "in_4711" }, "idempotencyKey": "own" })).await;
        let with_header = app.operator.with("Idempotency-Key", "header");
        let by_header = text(&with_header.try_publish(json!({ "type": event_type })).await.expect(202)["id"]);
        publish(&app, json!({ "type": event_type, "data": { "id": 7, "note": "in_4711" } })).await;
        app.deliver_due().await;
        let automatic = text(&app.api.list(&format!("{endpoint}/deliveries?eventId={by_data}")).await[0]["id"]);
        let again = app.api.post(&format!("{endpoint}/deliveries/{automatic}/redeliver"), json!({})).await.expect(202);
        let manual = text(&again["deliveryId"]);
        app.clock.advance(DAY * 20);

        for (id, expected, deliveries) in [
            (by_data.as_str(), &by_data, 2),
            ("in_4711", &by_data, 2),
            ("own", &by_data, 2),
            (&automatic, &by_data, 1),
            (&manual, &by_data, 1),
            ("cus 1", &by_aggregate, 1),
            ("header", &by_header, 1),
        ] {
            for pasted in [id.to_owned(), format!("  \"{id}\"\n"), format!("“{id}”"), format!("' {id} '")] {
                assert_eq!(found(&app, &pasted).await, [json!(expected)], "{profile} {pasted}");
                assert_eq!(
                    found_in(&app, &endpoint, &pasted).await,
                    vec![json!(expected); deliveries],
                    "{profile} {pasted}"
                );
            }
            let anywhere = app.operator.list(&format!("/v1/admin/events?search={}", escaped(id))).await;
            assert_eq!(
                (column(&anywhere, "id"), &anywhere[0]["workspaceId"]),
                (vec![json!(expected)], &json!(WORKSPACE))
            );
        }
        let subjects = column(&app.api.list("/v1/event-log").await, "subject");
        assert_eq!(subjects, [Value::Null, Value::Null, json!("in_4711"), json!("cus 1")]);
    }
}

#[tokio::test]
async fn an_entry_of_a_batch_finds_its_batch() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = listen(&app, json!({ "events": ["link.clicked"] })).await;
    let about = json!({ "type": "link", "id": "lnk_1" });
    let entry = publish(&app, json!({ "type": "link.clicked", "aggregate": about, "idempotencyKey": "click" })).await;
    app.deliver_after(SECOND * 20).await;
    let batch = receiver.received()[0].json()["id"].clone();
    for id in [entry.as_str(), &entry.to_uppercase(), "lnk_1", "click"] {
        assert_eq!(
            [found(&app, id).await, found_in(&app, &endpoint, id).await],
            [[batch.clone()], [batch.clone()]],
            "{id}"
        );
    }
    assert_eq!(event(&app, &entry).await["id"], batch);
}

#[tokio::test]
async fn other_text_is_literal_and_is_looked_for_in_the_type_the_status_and_the_body() {
    let app = start("logged").await;
    let (receiver, endpoint) = listen(&app, json!({ "events": ["link.created", "link.deleted"] })).await;
    let odd = r#"^.*$ (a|b) [x] \d {"$ne":1} 100% <b>"#;
    let plain = json!(publish(&app, json!({ "data": { "name": "JOÃO abc" } })).await);
    app.deliver_due().await;
    receiver.answer([418]);
    let refused = json!(publish(&app, json!({ "type": "link.deleted", "data": { "odd": odd } })).await);
    app.deliver_due().await;
    for (search, expected) in [
        ("joão", vec![plain.clone()]),
        (r#""name":"jo"#, vec![plain.clone()]),
        ("LINK.", vec![refused.clone(), plain]),
        ("Deleted", vec![refused.clone()]),
        (odd, vec![refused.clone()]),
        (".*", vec![refused.clone()]),
        ("a.c", vec![]),
        ("(", vec![refused.clone()]),
        ("$where", vec![]),
    ] {
        assert_eq!(
            [found(&app, search).await, found_in(&app, &endpoint, search).await],
            [expected.clone(), expected],
            "{search}"
        );
    }
    // An id in a body can have these digits too.
    assert!(found(&app, "418").await.contains(&refused) && found_in(&app, &endpoint, "418").await.contains(&refused));

    for list in ["/v1/event-log".into(), format!("{endpoint}/deliveries")] {
        app.api.get(&format!("{list}?search={}", "x".repeat(201))).await.invalid("search");
        app.api.get(&format!("{list}?search=a%00b")).await.invalid("search");
        assert_eq!(app.api.list(&format!("{list}?search=+&since=&until=")).await.len(), 2);
    }
}

#[tokio::test]
async fn a_time_range_has_both_its_ends_and_takes_any_offset() {
    let app = start("logged").await;
    let (_receiver, endpoint) = listen(&app, json!({})).await;
    let mut events = Vec::new();
    for _ in 0..4 {
        events.push((json!(publish(&app, json!({})).await), app.clock.now()));
    }
    let (since, until) = (events[1].1, events[2].1);
    let shifted = until.shifted(180).to_string().replace('Z', "+03:00");
    for (list, field) in [("/v1/event-log".into(), "id"), (format!("{endpoint}/deliveries"), "eventId")] {
        for until in [until.to_string(), escaped(&shifted), shifted.clone()] {
            let pages = app.api.pages(&format!("{list}?since={since}&until={until}&limit=1")).await;
            assert_eq!(column(&pages.concat(), field), [events[2].0.clone(), events[1].0.clone()]);
        }
        app.api.get(&format!("{list}?since={until}&until={since}")).await.invalid("until");
        app.api.get(&format!("{list}?since=yesterday")).await.invalid("since");
    }
    let expected = json!({
        "id": events[3].0, "workspaceId": WORKSPACE, "type": "link.created", "createdAt": events[3].1,
        "environment": "live", "subject": null, "channels": [], "erased": false, "uid": null,
    });
    assert_eq!(app.api.list("/v1/event-log?type=link.created&limit=1").await, [expected]);
    assert_eq!(app.api.list("/v1/event-log?type=link.deleted").await, NOTHING);
}

#[tokio::test]
async fn a_text_search_stops_with_a_cursor_and_an_id_needs_none() {
    let app = start("logged").await;
    let oldest = json!(publish(&app, json!({ "data": { "id": "in_1", "note": "needle" } })).await);
    let row = app.collection("events").find_one(bson::doc! {}).await.unwrap().unwrap();
    app.clock.advance(SECOND);
    let newer = (0..52_500).map(|_| {
        let id: carteiro_model::EventId = app.clock.new_id();
        bson::doc! { "_id": id, "workspaceId": WORKSPACE, "type": "x", "endpoints": [], "body": row.get("_id") }
    });
    app.collection("events").insert_many(newer).await.unwrap();
    let pages = app.api.pages("/v1/event-log?search=NEEDLE").await;
    assert!(pages.len() > 1 && pages[0].is_empty());
    assert_eq!(column(&pages.concat(), "id"), [oldest]);
    assert_eq!(app.api.pages("/v1/event-log?search=in_1").await.iter().map(Vec::len).collect::<Vec<_>>(), [1]);
}

#[tokio::test]
async fn a_subject_with_very_many_events_pages_through_all_their_deliveries() {
    let app = start("logged").await;
    let (_receiver, endpoint) = listen(&app, json!({})).await;
    let about = |n: usize| json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "id": format!("cus_{}", n % 8 / 7) } });
    app.operator
        .post("/v1/events/batch", json!({ "events": (0..640).map(about).collect::<Vec<_>>() }))
        .await
        .expect(202);
    for _ in ["queued", "finished"] {
        for (subject, count) in [("cus_0", 560), ("cus_1", 80)] {
            let events = found(&app, subject).await;
            assert_eq!((events.len(), found_in(&app, &endpoint, subject).await), (count, events));
        }
        app.deliver_due().await;
    }
}

#[tokio::test]
async fn another_workspaces_event_is_never_found_by_any_key() {
    let app = start("logged").await;
    let (_receiver, endpoint) = listen(&app, json!({ "events": ["link.created", "link.clicked"] })).await;
    let id = publish(&app, json!({ "data": { "id": "in_1", "note": "private" }, "idempotencyKey": "key" })).await;
    let entry = publish(&app, json!({ "type": "link.clicked" })).await;
    app.deliver_after(SECOND * 20).await;
    let delivery = text(&app.log(&endpoint).await[1]["id"]);
    let manual = app.api.post(&format!("{endpoint}/deliveries/{delivery}/redeliver"), json!({})).await.expect(202);

    let other = app.other_workspace("other", "logged").await;
    let theirs = other.endpoint(json!({})).await;
    for key in [&id, &entry, &delivery, &text(&manual["deliveryId"]), "in_1", "key", "private"] {
        assert!(!found(&app, key).await.is_empty());
        assert_eq!(other.list(&format!("/v1/event-log?search={key}")).await, NOTHING);
        assert_eq!(other.list(&format!("{theirs}/deliveries?search={key}")).await, NOTHING);
        assert_eq!(app.operator.list(&format!("/v1/admin/events?search={key}&workspaceId=other")).await, NOTHING);
        other.get(&format!("/v1/event-log/{key}")).await.refused(404, "not_found");
        let send = json!({ "endpointId": super::id_of(&theirs) });
        other.post(&format!("/v1/event-log/{key}/send"), send).await.refused(404, "not_found");
        other.post("/v1/erasures", json!({ "eventId": key })).await.refused(404, "not_found");
    }
    assert_eq!(other.post("/v1/erasures", json!({ "subject": "in_1" })).await.expect(202)["events"], 0);
    assert_eq!(event(&app, &id).await["erased"], false);
    other.get(&format!("/v1/event-log?workspaceId={WORKSPACE}")).await.refused(404, "not_found");
    other.get("/v1/admin/events?search=in_1").await.refused(403, "forbidden");
    app.operator.get("/v1/admin/events?workspaceId=nobody").await.refused(404, "not_found");

    app.operator.try_publish(json!({ "workspaceId": "other", "data": { "id": "in_1" } })).await.expect(202);
    for search in ["in_1", "link.created"] {
        let everywhere = app.operator.list(&format!("/v1/admin/events?search={search}")).await;
        assert_eq!(column(&everywhere, "workspaceId"), ["other", WORKSPACE]);
    }
}

#[tokio::test]
async fn reading_takes_the_read_scope_and_sending_or_erasing_the_write_scope() {
    let app = start("logged").await;
    let (_receiver, endpoint) = listen(&app, json!({})).await;
    let id = publish(&app, json!({})).await;
    let with =
        async |scope| app.anonymous.with_key(&app.new_key(WORKSPACE, "a@example.com", Role::Admin, &[scope]).await);
    let (reader, stranger) = (with(Scope::WebhooksRead).await, with(Scope::LinksRead).await);
    for path in ["/v1/event-log", &format!("/v1/event-log/{id}"), "/v1/audit-log"] {
        assert_eq!(
            [reader.get(path).await.status, stranger.get(path).await.status, app.anonymous.get(path).await.status],
            [200, 403, 401]
        );
    }
    assert_eq!(reader.post("/v1/erasures", json!({ "eventId": id })).await.status, 403);
    assert_eq!(
        reader.post(&format!("/v1/event-log/{id}/send"), json!({ "endpointId": super::id_of(&endpoint) })).await.status,
        403
    );
}
