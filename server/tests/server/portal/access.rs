//! Every server function checks the session, the role and the gates for itself.

use carteiro_model::Role;
use serde_json::{Value, json};

use super::{KEYS, LIST, MEMBERS, encoded, id_of};
use crate::harness::{Browser, TestApp, WORKSPACE, text};

#[derive(Debug)]
struct Form {
    page: String,
    function: &'static str,
    fields: String,
}

const EVENTS: &str = "/settings/events";

/// In an order in which each one can succeed.
async fn every_form(app: &TestApp) -> Vec<Form> {
    let receiver = carteiro_testkit::Receiver::start().await;
    let gone = app.api.endpoint(json!({ "events": ["member.removed"], "url": receiver.url() })).await;
    let event = text(&app.operator.try_publish(json!({ "type": "member.removed" })).await.expect(202)["id"]);
    app.deliver_due().await;
    app.api.delete(&gone).await.expect(204);
    let endpoint = app.api.endpoint(json!({ "events": ["member.removed"] })).await;
    let delivery = text(&app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202)["deliveryId"]);
    let key = text(&app.operator.list(&format!("/v1/admin/workspaces/{WORKSPACE}/api-keys")).await[0]["id"]);
    let member = app.set_role(WORKSPACE, "member@example.com", Role::Member).await.id;
    let invited = json!({ "email": "invited@example.com", "role": "member" });
    let invitation = text(&app.api.post("/v1/organization/invitations", invited).await.expect(201)["id"]);
    let recovery = app.api.post(&format!("{endpoint}/recover"), json!({ "since": app.clock.now() })).await.expect(202);
    let plan = encoded(&json!({ "since": "2026-01-01T00:00:00Z", "event_types": [], "include": "all" }));
    let (page, id) = (endpoint.replace("/v1", "/settings"), format!("id={}", id_of(&endpoint)));
    let opened = encoded(&app.api.get(&endpoint).await.expect(200));
    [
        (LIST, "create_endpoint", "endpoint[name]=New&endpoint[url]=https://hooks.test/".into()),
        (
            &page,
            "update_endpoint",
            format!("opened={opened}&endpoint[name]=New&endpoint[url]=https://hooks.test/orders&revision=0"),
        ),
        (&page, "send_test", id.clone()),
        (&page, "redeliver", format!("{id}&delivery={delivery}")),
        (&page, "retry_delivery", format!("{id}&delivery={delivery}")),
        (&page, "plan_recovery", format!("{id}&since=2026-01-01T00:00")),
        (&page, "start_recovery", format!("{id}&plan={plan}")),
        (EVENTS, "send_event", format!("event={event}&endpoint={}", id_of(&endpoint))),
        (&page, "rotate_secret", id.clone()),
        (&page, "pause_endpoint", id.clone()),
        (&page, "enable_endpoint", id.clone()),
        (&page, "reveal_secret", id.clone()),
        (&page, "cancel_recovery", format!("{id}&recovery={}", text(&recovery["recoveryId"]))),
        (EVENTS, "erase_events", format!("event={event}")),
        (&page, "delete_endpoint", id.clone()),
        (KEYS, "create_key", "scopes[]=webhooks:manage".into()),
        (KEYS, "revoke_key", format!("id={key}")),
        (MEMBERS, "invite_member", "email=new@example.com&role=member&locale=en".into()),
        (MEMBERS, "revoke_invitation", format!("id={invitation}")),
        (MEMBERS, "change_role", format!("id={member}&role=admin")),
        (MEMBERS, "remove_member", format!("id={member}")),
    ]
    .map(|(page, function, fields)| Form { page: page.into(), function, fields })
    .into()
}

