//! The operator's stored keys, and what they leave in the audit log.

use std::time::Duration;

use bson::doc;
use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use crate::{
    harness::{Api, TestApp, WORKSPACE, column, text},
    openapi,
};

const KEYS: &str = "/v1/admin/keys";

/// Each collection's digest, but for those that background tasks and probes write.
pub async fn stored(app: &TestApp) -> bson::Document {
    let mut digests =
        app.database.run_command(doc! { "dbHash": 1 }).await.unwrap().get_document("collections").unwrap().clone();
    digests.remove("locks");
    digests
}

#[tokio::test]
async fn a_key_is_shown_once_stored_as_a_hash_listed_and_revoked() {
    let app = TestApp::start().await;
    let (keyed, fields) =
        (app.operator.with("Idempotency-Key", "once"), json!({ "name": " Billing ", "access": " FULL " }));
    let created = keyed.post(KEYS, fields.clone()).await.expect(201);
    assert_eq!(keyed.post(KEYS, fields).await.expect(201), created);
    let (id, key) = (text(&created["id"]), text(&created["key"]));
    assert_eq!(app.collections_holding(&key).await, [""; 0]);
    let listed = json!({
        "id": id, "name": "Billing", "access": "full", "hint": key[key.len() - 4..], "works": true,
        "createdBy": "operator", "createdAt": app.clock.now(), "expiresAt": null,
    });
    assert_eq!(app.operator.list(KEYS).await, [listed]);

    let holder = app.anonymous.with_key(&key);
    holder.try_publish(json!({})).await.expect(202);
    holder.with("Carteiro-Workspace", WORKSPACE).try_endpoint(json!({})).await.expect(201);
    assert_eq!(holder.get("/metrics").await.status, 200);
    holder.delete(&format!("{KEYS}/{id}")).await.expect(204);
    holder.get(KEYS).await.refused(401, "unauthorized");
    app.operator.delete(&format!("{KEYS}/{id}")).await.refused(404, "not_found");
}

#[tokio::test]
async fn a_bad_key_is_refused_by_field() {
    let app = TestApp::start().await;
    for (field, value) in [
        ("name", json!(" ")),
        ("name", json!("x".repeat(201))),
        ("access", json!(null)),
        ("access", json!("write")),
        ("expiresAt", json!("tomorrow")),
        ("expiresAt", json!(app.clock.now())),
    ] {
        let fields = crate::harness::merged(json!({ "name": "Key", "access": "read" }), json!({ field: value }));
        app.operator.post(KEYS, fields).await.invalid(field);
    }
    app.operator.post(KEYS, json!({ "name": "Key", "scopes": [] })).await.refused_on(422, "unknown_field", "scopes");
    app.anonymous.with_key("cok_unknown").try_publish(json!({})).await.refused(401, "unauthorized");
    let filler = (0..1_000).map(|number| doc! { "hash": number });
    app.collection("operator_keys").insert_many(filler).await.unwrap();
    app.operator.post(KEYS, json!({ "name": "Key", "access": "read" })).await.refused(409, "limit_reached");
}

#[tokio::test]
async fn stored_keys_work_with_none_in_the_environment_and_open_the_reference() {
    let mut app = TestApp::start().await;
    let keys = [app.with_operator_key("read").await, app.with_operator_key("publish").await];
    app.set("CARTEIRO_API_DOCS", "operator");
    let app = app.restart_with("CARTEIRO_OPERATOR_KEY", "").await;
    let [reader, publisher] = keys.map(|api| app.anonymous.with("Authorization", api.sends("Authorization")));
    app.operator.get(KEYS).await.refused(401, "unauthorized");
    publisher.try_publish(json!({})).await.expect(202);
    assert_eq!([reader.get("/openapi.json").await.status, publisher.get("/openapi.json").await.status], [200, 401]);
}

#[tokio::test]
async fn one_value_in_two_variables_can_do_what_both_can() {
    let mut app = TestApp::start().await;
    app.set("CARTEIRO_PUBLISH_KEY", "both");
    let app = app.restart_with("CARTEIRO_METRICS_KEY", "both").await;
    let both = app.anonymous.with_key("both");
    assert_eq!(
        [both.try_publish(json!({})).await.status, both.get("/metrics").await.status, both.get(KEYS).await.status],
        [202, 200, 403]
    );
}

