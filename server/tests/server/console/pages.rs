use std::time::Duration;

use bson::doc;
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use serde_json::json;

use super::{assert_says, words};
use crate::{
    harness::{TestApp, WORKSPACE, text},
    indexes::assert_all_used_an_index,
};

const TYPE: &str = "/v1/admin/profiles/standard/event-types/invoice.paid";
const SAVE: &str = "/console/event-types/save";

#[tokio::test]
async fn the_overview_says_whether_everything_is_all_right() {
    let app = TestApp::start().await;
    let ((_receiver, _), console) = (app.endpoint_answering([204, 204, 503]).await, app.console("read").await);
    app.operator.publish_many("link.created", 3).await;
    app.clock.advance(Duration::from_mins(3));
    let stalled =
        ["not being sent as they should", "No worker has been heard from", "has waited 3 min", "Live workers 0"];
    assert_says(&console.get("/console").await, 200, &stalled);

    app.workers_were_up_until(app.clock.now()).await;
    let worker = app.spawn_worker(Timing::default());
    let well = ["Everything is all right", "Oldest waiting work None", "Live workers 1", "2 succeeded 1 failed"];
    eventually("the worker to show", async || {
        let words = words(&console.get("/console").await);
        well.iter().all(|it| words.contains(it))
    })
    .await;
    drop(worker);
    app.clock.advance(Duration::from_secs(31));
    assert_says(&console.get("/console").await, 200, &["Live workers 0"]);

    app.collection("outbox").insert_one(doc! { "workspaceId": WORKSPACE }).await.unwrap();
    app.deliver_due().await;
    let page = console.get("/console").await;
    assert_says(
        &page,
        200,
        &[
            "One row of the outbox was set aside",
            "Failing endpoints 1",
            "Acme acme Failing The endpoint answered HTTP 503.",
        ],
    );
    app.operator.put_workspace(WORKSPACE, json!({ "webhooksEnabled": false })).await.expect(200);
    app.deliver_after(Duration::from_hours(3)).await;
    assert_says(
        &console.get("/console").await,
        200,
        &["Ready to be sent None", "Held by a closed gate 2 h", "2 succeeded 2 failed"],
    );
}

#[tokio::test]
async fn one_box_finds_any_event_delivery_subject_or_workspace() {
    let app = TestApp::start().await;
    let ((_receiver, endpoint), console) = (app.endpoint_answering([500]).await, app.console("read").await);
    let shop = json!({ "name": "Éclair <b>Shop</b>", "ownerEmail": "baker@example.com", "webhooksEnabled": false });
    app.operator.put_workspace("shop-7", shop).await.expect(201);
    let event = text(
        &app.operator
            .try_publish(json!({ "data": { "id": "in_4711" }, "idempotencyKey": "order-9" }))
            .await
            .expect(202)["id"],
    );
    app.deliver_due().await;
    let search = async |typed: &str| {
        console
            .get(&format!(
                "/console/search?search={}",
                String::from_iter(form_urlencoded::byte_serialize(typed.as_bytes()))
            ))
            .await
    };
    for typed in [" “in_4711” ", &event, &text(&app.log(&endpoint).await[0]["id"]), "order-9", "LINK.CREA"] {
        assert_says(&search(typed).await, 200, &[&format!("link.created {event} Acme acme in_4711 Pending")]);
    }
    for typed in ["shop-", "eclair", " Baker@Example.com "] {
        assert_says(&search(typed).await, 200, &["Éclair &lt;b&gt;Shop&lt;/b&gt; shop-7 shortn Held"]);
    }
    assert_says(&search(endpoint.rsplit('/').next().unwrap()).await, 200, &["Acme acme shortn Sending"]);
    assert_says(&search(&app.record("link.created").await.to_string()).await, 200, &["waiting in the outbox"]);
    assert_says(&search("<script>.*").await, 200, &["Results for “&lt;script&gt;.*”", "No event matches"]);
    assert_says(&search(&"x".repeat(300)).await, 422, &["at most 200 characters"]);
    assert_says(&console.get("/console/search?search=in_4711&workspace=shop-7").await, 200, &["No event matches"]);
    for missing in [
        "nothing",
        "workspaces/gone",
        "workspaces/a.b",
        "workspaces/acme/events/evt_0",
        "outbox/1",
        "event-types?profile=x",
    ] {
        assert_says(&console.get(&format!("/console/{missing}")).await, 404, &["Go to the overview"]);
    }
}

