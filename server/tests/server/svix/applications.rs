use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{APPS, SECOND, SvixError, assert_is_id, at, listen, message, start};
use crate::harness::{column, sorted, text};

fn fields(application: &Value) -> Value {
    json!(["name", "uid", "metadata", "throttleRate", "rateLimit"].map(|field| &application[field]))
}

#[tokio::test]
async fn an_application_is_a_workspace_and_each_api_leaves_the_others_fields_alone() {
    let app = start().await;
    let given = json!({ "name": "Acme", "uid": "acme.eu", "metadata": { "$plan": "pro" }, "throttleRate": 5 });
    let created = app.operator.post(APPS, given).await.expect(201);
    let (id, by_uid) = (text(&created["id"]), format!("{APPS}/acme.eu"));
    assert_is_id(&id, "app_");
    assert_eq!(fields(&created), json!(["Acme", "acme.eu", { "$plan": "pro" }, 5, 5]));
    assert_eq!(app.operator.get(&format!("{APPS}/{id}")).await.expect(200), created);

    let own = format!("/v1/admin/workspaces/{id}");
    app.operator
        .put(&own, json!({ "name": "Acme", "retentionDays": 7, "notifyEmails": ["a@example.com"] }))
        .await
        .expect(200);
    app.clock.advance(SECOND);
    let patched = app.operator.patch(&by_uid, json!({ "name": "Acme Ltd", "rateLimit": null })).await.expect(200);
    assert_eq!(fields(&patched), json!(["Acme Ltd", "acme.eu", { "$plan": "pro" }, null, null]));
    assert_eq!([&patched["createdAt"], &patched["updatedAt"]], [&created["createdAt"], &json!(app.clock.now())]);
    let replaced = app.operator.put(&format!("{APPS}/{id}"), json!({ "name": "Bare" })).await.expect(200);
    assert_eq!(fields(&replaced), json!(["Bare", null, {}, null, null]));
    app.operator.get(&by_uid).await.failed(404, "not_found");
    let workspace = app.operator.get(&own).await.expect(200);
    assert_eq!(
        json!(["profile", "retentionDays", "notifyEmails"].map(|it| &workspace[it])),
        json!(["svix", 7, ["a@example.com"]])
    );

    app.operator.delete(&format!("{APPS}/{id}")).await.expect(204);
    app.operator.get(&own).await.refused(404, "not_found");
    app.other_workspace("elsewhere", "standard").await;
    app.operator.get(&format!("{APPS}/elsewhere")).await.failed(404, "not_found");
    let message = json!({ "eventType": "a", "payload": {} });
    app.operator.post(&format!("{APPS}/elsewhere/msg"), message).await.failed(404, "not_found");
    assert_eq!(app.operator.list(APPS).await.len(), 1);
}

#[tokio::test]
async fn settings_and_the_console_show_what_was_made_by_its_own_names() {
    let app = start().await;
    let fields = json!({ "uid": "acme.eu", "metadata": { "plan": "pro" }, "throttleRate": 4_321 });
    app.operator.patch(&at(""), fields).await.expect(200);
    let (_receiver, endpoint) = listen(&app, json!({ "uid": "main.hook" })).await;
    let sent = message(&app, json!({ "eventId": "in.4711" })).await;
    let (settings, console) = (app.signed_in(json!({})).await.0, app.console("read").await.0);
    for (browser, page, expected) in [
        (&settings, format!("/settings/webhooks/{endpoint}"), "main.hook"),
        (&settings, format!("/settings/events?event={sent}"), "in.4711"),
        (&console, format!("/console/workspaces/acme/events/{sent}"), "in.4711"),
        (&console, "/console/search?search=acme.eu".into(), "/console/workspaces/acme"),
        (&console, "/console/workspaces/acme".into(), "plan: pro"),
        (&console, "/console/workspaces/acme".into(), "4321"),
    ] {
        let shown = browser.get(&page).await;
        assert!(shown.text.contains(expected) || shown.header("location").contains(expected), "{page}: {shown:?}");
    }
}