#[tokio::test]
async fn a_key_stops_at_its_expiry_even_if_it_was_just_used() {
    let app = TestApp::start().await;
    let end = app.clock.now() + Duration::from_hours(1);
    // The same instant, in another zone.
    let typed = end.shifted(120).to_string().replace('Z', "+02:00");
    let of_operator =
        app.operator.post(KEYS, json!({ "name": "Key", "access": "full", "expiresAt": typed })).await.expect(201);
    let api_keys = format!("/v1/admin/workspaces/{WORKSPACE}/api-keys");
    let of_workspace =
        app.operator.post(&api_keys, json!({ "scopes": ["webhooks:read"], "expiresAt": typed })).await.expect(201);
    app.operator
        .post(&api_keys, json!({ "scopes": ["webhooks:read"], "expiresAt": app.clock.now() }))
        .await
        .invalid("expiresAt");
    let holders = [of_operator, of_workspace]
        .map(|it| app.anonymous.with_key(&text(&it["key"])).with("Carteiro-Workspace", WORKSPACE));

    app.clock.advance(Duration::from_hours(1) - Duration::from_millis(1));
    for (status, works) in [(200, true), (401, false)] {
        for (holder, list) in holders.iter().zip([KEYS, &api_keys]) {
            assert_eq!(holder.get("/v1/webhooks").await.status, status);
            let listed = &app.operator.list(list).await[0];
            assert_eq!((&listed["works"], &listed["expiresAt"]), (&json!(works), &json!(end)));
        }
        app.clock.advance(Duration::from_millis(1));
    }
}

#[tokio::test]
async fn a_key_that_is_in_use_is_refused_by_every_process_once_its_revocation_has_answered() {
    let app = TestApp::start().await;
    let (holder, (_server, other)) = (app.with_operator_key("publish").await, app.serve("api").await);
    let there = other.with("Authorization", holder.sends("Authorization"));
    let key = format!("{KEYS}/{}", text(&app.operator.list(KEYS).await[0]["id"]));
    let keep_using = async {
        loop {
            there.try_publish(json!({})).await;
        }
    };
    there.try_publish(json!({})).await.expect(202);
    tokio::select! {
        revoked = app.operator.delete(&key) => revoked.expect(204),
        never = keep_using => never,
    };
    for api in [&there, &holder] {
        api.try_publish(json!({})).await.refused(401, "unauthorized");
    }
}