#[tokio::test]
async fn a_delivery_is_retried_or_redelivered_from_its_event_and_a_stale_button_says_so() {
    let app = TestApp::start().await;
    let ((receiver, endpoint), console) = (app.endpoint_answering([500, 204]).await, app.console("full").await);
    let page = format!("/console/workspaces/{WORKSPACE}/events/{}", app.publish().await);
    app.deliver_due().await;
    let delivery = text(&app.log(&endpoint).await[0]["id"]);
    let fields = [("endpoint", endpoint.rsplit('/').next().unwrap()), ("delivery", &delivery), ("key", "one form")];
    assert_says(
        &console.submit(&format!("{page}/retry"), &fields).await,
        200,
        &["The delivery is due now.", "Attempt 1"],
    );
    app.deliver_due().await;
    assert_says(
        &console.post(&format!("{page}/retry"), &fields).await,
        409,
        &["has ended in the meantime", "Accepted with HTTP 204"],
    );
    for _ in 0..2 {
        assert_says(&console.submit(&format!("{page}/redeliver"), &fields).await, 200, &["queued again"]);
    }
    app.deliver_due().await;
    assert_eq!(receiver.count(), 3);
    assert_says(
        &console.get("/console/audit-log").await,
        200,
        &["Retried a delivery to “Orders”", "Acme acme On call"],
    );
}

