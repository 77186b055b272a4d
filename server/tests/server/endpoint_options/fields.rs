//! The fields over REST, in both spellings.

use carteiro_testkit::certificates::{for_a_client, self_signed};
use serde_json::{Value, json};

use super::start;
use crate::harness::{column, merged, text};

const NAMES: [&str; 7] = ["channels", "filter", "template", "ordering", "auth", "tls", "metadata"];

fn options(endpoint: &Value) -> Value {
    NAMES.map(|name| endpoint[name].clone()).into()
}

#[tokio::test]
async fn each_is_set_kept_by_other_changes_and_cleared_by_null() {
    let (app, authority) = (start("").await, self_signed(&[]));
    let (client, unset) = (for_a_client(&authority, 2040), json!([[], null, null, "none", null, null, {}]));
    let created = app.api.try_endpoint(json!({})).await.expect(201);
    assert_eq!(options(&created), unset);
    let endpoint = format!("/v1/webhooks/{}", text(&created["id"]));

    let given = json!({
        "channels": [" us ", "eu", "eu"],
        "filter": { "region": "eu" },
        "template": " {\"text\": \"{{type}}\"}\n",
        "ordering": "Subject",
        "auth": { "type": "basic", "username": "telltale-user", "password": "telltale-password" },
        "tls": { "certificate": client.certificate, "key": client.key },
        "metadata": { "$team": "billing", "a.b": "" },
    });
    let changed = app.api.patch(&endpoint, given.clone()).await.expect(200);
    let tls = json!({ "certificateExpiresAt": "2040-01-01T00:00:00.000Z", "caExpiresAt": null });
    let shown = json!([["eu", "us"], given["filter"], "{\"text\": \"{{type}}\"}", "subject", { "type": "basic" }, tls, given["metadata"]]);
    assert_eq!(options(&changed), shown);
    assert_eq!(app.api.patch(&endpoint, given).await.expect(200)["revision"], changed["revision"]);
    assert_eq!(options(&app.api.patch(&endpoint, json!({ "name": "Other" })).await.expect(200)), shown);
    assert_eq!(column(&app.api.list("/v1/audit-log").await, "changes")[1], json!(NAMES));
    for secret in ["telltale", client.key.lines().nth(1).unwrap()] {
        assert_eq!(app.collections_holding(secret).await, [""; 0]);
    }

    let nulls = Value::from_iter(NAMES.map(|name| (name, Value::Null)));
    assert_eq!(options(&app.api.patch(&endpoint, nulls).await.expect(200)), unset);
    assert_eq!(options(&app.api.get(&endpoint).await.expect(200)), unset);
}

