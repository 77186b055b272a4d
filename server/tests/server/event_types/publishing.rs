//! Which events a registered type lets in, over REST and through the outbox.

use bson::doc;
use carteiro_outbox::NewEvent;
use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use super::{TYPES, start, types_of};
use crate::harness::{Deployment, WORKSPACE, column, text};

fn enforced() -> Value {
    json!({ "validate": true, "schema": { "required": ["total"], "properties": { "total": { "type": "integer" } } } })
}

#[tokio::test]
async fn each_change_on_one_process_holds_on_another_in_the_very_next_request() {
    let mut deployment = Deployment::new().await;
    deployment.set("CARTEIRO_DEFAULT_PROFILE", " standard ");
    let ((_one, one), (_other, other)) = tokio::join!(deployment.serve("api"), deployment.serve("all"));
    let receiver = Receiver::start().await;
    let created = one.put_workspace(WORKSPACE, json!({ "endpoints": [{ "url": receiver.url() }] })).await.expect(201);
    assert_eq!(created["profile"], "standard");
    for round in 0..10 {
        let name = format!("invoice.{round}");
        let path = format!("/v1/admin/profiles/standard/event-types/{name}");
        let publish = async || other.try_publish(json!({ "type": name })).await;
        // Each publish leaves the other process with the old answer freshly cached.
        publish().await.refused_on(422, "unknown_event_type", "type");
        one.put(&path, json!({})).await.expect(201);
        publish().await.expect(202);
        other.try_endpoint(json!({ "events": [name], "enabled": false, "url": receiver.url() })).await.expect(201);
        publish().await.expect(202);
        one.put(&path, enforced()).await.expect(200);
        publish().await.invalid("data.total");
        one.delete(&path).await.expect(204);
        publish().await.refused(422, "unknown_event_type");
    }
    receiver.wait_for(20).await;
}

#[tokio::test]
async fn data_is_held_to_its_schema_only_where_the_type_asks() {
    let app = start("").await;
    let (receiver, _) = app.listen_to(&[]).await;
    app.register("invoice.paid", enforced()).await;
    app.register("invoice.sent", json!({ "schema": enforced()["schema"] })).await;
    let event = |event_type: &str, data: &Value| json!({ "workspaceId": WORKSPACE, "type": event_type, "data": data });
    // With this much to validate, a request is taken out of its group.
    for padding in [String::new(), "x".repeat(20_000)] {
        let (good, bad) = (json!({ "total": 1, "pad": padding }), json!({ "total": "private", "pad": padding }));
        let message = app.operator.try_publish(event("invoice.paid", &bad)).await.invalid("data.total");
        assert!(message.contains("integer") && !message.contains("private"), "{message}");
        let batch = json!({ "events": [event("invoice.paid", &good), event("invoice.paid", &bad)] });
        app.operator.post("/v1/events/batch", batch).await.invalid("events[1].data.total");
        let keyed = app.operator.with("Idempotency-Key", &padding.len().to_string());
        let (first, again) = tokio::join!(
            keyed.try_publish(event("invoice.paid", &good)),
            keyed.try_publish(event("invoice.paid", &good))
        );
        assert_eq!(first.expect(202), again.expect(202));
        app.operator.try_publish(event("invoice.sent", &bad)).await.expect(202);
    }
    app.deliver_due().await;
    assert_eq!(types_of(&receiver), ["invoice.paid", "invoice.paid", "invoice.sent", "invoice.sent"]);
}

#[tokio::test]
async fn a_repeat_gets_its_first_answer_although_its_type_has_changed_since() {
    let app = start("").await;
    app.register("invoice.paid", json!({})).await;
    let by_header =
        async |key| app.operator.with("Idempotency-Key", key).try_publish(json!({ "type": "invoice.paid" })).await;
    let by_field = async |key| app.operator.try_publish(json!({ "type": "invoice.paid", "idempotencyKey": key })).await;
    let first = [by_header("a").await.expect(202), by_field("b").await.expect(202)];
    app.register("invoice.paid", enforced()).await;
    assert_eq!([by_header("a").await.expect(202), by_field("b").await.expect(202)], first);
    by_header("c").await.invalid("data.total");
    app.archive("invoice.paid").await;
    assert_eq!([by_header("a").await.expect(202), by_field("b").await.expect(202)], first);
    by_field("d").await.refused(422, "unknown_event_type");
    assert_eq!(app.stored_events().await, 2);
}