/// A real id for each of a path's parameters that has one here.
async fn furnish(app: &TestApp, receiver: &Receiver) -> (Vec<(&'static str, String)>, [String; 5]) {
    let acting = app.operator.with("Carteiro-Workspace", WORKSPACE);
    let fields = json!({
        "url": receiver.url(), "events": [], "headers": { "X-Token": "header-secret" },
        "auth": { "type": "basic", "username": "user", "password": "basic-secret" },
    });
    let endpoint = acting.try_endpoint(fields).await.expect(201);
    let own =
        app.operator.post("/v1/admin/webhooks", json!({ "name": "Own", "url": receiver.url() })).await.expect(201);
    let invited = acting
        .post("/v1/organization/invitations", json!({ "email": "a@example.com", "role": "admin" }))
        .await
        .expect(201);
    let path = format!("/v1/webhooks/{}", text(&endpoint["id"]));
    let test = acting.post(&format!("{path}/test"), json!({})).await.expect(202);
    app.deliver_due().await;
    let ids = vec![
        ("/v1/admin/webhooks/{endpoint}", format!("/v1/admin/webhooks/{}", text(&own["id"]))),
        ("{endpoint}", text(&endpoint["id"])),
        ("{delivery}", text(&test["deliveryId"])),
        ("{event}", text(&test["eventId"])),
        ("{invitation}", text(&invited["id"])),
        ("{workspace}", WORKSPACE.into()),
        ("{profile}", "standard".into()),
    ];
    let token = text(&invited["url"]).rsplit('/').next().unwrap().into();
    (ids, [text(&endpoint["secret"]), text(&own["secret"]), token, "header-secret".into(), "basic-secret".into()])
}

#[tokio::test]
async fn a_read_key_changes_nothing_and_reads_no_secret_on_any_route() {
    let (app, document) = openapi::start().await;
    // A profile whose secrets can be read again.
    app.operator.delete(&format!("/v1/admin/workspaces/{WORKSPACE}")).await.expect(204);
    app.clock.advance(Duration::from_mins(1));
    app.purge().await;
    app.operator.put_workspace(WORKSPACE, json!({ "profile": "userkit" })).await.expect(201);
    let receiver = Receiver::start().await;
    let (ids, secrets) = furnish(&app, &receiver).await;
    let reader =
        app.with_operator_key("read").await.with("Carteiro-Workspace", WORKSPACE).with("X-HTTP-Method-Override", "GET");
    let full = app.operator.with("Carteiro-Workspace", WORKSPACE);
    let before = stored(&app).await;

    let (mut read, mut with_secrets) = (0, 0);
    for (method, path, _) in openapi::operations(&document).filter(|(.., it)| it["security"] != json!([])) {
        let path = ids.iter().fold(path.clone(), |path, (name, id)| path.replace(name, id)).replace(['{', '}'], "");
        let reply = reader.send(&method, &path, "").await;
        assert!(secrets.iter().all(|secret| !reply.text.contains(secret)), "{reply:?}");
        if method != "GET" {
            assert!(reply.refused(403, "forbidden").contains("may only read"), "{reply:?}");
            continue;
        }
        let whole = full.get(&path).await;
        if secrets.iter().any(|secret| whole.text.contains(secret)) {
            reply.refused(403, "forbidden");
            with_secrets += 1;
        } else {
            assert_eq!(reply.status, whole.status, "{reply:?}");
            read += usize::from(reply.status == 200);
        }
    }
    assert!(read > 30 && with_secrets == 3, "{read} {with_secrets}");
    assert_eq!(stored(&app).await, before);
}

async fn changes(api: &Api) -> Vec<Value> {
    let mut entries = api.pages("/v1/admin/audit-log?limit=4").await.concat();
    entries.reverse();
    entries.iter().map(|it| json!([it["actor"]["name"], it["action"], it["workspaceId"], it["changes"]])).collect()
}

#[tokio::test]
async fn the_audit_log_has_what_operators_changed_under_the_names_of_their_keys() {
    let app = TestApp::start().await;
    let (full, known) = (app.with_operator_key("full").await, changes(&app.operator).await.len());
    app.api.endpoint(json!({})).await;
    full.with("Carteiro-Workspace", WORKSPACE).endpoint(json!({})).await;
    for (name, status) in [("Shop", 201), ("Shop", 200), ("Store", 200)] {
        full.put("/v1/admin/workspaces/shop", json!({ "name": name })).await.expect(status);
    }
    let event_type = "/v1/admin/profiles/standard/event-types/invoice.paid";
    for _ in 0..2 {
        full.put(event_type, json!({})).await;
    }
    for _ in 0..2 {
        full.delete(event_type).await.expect(204);
    }
    let stamp = bson::Timestamp { time: 0, increment: 0 };
    let row = doc! { "workspaceId": "late", "type": "link.created", "data": "{}", "stamp": stamp };
    app.collection("outbox").insert_many([row.clone(), row]).await.unwrap();
    app.deliver_due().await;
    app.operator.put("/v1/admin/workspaces/late", json!({ "name": "Late" })).await.expect(201);
    let rows = column(&full.list("/v1/admin/outbox/set-aside").await, "id");
    full.post(&format!("/v1/admin/outbox/set-aside/{}/requeue", text(&rows[0])), json!({})).await.expect(202);
    full.delete(&format!("/v1/admin/outbox/set-aside/{}", text(&rows[1]))).await.expect(204);
    full.post("/v1/admin/console-links", json!({ "name": "On call", "access": "read" })).await.expect(201);
    full.delete("/v1/admin/workspaces/shop").await.expect(204);

    let expected = json!([
        ["full", "endpoint.created", WORKSPACE, []],
        ["full", "workspace.created", "shop", []],
        ["full", "workspace.updated", "shop", ["name"]],
        ["full", "event_type.saved", null, []],
        ["full", "event_type.archived", null, []],
        ["operator", "workspace.created", "late", []],
        ["full", "outbox_row.requeued", "late", []],
        ["full", "outbox_row.discarded", null, []],
        ["full", "console_link.created", null, []],
        ["full", "workspace.deleted", null, []],
    ]);
    let all = changes(&app.operator).await;
    assert_eq!((json!(all[known..]), &all[known - 1][1]), (expected, &json!("operator_key.created")));
    let theirs = column(&app.api.list("/v1/audit-log").await, "action");
    assert_eq!(json!(theirs), json!(["endpoint.created", "endpoint.created", "key.created", "member.added"]));

    app.clock.advance(Duration::from_mins(1));
    app.purge().await;
    let left = app.operator.list("/v1/admin/audit-log").await;
    assert_eq!((&left[0]["target"], left.iter().any(|entry| entry["workspaceId"] == "shop")), (&json!("shop"), false));
}
