use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{TestApp, column, merged, text};

#[tokio::test]
async fn an_endpoint_is_created_read_changed_and_deleted() {
    let app = TestApp::start().await;
    let reply = app.api.try_endpoint(json!({})).await;
    assert_eq!(reply.headers["cache-control"], "no-store");
    let created = reply.expect(201);
    let expected = json!({
        "id": created["id"], "name": "Orders", "url": "https://hooks.test/orders", "events": ["link.created"],
        "enabled": true, "environment": "live", "disabledReason": null, "maxConcurrency": 32, "rateLimit": null, "timeoutSeconds": null,
        "channels": [], "filter": null, "template": null, "ordering": "none", "auth": null, "tls": null, "metadata": {},
        "uid": null, "headers": {}, "createdAt": app.clock.now(), "updatedAt": app.clock.now(), "revision": 0,
    });
    assert_eq!(created, merged(expected.clone(), json!({ "secret": created["secret"] })));
    let path = format!("/v1/webhooks/{}", text(&created["id"]));
    assert_eq!(app.api.get(&path).await.expect(200), expected);
    assert_eq!(app.api.get("/v1/webhooks").await.expect(200), json!({ "data": [expected], "nextCursor": null }));

    app.clock.advance(Duration::from_secs(5));
    assert_eq!(app.api.patch(&path, json!({ "name": "Orders" })).await.expect(200), expected, "nothing changed");
    let change = json!({
        "name": "Billing", "url": "https://hooks.test/billing", "events": ["link.deleted", "bio.published"],
        "enabled": false, "maxConcurrency": 4, "rateLimit": 10,
    });
    let changed = merged(
        merged(expected, change.clone()),
        json!({ "disabledReason": "paused", "updatedAt": app.clock.now(), "revision": 1 }),
    );
    assert_eq!(app.api.patch(&path, change).await.expect(200), changed);
    assert_eq!(app.api.get(&path).await.expect(200), changed);
    let resumed = app.api.patch(&path, json!({ "enabled": true, "rateLimit": null })).await.expect(200);
    assert_eq!(
        resumed,
        merged(changed, json!({ "enabled": true, "disabledReason": null, "rateLimit": null, "revision": 2 }))
    );

    app.api.delete(&path).await.expect(204);
    app.api.get(&path).await.refused(404, "not_found");
    app.api.delete(&path).await.refused(404, "not_found");
    assert!(app.api.list("/v1/webhooks").await.is_empty());
}

#[tokio::test]
async fn changes_made_at_once_all_take_effect() {
    let app = TestApp::start().await;
    let path = app.api.endpoint(json!({})).await;
    let changes = [json!({ "name": "New" }), json!({ "rateLimit": 7 }), json!({ "enabled": false })];
    join_all(changes.iter().map(|change| app.api.patch(&path, change.clone()))).await;
    let endpoint = app.api.get(&path).await.expect(200);
    assert_eq!(changes.into_iter().fold(endpoint.clone(), merged), endpoint);
}

#[tokio::test]
async fn the_list_pages_newest_first_up_to_the_limit_of_endpoints() {
    let app = TestApp::start().await;
    for number in 0..95 {
        app.api.endpoint(json!({ "name": number.to_string() })).await;
    }
    assert_eq!(app.api.list("/v1/webhooks").await.len(), 50);
    let pages = app.api.pages("/v1/webhooks?limit=19").await;
    assert_eq!(pages.iter().map(Vec::len).collect::<Vec<_>>(), [19; 5]);
    assert_eq!(column(&pages.concat(), "name"), (0..95).rev().map(|number| number.to_string()).collect::<Vec<_>>());

    let replies = join_all((0..10).map(|_| app.api.try_endpoint(json!({})))).await;
    let refused: Vec<_> = replies.iter().filter(|reply| reply.status != 201).collect();
    assert_eq!(refused.len(), 5);
    assert!(refused.iter().all(|reply| reply.refused(409, "limit_reached").contains("100")));

    app.api.delete(&format!("/v1/webhooks/{}", text(&pages[0][0]["id"]))).await.expect(204);
    app.api.try_endpoint(json!({})).await.expect(201);
}

#[tokio::test]
async fn search_is_literal_and_covers_names_and_urls_in_any_case() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({ "name": "Cobrança (v1.*)" })).await;
    app.api.endpoint(json!({ "name": "Cobranza v12", "url": "https://hooks.test/a?b=[c]" })).await;
    for (search, names) in [
        ("cobran", vec!["Cobranza v12", "Cobrança (v1.*)"]),
        ("%20COBRAN%C3%87A%20", vec!["Cobrança (v1.*)"]),
        ("v1.*", vec!["Cobrança (v1.*)"]),
        ("(", vec!["Cobrança (v1.*)"]),
        ("%3Fb%3D%5Bc", vec!["Cobranza v12"]),
        ("%5ECobr", vec![]),
        ("%5C", vec![]),
    ] {
        assert_eq!(column(&app.api.list(&format!("/v1/webhooks?search={search}")).await, "name"), names, "{search}");
    }
}

