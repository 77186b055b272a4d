use std::{collections::BTreeSet, time::Duration};

use bson::doc;
use carteiro::rest;
use serde_json::json;

use super::{Console, assert_says, cookies_of, link, path_of};
use crate::{
    harness::{Browser, TestApp, WORKSPACE, column, merged, text},
    operator_keys::stored,
};

/// Axum has no list of its routes, but its `Debug` shows each path.
fn routes(app: &TestApp) -> BTreeSet<String> {
    let shown = format!("{:?}", rest::router(app.services.clone()));
    let routes: BTreeSet<_> = shown.split('"').filter(|it| it.starts_with("/console")).map(str::to_owned).collect();
    assert!(routes.len() > 25);
    routes
}

impl Console {
    /// Opens a workspace's Settings, in the same browser.
    async fn open_settings(&self, workspace: &str) -> Browser {
        let opened = self.post(&format!("/console/workspaces/{workspace}/settings"), &[]).await;
        assert!(opened.header("location").starts_with("/settings/webhooks?as="), "{opened:?}");
        Browser(self.0.with("Cookie", &format!("{}; {}", self.0.sends("Cookie"), cookies_of(&opened))))
    }
}

#[tokio::test]
async fn a_link_works_once_within_15_minutes_and_its_session_for_12_hours() {
    let app = TestApp::start().await;
    let (first, late, browser) =
        (link(&app.operator, "full").await, link(&app.operator, " Read ").await, app.browser().0);
    for _ in 0..2 {
        assert_says(&browser.get(&first).await, 200, &["signed in as On call"]);
    }
    assert_eq!(app.collections_holding(first.rsplit('/').next().unwrap()).await, [""; 0]);
    let console = app.redeem_console_link(&first).await;
    assert_says(&browser.send("POST", &first, "").await, 410, &["no longer works", "carteiro console-link"]);
    app.clock.advance(Duration::from_mins(15));
    assert_eq!(browser.send("POST", &late, "").await.status, 410);
    app.clock.advance(Duration::from_mins(12 * 60 - 16));
    assert_eq!(console.get("/console").await.status, 200);
    app.clock.advance(Duration::from_mins(1));
    assert_says(&console.get("/console").await, 401, &["Your session has ended"]);

    for (field, value) in
        [("name", json!("")), ("access", json!("publish")), ("access", json!(null)), ("locale", json!("xx"))]
    {
        let fields = merged(json!({ "name": "On call", "access": "read" }), json!({ field: value }));
        app.operator.post("/v1/admin/console-links", fields).await.invalid(field);
    }
    let (keyed, fields) =
        (app.operator.with("Idempotency-Key", "once"), json!({ "name": "A", "access": "read", "locale": "pt-BR" }));
    let url = keyed.post("/v1/admin/console-links", fields.clone()).await.expect(201)["url"].clone();
    assert_eq!(keyed.post("/v1/admin/console-links", fields).await.expect(201)["url"], url);
    assert_says(&browser.get(&path_of(&text(&url))).await, 200, &["Entrar no console"]);
}

#[tokio::test]
async fn the_command_prints_a_link_and_names_a_bad_flag() {
    let app = TestApp::start().await;
    let printed = app.run(&["console-link", "--name", "Support", "--access", "read"]).output().await;
    assert_says(&app.redeem_console_link(&path_of(&printed)).await.get("/console").await, 200, &["Support Read only"]);
    assert!(
        app.run(&["console-link", "--access", "all"])
            .complaint()
            .await
            .contains("`--access` must be one of: read, full")
    );
}