#[tokio::test]
async fn an_outbox_row_that_fails_its_schema_is_set_aside_until_that_is_changed() {
    let app = start("").await;
    let (receiver, _) = app.listen_to(&[]).await;
    app.register("invoice.paid", enforced()).await;
    for (event_type, data) in [("invoice.paid", "{}"), ("invoice.lost", "{}"), (" invoice.paid ", r#"{"total":1}"#)] {
        app.insert_row(event_type, data).await;
    }
    app.deliver_due().await;
    let rows = app.operator.list("/v1/admin/outbox/set-aside").await;
    assert!(receiver.count() == 1 && text(&rows[0]["reason"]).contains("not in this workspace's catalog"), "{rows:?}");
    assert_eq!(rows[1]["reason"], "`data.total` is required.");

    let requeue = format!("/v1/admin/outbox/set-aside/{}/requeue", text(&rows[1]["id"]));
    app.operator.post(&requeue, json!({})).await.invalid("data.total");
    app.register("invoice.paid", json!({})).await;
    app.operator.post(&requeue, json!({})).await.expect(202);
    let (profile, mut transaction) =
        (app.services.settings.profiles.get("acme").unwrap(), app.services.store.transaction().await.unwrap());
    let input = json!({ "workspaceId": WORKSPACE, "type": "invoice.paid", "data": {} }).to_string();
    let event = NewEvent::parse(serde_json::from_str(&input).unwrap()).unwrap();
    app.services.outbox.record(&mut transaction, profile, &[event]).await.unwrap();
    transaction.commit().await.unwrap();
    app.deliver_due().await;
    assert_eq!(receiver.count(), 3);
}

#[tokio::test]
async fn what_was_owed_before_a_type_was_archived_is_still_delivered() {
    let app = start("").await;
    app.register("invoice.paid", json!({})).await;
    let (receiver, endpoint) = app.listen_to(&["invoice.paid"]).await;
    app.publish_type("invoice.paid").await;
    app.insert_row("invoice.paid", "{}").await;
    app.archive("invoice.paid").await;
    app.insert_row("invoice.paid", "{}").await;
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.count("outbox_set_aside").await), (2, 1));

    app.api.try_endpoint(json!({ "events": ["invoice.paid"] })).await.refused_on(422, "unknown_event_type", "events");
    app.api.patch(&endpoint, json!({ "events": ["invoice.paid", "order.*"] })).await.expect(200);
    app.api.patch(&endpoint, json!({ "events": [] })).await.expect(200);
    let plan =
        json!({ "since": "2020-01-01T00:00:00Z", "eventTypes": ["invoice.paid"], "include": "all", "dryRun": true });
    assert_eq!(app.api.post(&format!("{endpoint}/recover"), plan).await.expect(200)["count"], 2);
}

#[tokio::test]
async fn a_type_for_some_workspaces_does_not_exist_for_the_others() {
    let app = start("unknown_types = 'accept'").await;
    let other = app.other_workspace("other", "acme").await;
    app.register("beta.launched", json!({ "workspaces": [" acme "] })).await;
    app.register("nobody.sees", json!({ "workspaces": [] })).await;
    assert_eq!(column(&app.api.list("/v1/webhooks/events").await, "type"), ["beta.launched"]);
    let (receiver, _) = app.listen_to(&["beta.launched"]).await;
    app.publish_type("beta.launched").await;

    assert!(other.list("/v1/webhooks/events").await.is_empty());
    other.try_endpoint(json!({ "events": ["beta.launched"] })).await.refused(422, "unknown_event_type");
    let theirs = other.endpoint(json!({ "events": ["beta.*"], "url": receiver.url() })).await;
    other.post(&format!("{theirs}/test"), json!({ "type": "beta.launched" })).await.refused(422, "unknown_event_type");
    let event = json!({ "workspaceId": "other", "type": "beta.launched" });
    app.operator.try_publish(event.clone()).await.refused(422, "unknown_event_type");
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.operator.list(TYPES).await.len()), (1, 2));
    app.archive("beta.launched").await;
    app.operator.try_publish(event).await.refused(422, "unknown_event_type");
}