#[tokio::test]
async fn a_bad_query_is_refused_by_name() {
    let app = TestApp::start().await;
    let log = format!("{}/deliveries", app.api.endpoint(json!({})).await);
    for list in ["/v1/webhooks", &log] {
        for limit in ["0", "201", "-1", "1.5", "ten", "99999999999999999999"] {
            assert!(app.api.get(&format!("{list}?limit={limit}")).await.invalid("limit").contains("200"));
        }
        for cursor in ["nonsense", "ep_", "%00", "evt_00000000000000000000000000000000"] {
            app.api.get(&format!("{list}?cursor={cursor}")).await.invalid("cursor");
        }
        app.api.get(&format!("{list}?page=2")).await.refused_on(422, "unknown_field", "page");
        app.api.get(&format!("{list}?limit=200")).await.expect(200);
    }
    app.api.get("/v1/webhooks?search=a%00").await.invalid("search");
    app.api.get(&format!("/v1/webhooks?search={}", "x".repeat(201))).await.invalid("search");
    for (name, value) in [("status", "lost"), ("eventId", "7"), ("eventType", "a%00")] {
        app.api.get(&format!("{log}?{name}={value}")).await.invalid(name);
    }
}

#[tokio::test]
async fn unknown_ids_routes_and_methods_get_the_usual_error_body() {
    let app = TestApp::start().await;
    for id in ["nonsense", "ep_%00", "%FF", "ep_00000000000000000000000000000000"] {
        app.api.get(&format!("/v1/webhooks/{id}")).await.refused(404, "not_found");
    }
    app.api.get("/v1/nothing").await.refused(404, "not_found");
    app.api.put("/v1/webhooks", json!({})).await.refused(405, "method_not_allowed");
}

#[tokio::test]
async fn the_catalog_is_the_profiles() {
    let app = TestApp::start().await;
    let catalog = app.api.list("/v1/webhooks/events").await;
    let types =
        "link.created link.updated link.deleted link.clicked qr.scanned bio.published domain.verified import.completed";
    assert_eq!(column(&catalog, "type"), types.split(' ').collect::<Vec<_>>());
    let published = json!({
        "type": "bio.published", "description": "A new revision of a bio page went public.", "aggregate": null,
        "batched": false,
        "example": { "id": "bio_01a125a1c6007eaf9fd72445ccea71ff", "handle": "example", "revision": 3 },
    });
    assert_eq!(catalog[5], published);
}

#[tokio::test]
async fn a_secret_is_read_again_only_where_the_profile_allows_it() {
    let app = TestApp::start().await;
    let shown_once = app.api.endpoint(json!({})).await;
    app.api.get(&format!("{shown_once}/secret")).await.refused(403, "secret_not_readable");

    let api = app.other_workspace("other", "userkit").await;
    let created = api.try_endpoint(json!({ "events": [] })).await.expect(201);
    let path = format!("/v1/webhooks/{}/secret", text(&created["id"]));
    assert_eq!(api.get(&path).await.expect(200), json!({ "secret": created["secret"] }));
    let rotated = api.post(&format!("{path}/rotate"), json!({})).await.expect(200);
    assert_ne!(rotated["secret"], created["secret"]);
    assert_eq!(api.get(&path).await.expect(200), rotated);
}

#[tokio::test]
async fn search_ignores_accents_and_finds_a_url_however_it_is_spelled() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({ "name": "Ação", "url": "https://café.test/notificações/cobrança?a=1" })).await;
    app.api.endpoint(json!({})).await;
    for search in [
        "notificações",
        "NOTIFICACOES/Cobranca",
        "acao",
        "ac\u{327}a\u{303}o",
        "cafe.test",
        "xn--",
        "%C3%A7",
        "https://CAFÉ.test:443/notificações/cobrança?a=1",
    ] {
        let query = form_urlencoded::Serializer::new(String::new()).append_pair("search", search).finish();
        assert_eq!(column(&app.api.list(&format!("/v1/webhooks?{query}")).await, "name"), ["Ação"], "{search}");
    }
}

#[tokio::test]
async fn the_revision_rises_with_each_change_and_an_older_one_is_refused() {
    let app = TestApp::start().await;
    let endpoint = app.api.endpoint(json!({})).await;
    let revision = async || app.api.get(&endpoint).await.expect(200)["revision"].as_i64().unwrap();
    let first = revision().await;
    let change = |name| app.api.patch(&endpoint, json!({ "name": name, "revision": first }));
    let (one, other) = tokio::join!(change("One"), change("Other"));
    let (saved, refused) = if one.status == 200 { (one, other) } else { (other, one) };
    refused.refused_on(409, "conflict", "revision");
    assert_eq!((app.api.get(&endpoint).await.expect(200), revision().await), (saved.expect(200), first + 1));

    app.api.patch(&endpoint, json!({ "name": saved.expect(200)["name"] })).await.expect(200);
    app.api.send("POST", &format!("{endpoint}/secret/rotate"), "").await.expect(200);
    assert_eq!(revision().await, first + 2);
    app.api.patch(&endpoint, json!({ "revision": "1" })).await.invalid("revision");
    app.api.try_endpoint(json!({ "revision": 0 })).await.refused_on(422, "unknown_field", "revision");
}
