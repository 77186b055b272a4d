//! Settings as HTTP: what its server side refuses, whatever a page may have offered.

use carteiro_model::{Role, Scope};
use serde_json::{Value, json};

use crate::harness::{Browser, TestApp, WORKSPACE, text};

const LIST: &str = "/settings/webhooks";
const KEYS: &str = "/settings/api-keys";
const MEMBERS: &str = "/settings/members";

fn place(path: &str) -> Value {
    json!({ "path": path, "query": [] })
}

/// Every form, as its page and its fields, in an order in which each one can succeed.
async fn every_form(app: &TestApp) -> Vec<(String, String)> {
    let endpoint = app.api.endpoint(json!({ "events": ["member.removed"] })).await;
    let delivery = text(&app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202)["deliveryId"]);
    let caller = app.services.accounts.operator_in(&WORKSPACE.parse().unwrap()).await.unwrap();
    let keys = app.services.accounts.api_keys(&caller, carteiro_model::PageRequest { before: None, limit: 1 }).await;
    let member = app.set_role(WORKSPACE, "member@example.com", Role::Member).await.id;
    let invited = json!({ "email": "invited@example.com", "role": "member" });
    let invitation = text(&app.api.post("/v1/organization/invitations", invited).await.expect(201)["id"]);
    let (page, fields) =
        (endpoint.replace("/v1", "/settings"), "name=New&url=https://hooks.test/&events=member.removed");
    [
        (LIST, format!("create&{fields}")),
        (&page, format!("edit&{fields}")),
        (&page, "test".into()),
        (&page, format!("redeliver&delivery={delivery}")),
        (&page, "recover&since=2026-01-01T00:00".into()),
        (&page, "rotate".into()),
        (&page, "pause".into()),
        (&page, "enable".into()),
        (&page, "reveal".into()),
        (&page, "delete".into()),
        (KEYS, "create-key&scopes=webhooks:manage".into()),
        (KEYS, format!("revoke-key&id={}", keys.unwrap().data[0].id)),
        (MEMBERS, "invite&email=new@example.com&role=member".into()),
        (MEMBERS, format!("revoke-invitation&id={invitation}")),
        (MEMBERS, format!("change-role&id={member}&role=admin")),
        (MEMBERS, format!("remove-member&id={member}")),
    ]
    .map(|(path, rest)| (path.to_owned(), format!("intent={rest}")))
    .into()
}

/// The same form, through the server function.
async fn status_through_function(browser: &Browser, workspace: &str, (path, fields): &(String, String)) -> u16 {
    let fields = format!("{fields}&workspace={workspace}&key={}", rand::random::<u64>());
    let fields: Vec<_> = form_urlencoded::parse(fields.as_bytes()).into_owned().collect();
    browser.call("submit", json!({ "submission": { "place": place(path), "fields": fields } })).await.status
}

#[tokio::test]
async fn every_server_function_and_form_checks_the_session_and_the_role() {
    let app = TestApp::with_profile("userkit").await;
    let (forms, admin) = (every_form(&app).await, app.signed_in(json!({})).await);
    let reads = [("endpoints", LIST), ("endpoint", &forms[1].0), ("catalog", LIST), ("keys", KEYS)];
    let ask = |path| json!({ "ask": { "workspace": WORKSPACE, "place": place(path) } });
    app.set_role(WORKSPACE, "admin@example.com", Role::Member).await;
    for (browser, status) in [(&admin, 403), (&app.browser(), 401)] {
        for (function, path) in reads {
            assert_eq!(browser.call(function, ask(path)).await.status, status, "{function}");
        }
        for form in &forms {
            assert_eq!(status_through_function(browser, WORKSPACE, form).await, status, "{form:?}");
            assert_eq!(browser.submit(&form.0, &form.1).await.status, status, "{form:?}");
        }
    }
    app.set_role(WORKSPACE, "admin@example.com", Role::Admin).await;
    for (function, path) in reads {
        assert!(!admin.call(function, ask(path)).await.expect(200).to_string().contains("whsec_"));
    }
    for form in &forms {
        assert_eq!(status_through_function(&admin, WORKSPACE, form).await, 200, "{form:?}");
    }
}