#[tokio::test]
async fn a_uid_names_one_application_however_many_ask_at_once() {
    let app = start().await;
    let (or_existing, initech) =
        (format!("{APPS}?get_if_exists=true"), |name| json!({ "name": name, "uid": "initech" }));
    let replies = join_all((0..6).map(|_| app.operator.post(&or_existing, initech("First")))).await;
    assert_eq!(sorted(replies.iter().map(|reply| reply.status)), [200, 200, 200, 200, 200, 201]);
    assert!(replies.iter().all(|reply| reply.text == replies[0].text));
    assert_eq!(app.operator.post(&or_existing, initech("Second")).await.expect(200)["name"], "First");
    app.operator.post(APPS, initech("Second")).await.failed(409, "conflict");

    let put = async || app.operator.put(&format!("{APPS}/globex"), json!({ "name": "Globex" })).await;
    assert_eq!([put().await.expect(201)["uid"].clone(), put().await.expect(200)["uid"].clone()], ["globex", "globex"]);
    app.operator.patch(&format!("{APPS}/globex"), json!({ "uid": "initech" })).await.failed(409, "conflict");
    app.operator.post(APPS, json!({ "name": "A", "uid": crate::harness::WORKSPACE })).await.failed(409, "conflict");
    app.operator.put_workspace("initech", json!({ "profile": "svix" })).await.refused_on(409, "conflict", "id");

    let keyed = app.operator.with("Idempotency-Key", "once");
    let first = keyed.post(APPS, json!({ "name": "Keyed" })).await.expect(201);
    assert_eq!(keyed.post(APPS, json!({ "name": "Another body" })).await.expect(201), first);
    assert_eq!(column(&app.operator.list(APPS).await, "name"), ["Acme", "First", "Globex", "Keyed"]);
}

#[tokio::test]
async fn a_wrong_field_is_named() {
    let app = start().await;
    for (place, fields) in [
        ("name", json!({})),
        ("name", json!({ "name": 7 })),
        ("uid", json!({ "name": "A", "uid": "app_mine" })),
        ("uid", json!({ "name": "A", "uid": "a b" })),
        ("uid", json!({ "name": "A", "uid": "a".repeat(257) })),
        ("throttleRate", json!({ "name": "A", "throttleRate": 0 })),
        ("metadata", json!({ "name": "A", "metadata": { "a": "x".repeat(4_096) } })),
    ] {
        app.operator.post(APPS, fields).await.wrong(&format!("body.{place}"));
    }
    app.operator.post(APPS, json!({ "name": "A", "uid": "a".repeat(256) })).await.expect(201);
    app.operator
        .get(&format!("{APPS}?exclude_apps_with_no_endpoints=true"))
        .await
        .wrong("query.exclude_apps_with_no_endpoints");
}

#[tokio::test]
async fn a_message_or_a_portal_request_creates_the_application_that_it_carries() {
    let app = start().await;
    for (uid, path, status) in
        [("one", format!("{APPS}/one/msg"), 202), ("two", "/api/v1/auth/app-portal-access/two".into(), 200)]
    {
        let carrying = |application| json!({ "eventType": "a", "payload": {}, "application": application });
        app.operator.post(&path, carrying(json!(null))).await.failed(404, "not_found");
        app.operator.post(&path, carrying(json!({ "name": "A", "uid": "else" }))).await.wrong("body.application.uid");
        app.operator.post(&path, carrying(json!({ "uid": uid }))).await.wrong("body.application.name");
        for name in ["First", "Second"] {
            app.operator.post(&path, carrying(json!({ "name": name, "uid": uid }))).await.expect(status);
        }
        assert_eq!(app.operator.get(&format!("{APPS}/{uid}")).await.expect(200)["name"], "First");
    }
}

#[tokio::test]
async fn a_message_follows_a_uid_that_has_moved() {
    let app = start().await;
    let create = async |uid| text(&app.operator.post(APPS, json!({ "name": "A", "uid": uid })).await.expect(201)["id"]);
    let publish =
        async || app.operator.post(&format!("{APPS}/initech/msg"), json!({ "eventType": "a", "payload": {} })).await;
    let count = async |id: &str| app.operator.list(&format!("{APPS}/{id}/msg")).await.len();
    let first = create("initech").await;
    publish().await.expect(202);
    app.operator.patch(&format!("{APPS}/initech"), json!({ "uid": "former" })).await.expect(200);
    let second = create("initech").await;
    publish().await.expect(202);
    assert_eq!([count(&first).await, count(&second).await], [1, 1]);
    app.operator.delete(&format!("{APPS}/initech")).await.expect(204);
    publish().await.failed(404, "not_found");
    let third = create("initech").await;
    publish().await.expect(202);
    assert_eq!(count(&third).await, 1);
}