#[tokio::test]
async fn no_route_takes_a_customers_cookie_or_any_key_and_the_consoles_cookie_opens_nothing_else() {
    let app = TestApp::start().await;
    let (customer, console) = (app.signed_in(json!({ "role": "owner" })).await, app.console("full").await);
    let (token, own) =
        (customer.cookies()["carteiro_session"], console.0.sends("Cookie").replace("carteiro_console=", ""));
    let renamed = customer.0.with("Cookie", &format!("carteiro_console={token}"));
    let with_key = app.operator.with("Origin", &app.anonymous.base);
    for route in routes(&app).iter().filter(|route| !route.contains("/sign-")) {
        let path = route.replace("{workspace}", WORKSPACE).replace(['{', '*', '}'], "");
        for (stranger, method) in
            [&customer.0, &renamed, &with_key].into_iter().flat_map(|it| [(it, "GET"), (it, "POST")])
        {
            assert_eq!(stranger.send(method, &path, "").await.status, 401, "{method} {path}");
        }
    }
    let portal_link = app.portal_link(json!({})).await;
    assert_eq!(customer.0.send("POST", &format!("/console{portal_link}"), "").await.status, 410);
    assert_eq!(console.0.get("/v1/admin/keys").await.status, 401);
    assert_eq!(Browser(console.0.with("Cookie", &format!("carteiro_session={own}"))).status().await, 401);

    let before = stored(&app).await;
    let forged = Console(console.0.with("Origin", "https://elsewhere.test"));
    for route in routes(&app) {
        assert_eq!(
            forged.post(&route.replace(['{', '*', '}'], ""), &[("name", "Key"), ("access", "full")]).await.status,
            403,
            "{route}"
        );
    }
    assert_eq!(stored(&app).await, before);
    let page = console.get("/console").await;
    assert_eq!((page.header("cache-control"), page.header("x-frame-options")), ("no-store", "DENY"));
    assert!(page.header("content-security-policy").starts_with("default-src 'none'"));
}

#[tokio::test]
async fn a_read_link_changes_nothing_and_reads_no_secret_on_any_route_or_in_settings() {
    let app = TestApp::with_file("[profiles.acme]\nextends = \"standard\"\nunknown_types = \"accept\"").await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    receiver.answer([500]);
    let secret = text(&app.api.get(&format!("{endpoint}/secret")).await.expect(200)["secret"]);
    let own = app
        .operator
        .post("/v1/admin/webhooks", json!({ "name": "Own", "url": "https://hooks.test", "enabled": false }))
        .await
        .expect(201);
    let key = app.operator.post("/v1/admin/keys", json!({ "name": "Key", "access": "full" })).await.expect(201);
    app.operator.put("/v1/admin/profiles/acme/event-types/a.b", json!({})).await.expect(201);
    app.collection("outbox").insert_one(doc! { "workspaceId": WORKSPACE }).await.unwrap();
    let event = app.publish().await;
    app.deliver_due().await;
    let row = text(&app.operator.list("/v1/admin/outbox/set-aside").await[0]["id"]);
    let (id, delivery, key_id) =
        (endpoint.rsplit('/').next().unwrap(), text(&app.log(&endpoint).await[0]["id"]), text(&key["id"]));
    let fields = [
        ("endpoint", id),
        ("delivery", &delivery),
        ("id", &key_id),
        ("profile", "acme"),
        ("name", "a.b"),
        ("access", "full"),
        ("locale", "en"),
    ];
    let secrets = [secret, text(&own["secret"]), text(&key["key"]), "webhook-signature".into()];
    let (reader, mut refused) = (app.console("read").await, 0);

    let unchanged = async || {
        let mut digests = stored(&app).await;
        // Opening Settings starts a session there, which the audit log notes.
        ["sessions", "audit_log"].iter().for_each(|name| _ = digests.remove(name));
        digests
    };
    let before = unchanged().await;
    for route in routes(&app).iter().filter(|route| !route.contains("/sign-")) {
        let path = route
            .replace("{workspace}", WORKSPACE)
            .replace("{event}", &event)
            .replace("{row}", &row)
            .replace(['{', '*', '}'], "");
        for query in [String::new(), format!("?panel=new&name=a.b&revoke={key_id}&search={event}")] {
            let page = reader.get(&format!("{path}{query}")).await;
            assert!(
                page.status < 500 && secrets.iter().all(|secret| !page.text.contains(secret)),
                "{path}: {}",
                page.status
            );
        }
        match reader.post(&path, &fields).await.status {
            403 => refused += 1,
            303 => assert!(path.ends_with("/settings") || path.ends_with("/language"), "{path}"),
            status => assert!([404, 405].contains(&status), "{path}: {status}"),
        }
    }
    for (workspace, endpoint) in [(WORKSPACE, id.to_owned()), ("@operator", text(&own["id"]))] {
        let guest = reader.open_settings(workspace).await;
        let page = guest.0.get(&format!("/settings/webhooks/{endpoint}?delivery={delivery}")).await;
        assert!(page.status == 200 && secrets.iter().all(|secret| !page.text.contains(secret)));
        for function in ["reveal_secret", "rotate_secret", "delete_endpoint", "send_test"] {
            assert_eq!(guest.call(function, &format!("id={endpoint}")).await.status, 403, "{function}");
        }
    }
    assert_eq!((refused, unchanged().await), (9, before));
    let by_reader =
        app.operator.list("/v1/admin/audit-log").await.into_iter().filter(|it| it["actor"]["name"] == "On call");
    assert_eq!(column(&Vec::from_iter(by_reader), "action"), ["settings.opened"; 3]);
}