#[tokio::test]
async fn a_closed_gate_stops_every_form_that_provisions_or_sends() {
    let app = TestApp::with_profile("userkit").await;
    let forms = every_form(&app).await;
    let app = app.restart_with("PLATFORM_WEBHOOKS_ENABLED", 0).await;
    let (admin, mut statuses) = (app.signed_in(json!({})).await, Vec::new());
    for form in &forms {
        statuses.push(status_through_function(&admin, WORKSPACE, form).await);
    }
    assert_eq!(statuses, [403, 403, 403, 403, 403, 403, 403, 403, 200, 200, 200, 200, 200, 200, 200, 200]);
}

#[tokio::test]
async fn a_session_reaches_no_other_workspace() {
    let app = TestApp::with_profile("userkit").await;
    let forms = every_form(&app).await;
    app.other_workspace("other", "userkit").await;
    let owner = json!({ "email": "owner@example.com", "role": "owner" });
    let link = app.operator.post("/v1/admin/workspaces/other/portal-links", owner).await.expect(201);
    let stranger = app.browser().redeem(&text(&link["url"])).await;
    assert_eq!(stranger.0.get(&forms[1].0).await.status, 404);
    for form in forms.iter().filter(|(_, fields)| !fields.contains("create") && !fields.contains("=invite&")) {
        assert_eq!(status_through_function(&stranger, "other", form).await, 404, "{form:?}");
        assert_eq!(status_through_function(&stranger, WORKSPACE, form).await, 401, "{form:?}");
    }
}

#[tokio::test]
async fn a_post_from_any_other_origin_is_refused() {
    let app = TestApp::start().await;
    let link = app.portal_link(json!({})).await;
    let redeemed = app.browser().0.send("POST", &app.portal_link(json!({})).await, "").await;
    let with_cookie = app.anonymous.with("Cookie", redeemed.header("set-cookie").split(';').next().unwrap());
    let lookalike = format!("{}.example.com", app.anonymous.base);
    let others = ["null", "https://example.com", "http://127.0.0.1:1", &lookalike]
        .map(|origin| with_cookie.with("Origin", origin));
    for api in others.into_iter().chain([with_cookie.clone()]) {
        for path in [LIST, KEYS, MEMBERS, "/settings/api/submit", "/sign-in", &link, "/invitations/any", "/sign-out"] {
            let refused = Browser(api.clone()).submit(path, "intent=create-key&scopes=webhooks:read").await;
            assert!(refused.status == 403 && refused.text.contains("another site"), "{path}");
        }
    }
    assert_eq!((app.count("api_keys").await, with_cookie.get(LIST).await.status), (1, 200));
}

#[tokio::test]
async fn a_mangled_or_oversized_form_is_refused_with_a_page() {
    let app = TestApp::start().await;
    let admin = app.signed_in(json!({})).await;
    let valid = "intent=create&url=https://hooks.test/&events=link.created";
    for (fields, status, words) in [
        (format!("{valid}&name={}", "n".repeat(70_000)), 413, "64 KiB"),
        (format!("{valid}&name={}", "n".repeat(201)), 422, "at most 200 characters"),
        (format!("{valid}&name=a%00b"), 422, "invisible characters"),
        (format!("{valid}&name=a&events=unknown"), 422, "“unknown” is not an event type"),
        (format!("{valid}&name=a&headerName=A&headerValue=1&headerName=A&headerValue=2"), 422, "is there twice"),
        ("intent=explode".into(), 400, "could not be done"),
    ] {
        let refused = admin.submit(&format!("{LIST}?panel=new"), &fields).await;
        assert!(refused.status == status && refused.text.contains(words), "{} for {words}", refused.status);
    }
    assert_eq!(app.count("endpoints").await, 0);
    assert_eq!(admin.0.get("/settings/nothing/here").await.status, 404);
}

