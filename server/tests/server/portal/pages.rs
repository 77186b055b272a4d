//! What every page has.

use serde_json::json;

use super::{KEYS, LIST};
use crate::harness::TestApp;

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

#[tokio::test]
async fn a_final_slash_changes_nothing_and_a_browser_gets_a_page_for_a_wrong_address() {
    let app = TestApp::start().await;
    let (link, admin) = (app.portal_link(json!({})).await, app.signed_in(json!({})).await);
    for (path, status) in
        [("/sign-in", 200), (&link, 200), ("/invitations/any", 410), (KEYS, 200), ("/settings/webhooks/events", 200)]
    {
        let page = admin.0.get(&format!("{path}/")).await;
        assert!(page.status == status && page.text.starts_with("<!DOCTYPE html>"), "{path}: {}", page.status);
    }
    let browser = app.anonymous.with("Accept", "text/html,*/*;q=0.8");
    for path in ["/nothing", "/sign-in/a/b", "/settings/nothing/here"] {
        let page = browser.get(path).await;
        assert!(page.status == 404 && page.text.contains("There is no such page"), "{path}");
    }
    browser.get("/v1/nothing").await.refused(404, "not_found");
    app.anonymous.get("/nothing").await.refused(404, "not_found");
}

#[tokio::test]
async fn addresses_with_parameters_that_no_page_writes_still_open() {
    let app = TestApp::start().await;
    let (page, admin) = (app.api.endpoint(json!({})).await.replace("/v1", "/settings"), app.signed_in(json!({})).await);
    for query in [
        "back=a.b",
        "panel=recover&since=2026-01-01T00%3A00%3A00.000Z",
        "delivery=%00&status=x&as=%ff&done=y",
        "type[]=a&type=%FF",
    ] {
        assert_eq!(admin.0.get(&format!("{page}?{query}")).await.status, 200, "{query}");
    }
}