/// Those that only an admin may call.
fn every_read(forms: &[Form]) -> [(&'static str, Value); 6] {
    let (list, one) = (json!({ "query": {} }), json!({ "id": id_of(&forms[1].page), "query": {} }));
    let [endpoints, events, activity, keys] =
        ["list_endpoints", "show_events", "list_activity", "list_keys"].map(|name| (name, list.clone()));
    [endpoints, events, activity, keys, ("show_endpoint", one), ("show_catalog", json!({}))]
}

async fn statuses(browser: &Browser, forms: &[Form]) -> Vec<u16> {
    let mut statuses = Vec::new();
    for form in forms {
        statuses.push(browser.call(form.function, &form.fields).await.status);
    }
    statuses
}

#[tokio::test]
async fn every_server_function_and_form_checks_the_session_and_the_role() {
    let app = TestApp::with_profile("userkit").await;
    let (forms, admin) = (every_form(&app).await, app.signed_in(json!({})).await);
    app.set_role(WORKSPACE, "admin@example.com", Role::Member).await;
    for (browser, status) in [(&admin, 403), (&app.browser(), 401)] {
        for (function, arguments) in every_read(&forms) {
            assert_eq!(browser.read(function, arguments).await.status, status, "{function}");
        }
        assert_eq!(statuses(browser, &forms).await, [status; 21]);
        for form in &forms {
            assert_eq!(browser.submit(&form.page, form.function, &form.fields).await.status, status, "{form:?}");
        }
    }
    app.set_role(WORKSPACE, "admin@example.com", Role::Admin).await;
    for (function, arguments) in every_read(&forms) {
        assert!(!admin.read(function, arguments).await.expect(200).to_string().contains("whsec_"));
    }
    assert_eq!(statuses(&admin, &forms).await, [200; 21]);
}

#[tokio::test]
async fn a_closed_gate_stops_every_form_that_provisions_or_sends() {
    let app = TestApp::with_profile("userkit").await;
    let forms = every_form(&app).await;
    let app = app.restart_with("PLATFORM_WEBHOOKS_ENABLED", 0).await;
    assert_eq!(statuses(&app.signed_in(json!({})).await, &forms).await, [&[403; 11][..], &[200; 10]].concat());
}

#[tokio::test]
async fn a_session_reaches_no_other_workspace() {
    let app = TestApp::with_profile("userkit").await;
    let (forms, admin) = (every_form(&app).await, app.signed_in(json!({})).await);
    app.other_workspace("other", "userkit").await;
    let owner = json!({ "email": "owner@example.com", "role": "owner" });
    let link = app.operator.post("/v1/admin/workspaces/other/portal-links", owner).await.expect(201);
    let stranger = app.browser().redeem(&text(&link["url"])).await;
    assert_eq!(stranger.0.get(&forms[1].page).await.status, 404);
    for form in
        forms.iter().filter(|form| ["id=", "opened=", "event="].iter().any(|start| form.fields.starts_with(start)))
    {
        assert_eq!(stranger.call(form.function, &form.fields).await.status, 404, "{form:?}");
        assert_eq!(stranger.call_as(&admin.account(), form.function, &form.fields).await.status, 401, "{form:?}");
    }
}

#[tokio::test]
async fn a_guest_sees_only_webhooks_and_one_who_may_read_changes_nothing() {
    let app = TestApp::with_profile("userkit").await;
    let (forms, members) = (every_form(&app).await, app.count("members").await);
    let reader = app.browser().redeem(&app.guest_link("read").await).await;
    let writer = app.browser().redeem(&app.guest_link(" Write ").await).await;
    for guest in [&reader, &writer] {
        for (function, arguments) in every_read(&forms) {
            assert_eq!(guest.read(function, arguments).await.status, if function == "list_keys" { 403 } else { 200 });
        }
        assert_eq!([guest.0.get(MEMBERS).await.status, guest.call("leave_workspace", "").await.status], [403; 2]);
    }
    let panels = ["", "edit", "rotate", "delete", "recover", "confirm&since=2026-01-01T00:00:00Z&include=all"];
    let erasing = [format!("{EVENTS}?panel=erase"), format!("{EVENTS}?panel=erase&{}", forms[13].fields)];
    for path in panels.map(|panel| format!("{}?panel={panel}", forms[1].page)).into_iter().chain(erasing) {
        let page = reader.0.get(&path).await.text;
        let functions: Vec<_> =
            page.split(r#"name="function" value=""#).skip(1).map(|rest| rest.split('"').next()).collect();
        assert!(page.contains(">Support<") && functions == [Some("choose_language")], "{functions:?}");
    }
    assert_eq!(statuses(&reader, &forms).await, [403; 21]);
    assert_eq!(statuses(&writer, &forms).await, [&[200; 15][..], &[403; 6]].concat());
    assert_eq!(app.count("members").await, members);

    reader.call("choose_language", "locale=es").await.expect(200);
    assert!(reader.0.get(LIST).await.text.contains(r#"<html lang="es""#));
    app.operator.delete(&format!("/v1/admin/workspaces/{WORKSPACE}")).await.expect(204);
    assert_eq!(writer.status().await, 401);
}

#[tokio::test]
async fn a_guest_link_checks_its_fields() {
    let app = TestApp::start().await;
    let valid = json!({ "email": null, "role": null, "guest": { "name": "Support" }, "access": "read" });
    for (fields, field) in [
        (json!({ "guest": { "name": " " } }), "guest.name"),
        (json!({ "guest": { "name": "n".repeat(201) } }), "guest.name"),
        (json!({ "access": null }), "access"),
        (json!({ "access": "admin" }), "access"),
        (json!({ "email": "a@example.com" }), "email"),
        (json!({ "role": "owner" }), "role"),
    ] {
        app.try_portal_link(crate::harness::merged(valid.clone(), fields)).await.invalid(field);
    }
    app.try_portal_link(json!({ "access": "read" })).await.invalid("access");
}

#[tokio::test]
async fn a_post_from_any_other_origin_is_refused() {
    let app = TestApp::start().await;
    let (link, admin) = (app.portal_link(json!({})).await, app.signed_in(json!({})).await);
    let with_cookie = app.anonymous.with("Cookie", admin.0.sends("Cookie"));
    let (lookalike, function) =
        (format!("{}.example.com", app.anonymous.base), format!("/settings/as/{}/api/create_key", admin.account()));
    let others = ["null", "https://example.com", "http://127.0.0.1:1", &lookalike]
        .map(|origin| with_cookie.with("Origin", origin));
    for api in others.into_iter().chain([with_cookie.clone()]) {
        for path in [LIST, KEYS, MEMBERS, &function, "/sign-in", &link, "/invitations/any", "/sign-out"] {
            let refused = Browser(api.clone()).submit(path, "create_key", "scopes[]=webhooks:read").await;
            assert!(refused.status == 403 && refused.text.contains("another site"), "{path}");
        }
    }
    assert_eq!((app.count("api_keys").await, with_cookie.get(LIST).await.status), (1, 200));
}