#[tokio::test]
async fn the_key_form_offers_only_the_scopes_that_the_profile_accepts() {
    for (profile, sources, offered) in [
        ("shortn", "contacts", "webhooks:read webhooks:write webhooks:manage members:write"),
        ("shortn", "links", "webhooks:read webhooks:write webhooks:manage members:write links:read links:write"),
        ("userkit", "links,contacts", "webhooks:manage members:write contacts:write"),
        ("userkit", "", "webhooks:manage members:write"),
    ] {
        let app = TestApp::with_profile(profile).await.restart_with("CARTEIRO_SOURCES", sources).await;
        let form = app.signed_in(json!({})).await.0.get(&format!("{KEYS}?panel=new")).await.text;
        let scopes = Scope::ALL.iter().map(|scope| scope.as_str());
        let shown: Vec<_> = scopes.filter(|scope| form.contains(&format!(r#"value="{scope}""#))).collect();
        assert_eq!(shown.join(" "), offered);
    }
}

#[tokio::test]
async fn two_copies_of_a_form_at_once_make_one_endpoint_and_store_no_secret() {
    let app = TestApp::start().await;
    let admin = app.signed_in(json!({})).await;
    let (form, secret) = (format!("{LIST}?panel=new"), format!("whsec_{}", "A".repeat(32)));
    let fields =
        format!("key=same&intent=create&name=Orders&url=https://hooks.test/&events=link.created&secret={secret}");
    let post = || admin.submit(&form, &fields);
    let (first, second) = tokio::join!(post(), post());
    let (made, refused) = if first.status == 200 { (first, second) } else { (second, first) };
    assert_eq!((made.status, refused.status, app.count("endpoints").await), (200, 409, 1));
    assert_eq!([made.text.matches("whsec_").count(), refused.text.matches("whsec_").count()], [1, 0]);
    assert!(!refused.text.contains("Create endpoint"));
    let remembered = app.collection("idempotency").find_one(bson::doc! {}).await.unwrap().unwrap();
    assert_eq!(remembered.get_binary_generic("answer").unwrap(), &[0; 0]);
    assert_eq!(app.collections_holding("whsec_").await, [""; 0]);
}

#[tokio::test]
async fn pages_have_a_strict_policy_and_their_files_are_hashed_and_compressed() {
    let app = TestApp::start().await;
    let admin = app.signed_in(json!({})).await;
    let (page, again, sign_in) =
        (admin.0.get(LIST).await, admin.0.get(LIST).await, app.anonymous.get("/sign-in").await);
    for reply in [&page, &sign_in] {
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && policy.ends_with("frame-ancestors 'none'"), "{policy}");
        assert!(!policy.contains("'unsafe-"), "{policy}");
        assert_eq!([reply.header("cache-control"), reply.header("x-frame-options")], ["no-store", "DENY"]);
    }
    assert_ne!(page.header("content-security-policy"), again.header("content-security-policy"));
    assert_eq!(admin.0.with("Accept-Encoding", "gzip").get(LIST).await.header("content-encoding"), "gzip");
    assert_eq!(app.anonymous.get("/").await.header("location"), LIST);

    let files: Vec<_> = page.text.split('"').filter(|part| part.starts_with("/assets/")).collect();
    let wasm = files.iter().find(|file| file.ends_with(".wasm")).unwrap();
    assert!(files.len() == 4 && page.text.contains(&format!(r#"<link rel="preload" href="{wasm}""#)), "{files:?}");
    for file in &files {
        for (offered, encoding) in [("gzip, deflate, br", "br"), ("gzip, br;q=0", "gzip"), ("identity", "")] {
            let reply = app.anonymous.with("Accept-Encoding", offered).get(file).await;
            assert_eq!((reply.status, reply.header("content-encoding")), (200, encoding));
            assert!(reply.header("cache-control").contains("immutable"));
            // The wasm here may be the quick one. `./x test` checks the size of the one that users get.
            assert!(file == wasm || reply.text.len() <= 500 * 1024, "{file}");
        }
    }
}

#[tokio::test]
async fn accept_language_is_read_by_weight() {
    let app = TestApp::start().await;
    for (header, language) in
        [("de, es;q=0.4, PT-br;q=0.8", "pt-BR"), ("pt;q=0, es-419;q=0.1", "es"), ("de", "en"), (";;q=x,", "en")]
    {
        let page = app.anonymous.with("Accept-Language", header).get("/sign-in").await;
        assert!(page.text.contains(&format!(r#"<html lang="{language}""#)), "{header}");
    }
}

#[tokio::test]
async fn the_success_rate_counts_the_attempts_of_the_last_day() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([500, 204]).await;
    app.publish().await;
    app.deliver_due().await;
    app.publish().await;
    app.deliver_after(std::time::Duration::from_hours(2)).await;
    for (hours, rate) in [(0, "66.6%"), (22, "100%"), (2, "No attempts")] {
        app.clock.advance(std::time::Duration::from_hours(hours));
        let admin = app.signed_in(json!({})).await;
        for page in [LIST.into(), endpoint.replace("/v1", "/settings")] {
            assert!(admin.0.get(&page).await.text.contains(&format!(">{rate}<")), "{rate} on {page}");
        }
    }
}