#[tokio::test]
async fn the_editor_saves_a_type_and_overwrites_nothing_that_its_user_has_not_seen() {
    let app = TestApp::start().await;
    let console = app.console("full").await;
    let typed = [
        ("profile", "standard"),
        ("name", " invoice.paid "),
        ("description", "Paid."),
        ("description-pt", "Paga."),
        ("example", "{\r\n \"total\": 1.10}"),
        ("schema", r#"{"required":["total"]}"#),
        ("validate", "true"),
        ("restricted", "true"),
        ("workspaces", "a, b\r\nc"),
    ];
    let with = |changes: &[(&'static str, &'static str)]| [&typed, changes].concat();
    for (change, message) in [
        (("name", "not a name"), "as in invoice.paid"),
        (("example", "{\n,"), "See line 2, column 1"),
        (("example", "{}"), "`example.total` is required"),
        (("schema", r#"{"type":"text"}"#), "`schema.type` is wrong"),
        (("workspaces", "a.b"), "An ID is 1 to 64"),
    ] {
        assert_says(&console.post(SAVE, &with(&[change])).await, 422, &[message, "Paga."]);
    }
    for _ in 0..2 {
        assert_says(&console.submit(SAVE, &typed).await, 200, &["The type was saved.", "Validated 3 workspaces"]);
    }
    let saved = app.operator.get(TYPE).await;
    assert!(saved.text.contains("{\n \"total\": 1.10}"), "{}", saved.text);
    let saved = saved.expect(200);
    assert_eq!(
        json!([saved["description"], saved["workspaces"]]),
        json!([{ "en": "Paid.", "pt": "Paga." }, ["a", "b", "c"]])
    );
    assert_says(
        &console.post(SAVE, &with(&[("description", "Another.")])).await,
        409,
        &["This name is in use already"],
    );

    app.clock.advance(Duration::from_secs(1));
    app.operator.put(TYPE, json!({ "description": "Theirs.", "example": { "total": 2 } })).await.expect(200);
    let (opened_at, now) = (text(&saved["updatedAt"]), app.clock.now().to_string());
    let edit = |at, example| {
        [
            ("profile", "standard"),
            ("name", "invoice.paid"),
            ("updatedAt", at),
            ("example", example),
            ("description", "Ours."),
        ]
    };
    assert!(console.post(SAVE, &edit(&opened_at, "{")).await.text.contains(&format!("value=\"{opened_at}\"")));
    let refused = console.post(SAVE, &edit(&opened_at, "{}")).await;
    assert_says(&refused, 409, &["Someone else changed this type", "Ours."]);
    assert!(refused.text.contains(&format!("value=\"{now}\"")));
    console.submit(SAVE, &edit(&now, "{\r\n  \"total\": 2\r\n}")).await;
    assert!(app.operator.get(TYPE).await.text.contains(r#""description":"Ours.","example":{"total":2}"#));

    assert_says(
        &console.submit("/console/event-types/archive", &typed).await,
        200,
        &["The type was archived.", "no event types yet"],
    );
    assert_says(
        &console.get("/console/event-types?archived=true&search=ICE.P").await,
        200,
        &["invoice.paid Ours. Archived"],
    );
    assert_says(&console.get("/console/event-types?archived=true&search=ice_p").await, 200, &["No type matches"]);
    assert_says(
        &console.get("/console/event-types/editor?profile=shortn&name=link.created").await,
        200,
        &["changed only there"],
    );
}

#[tokio::test]
async fn rows_that_were_set_aside_are_read_requeued_and_discarded() {
    let app = TestApp::start().await;
    let (console, stamp) = (app.console("full").await, bson::Timestamp { time: 0, increment: 0 });
    let row = |workspace| doc! { "workspaceId": workspace, "type": "link.created", "data": r#"{"a":"</pre>"}"#, "stamp": stamp };
    app.collection("outbox").insert_many(["late", "late", "late", "never"].map(row)).await.unwrap();
    app.deliver_due().await;
    let rows = app.operator.list("/v1/admin/outbox/set-aside").await;
    let [late, never] = ["late", "never"]
        .map(|id| format!("/console/outbox/{}", text(&rows.iter().find(|it| it["workspaceId"] == id).unwrap()["id"])));
    assert_says(&console.get(&late).await, 200, &["There is no such workspace", "&lt;/pre&gt;"]);
    assert_says(
        &console.post(&format!("{late}/requeue"), &[]).await,
        422,
        &["This was refused: There is no such workspace"],
    );
    app.operator.put_workspace("late", json!({})).await.expect(201);
    assert_says(&console.submit(&format!("{late}/requeue"), &[]).await, 200, &["The row was published."]);
    assert_says(&console.post("/console/outbox/requeue", &[]).await, 200, &["Requeued: 2. Still wrong: 1."]);
    assert_says(
        &console.submit(&format!("{never}/discard"), &[]).await,
        200,
        &["discarded", "No rows have been set aside"],
    );
    assert_says(&console.post(&format!("{never}/discard"), &[]).await, 404, &["It no longer exists"]);
    assert_eq!(app.count("outbox").await, 3);
}

#[tokio::test]
async fn a_form_makes_one_key_which_is_shown_once_and_expires_as_chosen() {
    let app = TestApp::start().await;
    let (console, fields) =
        (app.console("full").await, [("name", "Billing"), ("access", "publish"), ("days", "30"), ("key", "one form")]);
    assert_says(&console.post("/console/keys/create", &fields[1..]).await, 422, &["Fill in this field."]);
    let shown = words(&console.post("/console/keys/create", &fields).await);
    let key = shown.split(' ').find(|word| word.starts_with("cok_")).unwrap();
    let again = console.post("/console/keys/create", &fields).await;
    assert_says(&again, 409, &["had already been sent"]);
    assert!(!again.text.contains(key) && !console.get("/console/keys").await.text.contains(key));
    app.anonymous.with_key(key).try_publish(json!({})).await.expect(202);
    let (listed, month) = (app.operator.list("/v1/admin/keys").await, app.clock.now() + Duration::from_hours(30 * 24));
    assert_eq!(json!([listed.len(), listed[0]["createdBy"], listed[0]["expiresAt"]]), json!([1, "On call", month]));
    assert_says(
        &console.submit("/console/keys/revoke", &[("id", &text(&listed[0]["id"]))]).await,
        200,
        &["The key was revoked."],
    );

    let admin = app.signed_in(json!({})).await;
    assert_eq!(admin.call("create_key", "scopes[]=webhooks:read&days=30").await.status, 200);
    assert_eq!(
        app.operator.list(&format!("/v1/admin/workspaces/{WORKSPACE}/api-keys")).await[0]["expiresAt"],
        json!(month)
    );
}

#[tokio::test]
async fn every_page_reads_by_index_and_no_more_than_it_shows() {
    let app = TestApp::start().await;
    let ((_receiver, _), console) = (app.endpoint_answering([204]).await, app.console("full").await);
    for number in 0..40 {
        app.operator
            .put(&format!("/v1/admin/workspaces/w{number}"), json!({ "name": format!("Shop {number}") }))
            .await
            .expect(201);
    }
    app.operator.publish_many("link.created", 200).await;
    app.deliver_due().await;
    app.operator.publish_many("link.created", 200).await;
    let event = text(&app.operator.try_publish(json!({ "data": { "id": "in_4711" } })).await.expect(202)["id"]);

    app.start_profiling().await;
    let (workspace, of_event) = (format!("workspaces/{WORKSPACE}"), format!("workspaces/{WORKSPACE}/events/{event}"));
    let lists = ["", "failing-endpoints", "workspaces", "event-types", "outbox", "keys", "webhooks", "audit-log"];
    for page in lists.into_iter().chain(["search?search=in_4711", &workspace, &of_event]) {
        assert_eq!(console.get(&format!("/console/{page}")).await.status, 200, "{page}");
    }
    assert_all_used_an_index(&app).await;
}

#[tokio::test]
async fn the_overview_reads_no_further_than_its_limit_however_many_have_work() {
    let app = TestApp::start().await;
    let (console, stamp) = (app.console("read").await, bson::Timestamp { time: 0, increment: 0 });
    let rows = (0..6_000).map(|number| doc! { "workspaceId": format!("w{number}"), "stamp": stamp });
    app.collection("outbox").insert_many(rows).await.unwrap();
    let due = |_| doc! { "queueKey": app.clock.new_id::<carteiro_model::EndpointId>(), "dueAt": app.clock.now() };
    app.collection("queue").insert_many((0..6_000).map(due)).await.unwrap();
    app.start_profiling().await;
    assert_says(&console.get("/console").await, 200, &["Only the first 2,000 endpoints and workspaces"]);
    app.stop_profiling().await;
    let profile = app.collection("system.profile");
    let widest = profile.find_one(doc! {}).sort(doc! { "keysExamined": -1 }).await.unwrap().unwrap();
    assert!(widest.get_i32("keysExamined").unwrap() < 4_100, "{widest}");
}
