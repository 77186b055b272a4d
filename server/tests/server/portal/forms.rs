//! What a form's fields come to.

use carteiro_model::Scope;
use serde_json::{Value, json};

use super::{KEYS, LIST, encoded};
use crate::harness::{Reply, TestApp, text};

const VALID: &str = "endpoint[url]=https://hooks.test/&endpoint[events][]=link.created";

fn header(row: usize, name: &str, value: &str) -> String {
    format!("&endpoint[headers][{row}][name]={name}&endpoint[headers][{row}][value]={value}")
}

/// Each refusal, as its field and its reason.
fn refusals(reply: &Reply) -> Vec<String> {
    let reason =
        |reason: &Value| reason.as_object().map_or_else(|| text(reason), |it| it.keys().next().unwrap().clone());
    let listed = reply.expect(reply.status)["Refused"].as_array().cloned().unwrap_or_default();
    crate::harness::sorted(listed.iter().map(|it| format!("{} {}", text(&it["field"]), reason(&it["reason"]))))
}

#[tokio::test]
async fn a_mangled_or_oversized_form_is_refused_with_a_page() {
    let app = TestApp::start().await;
    let admin = app.signed_in(json!({})).await;
    let named = |name: &str| format!("{VALID}&endpoint[name]={name}");
    for (function, fields, status, words) in [
        ("create_endpoint", named(&"n".repeat(70_000)), 413, "64 KiB"),
        ("create_endpoint", named(&"n".repeat(201)), 422, "at most 200 characters"),
        ("create_endpoint", named("a%00b"), 422, "invisible characters"),
        ("create_endpoint", named("a&endpoint[events][]=unknown"), 422, "“unknown” is not an event type"),
        ("create_endpoint", named("a") + &header(0, "A", "1") + &header(1, "A", "2"), 422, "is there twice"),
        ("create_endpoint", "endpoint=1".into(), 400, "could not be done"),
        ("explode", String::new(), 400, "could not be done"),
        ("list_keys", String::new(), 400, "could not be done"),
        ("a%20b", String::new(), 400, "could not be done"),
    ] {
        let refused = admin.submit(&format!("{LIST}?panel=new"), function, &fields).await;
        assert!(refused.status == status && refused.text.contains(words), "{} for {words}", refused.status);
    }
    assert_eq!(app.count("endpoints").await, 0);
}

#[tokio::test]
async fn all_the_mistakes_of_a_form_are_found_at_once() {
    let app = TestApp::with_profile("userkit").await;
    let admin = app.signed_in(json!({})).await;
    let fields = "endpoint[url]=http://a.test&endpoint[environment]=test&endpoint[events][]=member.removed\
                  &endpoint[maxConcurrency]=1.5&endpoint[rateLimit]=1,500&endpoint[secret]=short";
    let rows = [(0, "X-New", ""), (2, "Host", "a"), (3, "", "a"), (10, "X-Text", "%C3%A9"), (11, "a+b", "c")];
    let rows: String = rows.map(|(row, name, value)| header(row, name, value)).concat();
    assert_eq!(
        refusals(&admin.call("create_endpoint", &(fields.to_owned() + &rows)).await),
        [
            "events live-only",
            "header-0-value missing-header-value",
            "header-1-name reserved-header",
            "header-2-name required",
            "header-3-value bad-header-value",
            "header-4-name bad-header-name",
            "maxConcurrency out-of-range",
            "name required",
            "secret bad-secret",
            "url url-not-https",
        ]
    );
    assert_eq!(
        refusals(&admin.call("create_key", &format!("name={}", "n".repeat(201))).await),
        ["name too-long", "scopes no-scopes"]
    );
}

#[tokio::test]
async fn an_edit_keeps_what_others_changed_and_says_when_it_clashes() {
    let app = TestApp::start().await;
    let endpoint = app.api.endpoint(json!({ "headers": { "X-Kept": "1", "X-Theirs": "2", "X-Mine": "3" } })).await;
    let admin = app.signed_in(json!({})).await;
    let opened = encoded(&app.api.get(&endpoint).await.expect(200));
    let save = async |name: &str, url: &str, rows: usize, more: &str| {
        let rows: String = ["X-Kept", "X-Theirs", "X-Mine"]
            .iter()
            .take(rows)
            .enumerate()
            .map(|(row, name)| header(row, name, ""))
            .collect();
        let fields = format!(
            "opened={opened}&endpoint[name]={name}&endpoint[url]=https://{url}&endpoint[events][]=link.created{rows}&{more}"
        );
        refusals(&admin.call("update_endpoint", &fields).await)
    };
    let stored = async || {
        let stored = app.api.get(&endpoint).await.expect(200);
        let headers: Vec<_> = stored["headers"].as_object().unwrap().keys().cloned().collect();
        format!("{} {} {}", text(&stored["name"]), text(&stored["url"]), headers.join(","))
    };
    let theirs =
        json!({ "url": "https://hooks.test/new", "headers": { "X-Kept": null, "X-Mine": null, "X-Added": "4" } });
    app.api.patch(&endpoint, theirs).await.expect(200);

    assert_eq!(save("Mine", "hooks.test/orders", 3, "revision=0").await, [""; 0]);
    let both = ["headers stale-revision", "url stale-revision"];
    for unseen in
        ["revision=0", "revision=2", "revision=2&overrides[]=url", "revision=1&overrides[]=url&overrides[]=headers"]
    {
        assert_eq!(save("Orders", "hooks.test/mine", 2, unseen).await, both, "{unseen}");
    }
    let token = format!("revision=2{}", header(3, "X-Token", "for-the-old-url"));
    assert_eq!(save("Orders", "hooks.test/orders", 3, &token).await, ["headers stale-revision"]);
    let seen = "revision=2&overrides[]=url&overrides[]=headers";
    let without_values = ["header-0-value header-for-other-host", "headers header-for-other-host"];
    assert_eq!(save("Orders", "other.test/", 2, seen).await, [without_values, both].concat());
    assert_eq!(stored().await, "Mine https://hooks.test/new X-Added,X-Kept,X-Mine");
    assert_eq!(save("Orders", "hooks.test/mine", 2, seen).await, [""; 0]);
    assert_eq!(stored().await, "Mine https://hooks.test/mine X-Added,X-Kept");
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
    let fields = format!("key=same&{VALID}&endpoint[name]=Orders&endpoint[secret]={secret}");
    let post = || admin.submit(&form, "create_endpoint", &fields);
    let (first, second) = tokio::join!(post(), post());
    let (made, refused) = if first.status == 200 { (first, second) } else { (second, first) };
    assert_eq!((made.status, refused.status, app.count("endpoints").await), (200, 409, 1));
    assert_eq!([made.text.matches("whsec_").count(), refused.text.matches("whsec_").count()], [1, 0]);
    assert!(!refused.text.contains("Create endpoint"));
    let remembered = app.collection("idempotency").find_one(bson::doc! {}).await.unwrap().unwrap();
    assert_eq!(remembered.get_binary_generic("answer").unwrap(), &[0; 0]);
    assert_eq!(app.collections_holding("whsec_").await, [""; 0]);
}