#[tokio::test]
async fn an_accepted_unknown_type_goes_to_those_who_take_everything_like_it() {
    let app = start("unknown_types = 'accept'").await;
    app.register("invoice.paid", json!({})).await;
    let (everything, _) = app.listen_to(&[]).await;
    let (named, _) = app.listen_to(&["invoice.paid"]).await;
    let (wildcard, _) = app.listen_to(&["invoice.*"]).await;
    app.publish_type("invoice.lost").await;
    app.insert_row("order.placed", "{}").await;
    for name in ["webhook.test", "fatura paga", "ação"] {
        app.operator.try_publish(json!({ "type": name })).await.invalid("type");
    }
    app.api.try_endpoint(json!({ "events": ["invoice.lost"] })).await.refused(422, "unknown_event_type");
    app.deliver_due().await;
    assert_eq!(
        json!([&everything, &named, &wildcard].map(types_of)),
        json!([["invoice.lost", "order.placed"], [], ["invoice.lost"]])
    );
}

#[tokio::test]
async fn publishing_reads_a_registered_type_once_and_nothing_for_a_type_of_the_file() {
    let app = start("[profiles.acme.events.'order.placed']").await;
    app.register("invoice.paid", enforced()).await;
    let (_receiver, _) = app.listen_to(&[]).await;
    let reads = async |collection: &str| {
        let namespace = format!("{}.{collection}", app.database.name());
        app.collection("system.profile").count_documents(doc! { "ns": namespace }).await.unwrap()
    };
    app.start_profiling().await;
    app.publish_type("order.placed").await;
    app.insert_row("order.placed", "{}").await;
    app.deliver_due().await;
    assert_eq!((reads("catalogs").await, reads("event_types").await), (0, 0));
    for _ in 0..20 {
        app.operator.try_publish(json!({ "type": "invoice.paid", "data": { "total": 1 } })).await.expect(202);
    }
    assert_eq!(reads("event_types").await, 1);
}

#[tokio::test]
async fn a_schema_is_compiled_when_it_is_first_needed_and_again_only_when_its_text_changes() {
    let app = start("").await;
    let (profile, name) = (app.services.settings.profiles.get("acme").unwrap(), "invoice.paid");
    let input = json!({ "workspaceId": "acme", "type": name, "data": {} }).to_string();
    let event = NewEvent::parse(serde_json::from_str(&input).unwrap()).unwrap();
    let must_compile = async || {
        let registered = app.services.webhooks.event_types().look_up([(&**profile, name)]).await.unwrap();
        let must = event.check_without_schema(profile, &registered, None).unwrap().unwrap().must_compile();
        registered.compiled().await.unwrap();
        must
    };
    app.register(name, enforced()).await;
    assert_eq!([must_compile().await, must_compile().await], [true, false]);
    app.register("order.placed", json!({})).await;
    assert!(!must_compile().await);
    app.register(name, json!({ "validate": true, "schema": { "type": "object" } })).await;
    assert!(must_compile().await);
}

#[tokio::test]
async fn a_registered_type_is_never_published_by_carteiros_own_members() {
    let app = start("").await;
    app.register("member.invited", enforced()).await;
    app.api
        .post("/v1/organization/invitations", json!({ "email": "new@example.com", "role": "admin" }))
        .await
        .expect(201);
    assert_eq!(app.stored_events().await, 0);
}
