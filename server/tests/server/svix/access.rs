//! Whether the API is there, and what each kind of token may do in it.

use serde_json::{Value, json};

use super::{APPS, DAY, SECOND, SvixError, TYPES, add_type, at, listen, message, start, try_endpoint, try_message};
use crate::harness::{Api, Browser, Deployment, TestApp, WORKSPACE, column, text};

/// The link, and a client with the token.
async fn portal(app: &TestApp, fields: Value) -> (String, Api) {
    let access = app.operator.post(&format!("/api/v1/auth/app-portal-access/{WORKSPACE}"), fields).await.expect(200);
    (text(&access["url"]), app.anonymous.with_key(&text(&access["token"])))
}

#[tokio::test]
async fn it_is_off_until_its_variable_names_a_profile() {
    let app = TestApp::with_profile("svix").await;
    for (method, path) in [("GET", "/api/v1/health"), ("GET", APPS), ("POST", &at("/msg")), ("OPTIONS", APPS)] {
        app.operator.send(method, path, "").await.refused(404, "not_found");
    }
    let mut deployment = Deployment::new().await;
    deployment.set("CARTEIRO_SVIX_API", "true");
    let complaint = deployment.run(&["serve"]).complaint().await;
    assert!(complaint.contains(r#"CARTEIRO_SVIX_API is "true", and must be one of: "#), "{complaint}");
}

#[tokio::test]
async fn health_needs_no_token_a_final_slash_is_ignored_and_any_page_may_call() {
    let app = start().await;
    for (method, path, status) in [("GET", "/health", 200), ("HEAD", "/health/", 200), ("GET", "/health/ping", 204)] {
        app.anonymous.send(method, &format!("/api/v1{path}"), "").await.expect(status);
    }
    app.operator.post(&at("/msg/"), json!({ "eventType": "a", "payload": {}, "later": 1 })).await.expect(202);
    app.operator.send("POST", "/api/v1/admin/redrive-dlq", "").await.expect(204);
    app.operator.get("/api/v1/stream").await.failed(404, "not_found");
    app.operator.delete(&at("/msg")).await.failed(405, "method_not_allowed");
    app.operator.send("POST", APPS, "{").await.wrong("body");

    let page = app.anonymous.with("Origin", "https://app.example.com");
    let asking = page
        .with("Access-Control-Request-Method", "PATCH")
        .with("Access-Control-Request-Headers", "authorization,svix-req-id");
    let allowed = asking.send("OPTIONS", &at("/endpoint/any"), "").await;
    let granted =
        ["origin", "methods", "headers", "credentials"].map(|it| allowed.header(&format!("access-control-allow-{it}")));
    assert_eq!((allowed.status, granted), (200, ["*", "PATCH", "authorization,svix-req-id", ""]));
    assert_eq!(page.get(APPS).await.header("access-control-allow-origin"), "*");
    assert_eq!(page.get("/v1/webhooks").await.header("access-control-allow-origin"), "");
}

#[tokio::test]
async fn an_operator_key_does_what_its_access_allows() {
    let app = start().await;
    let (_, endpoint) = listen(&app, json!({ "headers": { "X-Team": "billing" } })).await;
    let (reader, publisher) = (app.with_operator_key("read").await, app.with_operator_key("publish").await);
    for nobody in [app.anonymous.clone(), app.anonymous.with_key("wrong"), app.anonymous.with_key("guest_wrong")] {
        nobody.get(APPS).await.failed(401, "authentication_failed");
        try_message(&nobody, json!({})).await.failed(401, "authentication_failed");
    }
    try_message(&publisher, json!({})).await.expect(202);
    assert_eq!(reader.list(&at("/msg")).await.len(), 1);
    let headers = reader.get(&at(&format!("/endpoint/{endpoint}/headers"))).await.expect(200);
    assert_eq!(headers, json!({ "headers": {}, "sensitive": ["X-Team"] }));
    let new = json!({ "eventType": "a", "payload": {}, "application": { "name": "New", "uid": "new" } });
    for refused in [
        try_message(&reader, json!({})).await,
        try_endpoint(&reader, json!({})).await,
        reader.get(&at(&format!("/endpoint/{endpoint}/secret"))).await,
        publisher.get(APPS).await,
        publisher.post(&format!("{APPS}/new/msg"), new).await,
        app.api.get(&at("")).await,
    ] {
        refused.failed(403, "insufficient access");
    }
}

#[tokio::test]
async fn a_portal_token_manages_its_endpoints_reads_its_messages_and_does_no_more() {
    let app = start().await;
    add_type(&app, "invoice.paid", json!({})).await;
    let other = text(&app.operator.post(APPS, json!({ "name": "Other", "uid": "other" })).await.expect(201)["id"]);
    let ((_, endpoint), sent) = (listen(&app, json!({})).await, message(&app, json!({})).await);
    app.deliver_due().await;
    let (link, guest) = portal(&app, json!({ "sessionId": "user-7" })).await;
    assert_eq!(app.browser().redeem(&link).await.status().await, 200);

    let attempt = text(&guest.list(&at(&format!("/attempt/msg/{sent}"))).await[0]["id"]);
    for path in [at(""), at("/msg"), at(&format!("/endpoint/{endpoint}/secret")), TYPES.into()] {
        guest.get(&path).await.expect(200);
    }
    try_endpoint(&guest, json!({})).await.expect(201);
    guest.post(&at(&format!("/msg/{sent}/endpoint/{endpoint}/resend")), json!({})).await.expect(202);
    let example = at(&format!("/endpoint/{endpoint}/send-example"));
    guest.post(&example, json!({ "eventType": "invoice.paid" })).await.expect(200);
    assert_eq!(app.api.list("/v1/audit-log").await[0]["actor"], json!({ "kind": "guest", "name": "user-7" }));

    let body = json!({ "name": "a", "description": "", "eventType": "invoice.paid", "payload": {} }).to_string();
    for (method, path) in [
        ("POST", at("/msg")),
        ("POST", example),
        ("GET", APPS.into()),
        ("POST", APPS.into()),
        ("PUT", at("")),
        ("PATCH", at("")),
        ("DELETE", at("")),
        ("DELETE", at(&format!("/msg/{sent}/content"))),
        ("DELETE", at(&format!("/msg/{sent}/attempt/{attempt}/content"))),
        ("POST", TYPES.into()),
        ("PUT", format!("{TYPES}/invoice.paid")),
        ("PATCH", format!("{TYPES}/invoice.paid")),
        ("DELETE", format!("{TYPES}/invoice.paid")),
        ("POST", format!("/api/v1/auth/app-portal-access/{WORKSPACE}")),
        ("POST", format!("/api/v1/auth/app/{WORKSPACE}/expire-all")),
        ("POST", "/api/v1/admin/redrive-dlq".into()),
    ] {
        guest.send(method, &path, body.clone()).await.failed(403, "insufficient access");
    }
    for path in [other.clone(), format!("{other}/endpoint"), "other/msg".into()] {
        guest.get(&format!("{APPS}/{path}")).await.failed(404, "not_found");
    }
    guest.get("/v1/webhooks").await.refused(401, "unauthorized");
}

#[tokio::test]
async fn a_portal_that_may_not_manage_endpoints_only_reads() {
    let app = start().await;
    let (_, endpoint) = listen(&app, json!({})).await;
    for fields in [json!({ "readOnly": true }), json!({ "capabilities": ["ViewBase", "CreateAttempts"] })] {
        let (_, guest) = portal(&app, fields).await;
        assert_eq!(column(&guest.list(&at("/endpoint")).await, "id"), [json!(endpoint)]);
        try_endpoint(&guest, json!({})).await.failed(403, "insufficient access");
        guest.get(&at(&format!("/endpoint/{endpoint}/secret"))).await.failed(403, "insufficient access");
    }
    try_endpoint(&portal(&app, json!({ "capabilities": ["ViewBase", "ManageEndpoint"] })).await.1, json!({}))
        .await
        .expect(201);
    let access = format!("/api/v1/auth/dashboard-access/{WORKSPACE}");
    app.operator.post(&access, json!({ "capabilities": ["Everything"] })).await.wrong("body.capabilities");
    for expiry in [3_599, 604_801] {
        app.operator.post(&access, json!({ "expiry": expiry })).await.wrong("body.expiry");
    }
}

#[tokio::test]
async fn portal_access_ends_with_its_time_a_logout_or_the_operators_word() {
    let app = start().await;
    let signed_in = async |fields| {
        let (link, token) = portal(&app, fields).await;
        (app.browser().redeem(&link).await, token)
    };
    let works = async |(browser, token): &(Browser, Api)| {
        [browser.status().await == 200, token.get(&at("")).await.status == 200]
    };
    let (short, long) = (signed_in(json!({ "expiry": 3_600 })).await, signed_in(json!({})).await);
    app.clock.advance(SECOND * 3_600);
    assert_eq!([works(&short).await, works(&long).await], [[false, false], [true, true]]);
    app.clock.advance(DAY * 28 - SECOND * 3_601);
    assert_eq!(works(&long).await, [false, true]);
    app.clock.advance(SECOND);
    long.1.get(&at("")).await.failed(401, "authentication_failed");

    let [left, named, other] =
        [signed_in(json!({})).await, signed_in(json!({ "sessionId": "a" })).await, signed_in(json!({})).await];
    left.1.send("POST", "/api/v1/auth/logout", "").await.expect(204);
    app.operator.send("POST", "/api/v1/auth/logout", "").await.wrong("body");
    let expire = format!("/api/v1/auth/app/{WORKSPACE}/expire-all");
    app.operator.post(&expire, json!({ "sessionIds": ["a"] })).await.expect(204);
    assert_eq!(
        [works(&left).await, works(&named).await, works(&other).await],
        [[true, false], [false, false], [true, true]]
    );
    app.operator.post(&expire, json!({ "expiry": 60 })).await.expect(204);
    assert_eq!(works(&other).await, [true, true]);
    app.clock.advance(SECOND * 60);
    assert_eq!(works(&other).await, [false, false]);
}

#[tokio::test]
async fn a_type_with_a_feature_flag_is_seen_only_by_guests_who_have_that() {
    let app = start().await;
    add_type(&app, "plain", json!({})).await;
    add_type(&app, "beta.thing", json!({ "featureFlag": "beta" })).await;
    let own_link = app.portal_link(
        json!({ "email": null, "role": null, "access": "read", "guest": { "name": "G", "featureFlags": ["beta"] } }),
    );
    assert!(
        app.browser()
            .redeem(&own_link.await)
            .await
            .0
            .get("/settings/webhooks/events")
            .await
            .text
            .contains("beta.thing")
    );
    for (flags, sees) in [(json!([]), false), (json!(["other", "beta"]), true)] {
        let (link, guest) = portal(&app, json!({ "featureFlags": flags })).await;
        assert_eq!(guest.list(TYPES).await.len(), 1 + usize::from(sees));
        assert_eq!(guest.get(&format!("{TYPES}/beta.thing")).await.status, if sees { 200 } else { 404 });
        assert_eq!(
            try_endpoint(&guest, json!({ "eventTypes": ["beta.thing"] })).await.status,
            if sees { 201 } else { 422 }
        );
        let catalog = app.browser().redeem(&link).await.0.get("/settings/webhooks/events").await.text;
        assert_eq!((catalog.contains("plain"), catalog.contains("beta.thing")), (true, sees));
    }
    assert_eq!(column(&app.api.list("/v1/webhooks/events").await, "type"), ["plain"]);
    assert!(!app.anonymous.get("/openapi.json").await.text.contains("beta.thing"));
    try_endpoint(&app.operator, json!({ "eventTypes": ["beta.thing"] })).await.expect(201);
}