#[tokio::test]
async fn a_guest_from_the_console_is_named_in_both_logs_and_leaves_with_its_session() {
    let app = TestApp::start().await;
    let (endpoint, maker) = (app.api.endpoint(json!({})).await, app.with_operator_key("full").await);
    let console = app.redeem_console_link(&link(&maker, "full").await).await;
    let (guest, unused) = (console.open_settings(WORKSPACE).await, link(&maker, "full").await);
    assert!(guest.0.get("/settings/webhooks").await.text.contains("Back to the console"));
    assert_eq!(
        guest.call("delete_endpoint", &format!("id={}", endpoint.rsplit('/').next().unwrap())).await.status,
        200
    );
    for entries in [app.api.list("/v1/audit-log").await, app.operator.list("/v1/admin/audit-log").await] {
        assert_eq!(
            (&entries[0]["action"], &entries[0]["actor"]),
            (&json!("endpoint.deleted"), &json!({ "kind": "guest", "name": "On call" }))
        );
    }
    assert_eq!(app.count("members").await, 1);

    let key = text(&app.operator.list("/v1/admin/keys").await[0]["id"]);
    app.operator.delete(&format!("/v1/admin/keys/{key}")).await.expect(204);
    assert_eq!(
        [console.get("/console").await.status, guest.status().await, console.get(&unused).await.status],
        [401, 401, 410]
    );

    let console = app.console("full").await;
    let guest = console.open_settings(WORKSPACE).await;
    assert_says(&console.submit("/console/sign-out", &[]).await, 401, &["You are signed out"]);
    assert_eq!(guest.status().await, 401);
}

#[tokio::test]
async fn under_https_and_a_prefix_its_cookie_is_secure_and_no_form_leads_elsewhere() {
    let app = TestApp::start().await.restart_with("CARTEIRO_PUBLIC_URL", "https://example.test/hooks").await;
    let browser = app.anonymous.with("Origin", "https://example.test");
    let redeemed = browser.send("POST", &format!("/hooks{}", link(&app.operator, "full").await), "").await;
    let cookie = redeemed.header("set-cookie");
    assert!(
        ["__Host-carteiro_console=", "HttpOnly", "SameSite=Lax", "Secure"].iter().all(|part| cookie.contains(part)),
        "{cookie}"
    );
    let console = Console(browser.with("Cookie", &cookies_of(&redeemed)));
    let page = console.get(&format!("/hooks/console/workspaces/{WORKSPACE}")).await.text;
    let targets: Vec<_> =
        [" href=\"", " action=\"", " src=\""].iter().flat_map(|start| page.split(start).skip(1)).collect();
    assert!(targets.len() > 15 && targets.iter().all(|it| it.starts_with("/hooks/") || it.starts_with('#')));
    for elsewhere in ["https://elsewhere.test/console/", "//elsewhere.test", "/console/../v1"] {
        let chosen = console.post("/console/language", &[("locale", "es"), ("back", elsewhere)]).await;
        let opened = console.post(&format!("/console/workspaces/{WORKSPACE}/settings"), &[("page", elsewhere)]).await;
        assert!(
            chosen.header("location") == "/hooks/console"
                && opened.header("location").starts_with("/hooks/settings/webhooks?")
        );
    }
}