#[tokio::test]
async fn snake_case_respells_our_names_and_leaves_the_customers_names_and_numbers() {
    let app = start("").await;
    let (filter, root) = (r#"{"event_id":{"createdAt":18446744073709551617}}"#, "/v1/organization/webhooks");
    let auth = r#"{"type":"oauth2","token_url":"https://auth.test/t","client_id":"a","client_secret":"b"}"#;
    let fields = format!(r#""url":"https://hooks.test/","filter":{filter},"metadata":{{"eventId":"a"}},"auth":{auth}"#);
    let (keyed, body) =
        (app.api.with("Idempotency-Key", "once"), format!(r#"{{"subscribed_events":["link.created"],{fields}}}"#));
    let (created, repeated) = (keyed.send("POST", root, body.clone()).await, keyed.send("POST", root, body).await);
    let id = text(&created.expect(201)["id"]);
    assert_eq!(repeated.text, created.text);
    for (path, token_url) in [(root.to_owned(), "token_url"), (format!("/v1/webhooks/{id}"), "tokenUrl")] {
        let read = app.api.get(&path).await.text;
        assert!([filter, r#"{"eventId":"a"}"#, token_url].iter().all(|part| read.contains(part)), "{read}");
    }

    let endpoint = format!("{root}/{id}");
    app.api.patch(&endpoint, json!({ "auth": { "type": "oauth2" } })).await.invalid("auth.token_url");
    app.api.patch(&endpoint, json!({ "auth": { "clientId": "a" } })).await.refused_on(
        422,
        "unknown_field",
        "auth.clientId",
    );
    app.api.patch(&endpoint, json!({ "filter": { "eventId": { "$is": 1 } } })).await.invalid("filter.eventId.$is");
    let preview = r#"{"type":"link.created","data":{"event_id":{"createdAt":18446744073709551617}}}"#;
    assert_eq!(app.api.send("POST", &format!("{endpoint}/preview"), preview).await.expect(200)["matches"], true);
}

#[tokio::test]
async fn a_mistake_is_422_at_its_place_and_changes_nothing() {
    let (app, authority) = (start("plain_http = 'anywhere'").await, self_signed(&[]));
    let [client, other] = [(); 2].map(|()| for_a_client(&authority, 2040));
    let endpoint = app.api.endpoint(json!({})).await;
    let before = app.api.get(&endpoint).await.text;
    let basic = json!({ "type": "basic", "username": "a", "password": "b" });
    let oauth2 = json!({ "type": "oauth2", "tokenUrl": "https://auth.test/", "clientId": "a", "clientSecret": "b" });
    let auth = |valid: &Value, fields| json!({ "auth": merged(valid.clone(), fields) });
    let deep = (0..9).fold(json!(1), |inner, _| json!({ "a": inner }));
    for (fields, place, words) in [
        (json!({ "channels": Vec::from_iter((0..11).map(|n| n.to_string())) }), "channels", "at most 10"),
        (json!({ "channels": ["a b"] }), "channels", "\"a b\""),
        (json!({ "channels": [""] }), "channels", "1 to 128"),
        (json!({ "channels": "eu" }), "channels", "is wrong"),
        (json!({ "filter": { "total": { "$between": 1 } } }), "filter.total.$between", "not an operator"),
        (json!({ "filter": { "a": "x".repeat(4_096) } }), "filter", "4096 bytes"),
        (json!({ "filter": deep }), "filter.a.a.a.a.a.a.a.a", "8 objects"),
        (json!({ "filter": "{}" }), "filter", "JSON object"),
        (json!({ "template": "{\"a\": {{type}}}" }), "template", "line 1, column 8"),
        (json!({ "template": "\"{{subject}}\"" }), "template", "line 1, column 2"),
        (json!({ "template": format!("\"{}\"", "x".repeat(16_384)) }), "template", "16384 bytes"),
        (json!({ "template": { "text": "a" } }), "template", "expected a string"),
        (json!({ "ordering": "fifo" }), "ordering", "none, subject, strict"),
        (json!({ "metadata": { "a": 1 } }), "metadata.a", "expected a string"),
        (json!({ "metadata": { "a": "x".repeat(4_096) } }), "metadata", "4096 bytes"),
        (json!({ "auth": {} }), "auth.type", "required"),
        (json!({ "auth": { "type": "digest" } }), "auth.type", "basic, oauth2"),
        (json!({ "auth": { "type": "basic", "username": "a" } }), "auth.password", "required"),
        (auth(&basic, json!({ "username": "a:b" })), "auth.username", "colon"),
        (auth(&basic, json!({ "password": "a\r\nHost: b" })), "auth.password", "control"),
        (auth(&oauth2, json!({ "tokenUrl": "https://127.0.0.2/" })), "auth.tokenUrl", "private"),
        (auth(&oauth2, json!({ "clientSecret": " " })), "auth.clientSecret", "required"),
        (auth(&oauth2, json!({ "scopes": ["é"] })), "auth.scopes", "ASCII"),
        (json!({ "auth": basic, "headers": { "AUTHORIZATION": "a" } }), "auth", "Authorization"),
        (json!({ "tls": { "certificate": client.certificate, "key": other.key } }), "tls.key", "not the key"),
        (json!({ "tls": { "certificate": client.certificate } }), "tls.key", "required"),
        (json!({ "tls": { "key": client.key } }), "tls.certificate", "required"),
        (json!({ "tls": { "certificate": client.key, "key": client.key } }), "tls.certificate", "PEM"),
        (json!({ "tls": { "certificate": client.certificate, "key": "a" } }), "tls.key", "PEM"),
        (json!({ "tls": { "ca": authority.certificate.replacen("MII", "MIJ", 1) } }), "tls.ca", "PEM"),
        (json!({ "tls": { "ca": authority.certificate.repeat(40) } }), "tls.ca", "16384 bytes"),
        (json!({ "tls": { "ca": authority.certificate }, "url": "http://hooks.test/" }), "tls", "https://"),
    ] {
        for reply in [app.api.patch(&endpoint, fields.clone()).await, app.api.try_endpoint(fields).await] {
            assert!(reply.invalid(place).contains(words), "{}", reply.text);
        }
    }
    let foreign = app.api.patch(&endpoint, auth(&basic, json!({ "scopes": [] }))).await;
    foreign.refused_on(422, "unknown_field", "auth.scopes");
    assert_eq!((app.api.get(&endpoint).await.text, app.count("endpoints").await), (before, 1));
}

#[tokio::test]
async fn credentials_go_when_the_origin_changes_or_the_endpoint_is_deleted() {
    let (app, authority) = (start("").await, self_signed(&[]));
    let oauth2 = json!({ "type": "oauth2", "tokenUrl": "https://auth.test/a", "clientId": "a", "clientSecret": "b" });
    let fields = json!({ "auth": oauth2, "tls": { "ca": authority.certificate } });
    let endpoint = app.api.endpoint(fields.clone()).await;
    let kept = app.api.patch(&endpoint, json!({ "url": "https://HOOKS.test:443/other" })).await.expect(200);
    assert!(kept["auth"].is_object() && kept["tls"].is_object());

    let token_url = |url: &str| json!({ "type": "oauth2", "tokenUrl": url });
    app.api.patch(&endpoint, json!({ "auth": token_url("https://auth.test/b") })).await.expect(200);
    for change in [
        json!({ "auth": token_url("https://thief.test/a") }),
        json!({ "auth": token_url("https://auth.test/b"), "url": "https://thief.test/" }),
    ] {
        assert!(app.api.patch(&endpoint, change).await.invalid("auth.clientId").contains("another host"));
    }
    let moved = app.api.patch(&endpoint, json!({ "url": "https://hooks.test:8443/" })).await.expect(200);
    assert!(moved["auth"].is_null() && moved["tls"].is_null());

    app.api.delete(&app.api.endpoint(fields).await).await.expect(204);
    let has_some =
        bson::doc! { "$or": [{ "authCredentials": { "$ne": null } }, { "tlsCredentials": { "$ne": null } }] };
    assert_eq!(app.collection("endpoints").count_documents(has_some).await.unwrap(), 0);
}
