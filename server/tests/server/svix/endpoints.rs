use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_model::{Secret, profile::Profiles};
use carteiro_testkit::{Received, Receiver};
use carteiro_webhooks::signing::Signer;
use serde_json::{Value, json};

use super::{DAY, SECOND, SvixError, add_type, assert_is_id, at, listen, message, start, try_endpoint};
use crate::harness::{WORKSPACE, text};

fn fields(endpoint: &Value) -> Value {
    json!(
        ["description", "uid", "disabled", "eventTypes", "channels", "metadata", "throttleRate"]
            .map(|it| &endpoint[it])
    )
}

fn key(bytes: usize) -> String {
    BASE64_STANDARD.encode(vec![bytes as u8; bytes])
}

fn signature(request: &Received, keys: &[usize]) -> String {
    let signer = Signer::of_profile(
        Profiles::built_in().get("svix").unwrap(),
        keys.iter().map(|bytes| Secret::new(format!("whsec_{}", key(*bytes)))),
    );
    signer.standard(request.header("svix-id"), request.header("svix-timestamp").parse().unwrap(), &request.body)
}

#[tokio::test]
async fn a_patch_keeps_what_it_leaves_out_a_put_clears_that_and_our_own_routes_see_both() {
    let app = start().await;
    add_type(&app, "invoice.paid", json!({})).await;
    let given = json!({
        "description": "hooks.test", "uid": "main", "disabled": true, "filterTypes": ["invoice.paid"], "channels": ["eu"],
        "metadata": { "a": "b" }, "rateLimit": 9, "version": 1,
    });
    let created = try_endpoint(&app.operator, given).await.expect(201);
    let (id, by_uid) = (text(&created["id"]), at("/endpoint/main"));
    assert_is_id(&id, "ep_");
    assert_eq!(fields(&created), json!(["hooks.test", "main", true, ["invoice.paid"], ["eu"], { "a": "b" }, 9]));
    assert_eq!(
        json!(["filterTypes", "rateLimit", "version", "secret"].map(|it| &created[it])),
        json!([["invoice.paid"], 9, 1, null])
    );
    assert_eq!(app.operator.get(&by_uid).await.expect(200), created);

    let own = format!("/v1/webhooks/{id}");
    assert_eq!(app.api.patch(&own, json!({ "filter": { "a": 1 } })).await.expect(200)["uid"], "main");
    let patched = app
        .operator
        .patch(&by_uid, json!({ "eventTypes": null, "disabled": false, "description": "" }))
        .await
        .expect(200);
    assert_eq!(fields(&patched), json!(["", "main", false, null, ["eu"], { "a": "b" }, 9]));
    assert_eq!(
        app.operator.patch(&by_uid, json!({ "url": "http://hooks.test/new?token=1" })).await.expect(200)["description"],
        ""
    );
    assert_eq!(app.api.get(&own).await.expect(200)["name"], "hooks.test/new");
    let replaced =
        app.operator.put(&at(&format!("/endpoint/{id}")), json!({ "url": "https://hooks.test/" })).await.expect(200);
    assert_eq!(fields(&replaced), json!(["", null, false, null, null, {}, null]));
    assert_eq!(app.api.get(&own).await.expect(200)["filter"], json!({ "a": 1 }));

    let put = async || app.operator.put(&by_uid, json!({ "url": "https://hooks.test/" })).await;
    assert_eq!(put().await.expect(201)["id"], put().await.expect(200)["id"]);
    try_endpoint(&app.operator, json!({ "uid": "main" })).await.failed(409, "conflict");
    app.api.patch(&own, json!({ "uid": "main" })).await.refused_on(409, "conflict", "uid");
    app.operator.delete(&by_uid).await.expect(204);
    app.operator.get(&by_uid).await.failed(404, "not_found");
    app.api.patch(&own, json!({ "uid": "main" })).await.expect(200);
    app.other_workspace("other", "svix").await;
    app.operator.get(&format!("/api/v1/app/other/endpoint/{id}")).await.failed(404, "not_found");
    app.operator
        .post("/api/v1/app/other/endpoint", json!({ "url": "https://hooks.test/", "uid": "main" }))
        .await
        .expect(201);
}

#[tokio::test]
async fn a_wrong_field_is_named() {
    let app = start().await;
    for (place, value) in [
        ("url", json!(null)),
        ("url", json!("ftp://hooks.test/")),
        ("url", json!("http://10.0.0.1/")),
        ("description", json!("x".repeat(201))),
        ("uid", json!("ep_mine")),
        ("eventTypes", json!([])),
        ("eventTypes", json!(["never.registered"])),
        ("channels", json!([])),
        ("channels", json!(Vec::from_iter((0..11).map(|n| format!("c{n}"))))),
        ("throttleRate", json!(-1)),
        ("secret", json!(key(23))),
        ("secret", json!(key(76))),
        ("headers", json!({ "Svix-Id": "mine" })),
    ] {
        try_endpoint(&app.operator, json!({ place: value })).await.wrong(&format!("body.{place}"));
    }
    assert!(app.operator.list(&at("/endpoint")).await.is_empty());
}

#[tokio::test]
async fn a_rotated_secret_signs_too_for_its_grace_period() {
    let app = start().await;
    let (receiver, id) = listen(&app, json!({ "secret": key(75) })).await;
    let (secret, rotate) = (at(&format!("/endpoint/{id}/secret")), at(&format!("/endpoint/{id}/secret/rotate")));
    assert_eq!(app.operator.get(&secret).await.expect(200), json!({ "key": format!("whsec_{}", key(75)) }));
    let assert_signed_by = async |keys: &[usize]| {
        message(&app, json!({})).await;
        app.deliver_due().await;
        let request = receiver.received().pop().unwrap();
        assert_eq!(
            [request.header("svix-signature"), request.header("webhook-signature")],
            [&signature(&request, keys); 2]
        );
    };
    for (old, new, grace, lasts) in [(75, 24, None, DAY), (24, 32, Some(604_800), DAY * 7)] {
        let rotated =
            app.operator.post(&rotate, json!({ "key": key(new), "gracePeriodSeconds": grace })).await.expect(200);
        assert_eq!(rotated, app.operator.get(&secret).await.expect(200));
        app.clock.advance(lasts - SECOND);
        assert_signed_by(&[new, old]).await;
        app.clock.advance(SECOND);
        assert_signed_by(&[new]).await;
    }
    app.operator.post(&rotate, json!({ "key": key(40), "gracePeriodSeconds": 0 })).await.expect(200);
    assert_signed_by(&[40]).await;
    app.operator.post(&rotate, json!({ "gracePeriodSeconds": 604_801 })).await.wrong("body.gracePeriodSeconds");
    app.operator.post(&rotate, json!({ "key": "short" })).await.wrong("body.key");
}

#[tokio::test]
async fn headers_read_back_but_for_credentials_which_only_the_operator_can_move_to_another_host() {
    let app = start().await;
    let (_, id) = listen(&app, json!({ "headers": { "X-Old": "1" } })).await;
    let (endpoint, path) = (at(&format!("/endpoint/{id}")), at(&format!("/endpoint/{id}/headers")));
    let all = json!({ "X-Team": "billing", "X-One": "1", "X-Two": "2", "Authorization": "Bearer private" });
    app.operator.put(&path, json!({ "headers": all })).await.expect(204);
    app.operator
        .patch(&path, json!({ "headers": { "x-team": "sales", "X-One": null }, "deleteHeaders": ["x-two"] }))
        .await
        .expect(204);
    assert_eq!(
        app.operator.get(&path).await.expect(200),
        json!({ "headers": { "x-team": "sales" }, "sensitive": ["Authorization"] })
    );
    app.operator.put(&path, json!({})).await.wrong("body.headers");

    let access = app.operator.post(&format!("/api/v1/auth/app-portal-access/{WORKSPACE}"), json!({})).await.expect(200);
    for (api, credential) in
        [(app.operator.clone(), Some("Bearer private")), (app.anonymous.with_key(&text(&access["token"])), None)]
    {
        let elsewhere = Receiver::start().await;
        api.patch(&endpoint, json!({ "url": elsewhere.url() })).await.expect(200);
        message(&app, json!({})).await;
        app.deliver_due().await;
        let request = &elsewhere.received()[0];
        let sent = request.headers.get("authorization").map(|value| value.to_str().unwrap());
        assert_eq!((request.header("x-team"), sent), ("sales", credential));
    }
}

#[tokio::test]
async fn an_example_is_one_of_the_latest_schemas_or_the_operators_own() {
    let app = start().await;
    let schemas = json!({ "2": { "examples": [{ "v": 2 }] }, "10": { "examples": [{ "n": 0 }, { "n": 1 }] } });
    add_type(&app, "invoice.paid", json!({ "schemas": schemas })).await;
    let (receiver, id) = listen(&app, json!({ "channels": ["eu"] })).await;
    let send = async |fields| {
        let body = crate::harness::merged(json!({ "eventType": "invoice.paid" }), fields);
        app.operator.post(&at(&format!("/endpoint/{id}/send-example")), body).await
    };
    for (fields, n) in [(json!({}), 0), (json!({ "exampleIndex": 1 }), 1), (json!({ "payload": { "n": 2 } }), 2)] {
        let sent = send(fields).await.expect(200);
        app.operator
            .post(&at(&format!("/msg/{}/endpoint/{id}/resend", text(&sent["id"]))), json!({}))
            .await
            .expect(202);
        app.deliver_due().await;
        assert_eq!(sent["payload"], json!({ "n": n }));
        let arrived = receiver.received().split_off(n * 2);
        assert_eq!(
            Vec::from_iter(arrived.iter().map(|it| (json!(it.header("svix-id")), it.json()))),
            vec![(sent["id"].clone(), json!({ "n": n })); 2]
        );
    }
    send(json!({ "exampleIndex": 2 })).await.wrong("body.exampleIndex");
    send(json!({ "payload": [] })).await.wrong("body.payload");
    send(json!({ "eventType": "unknown" })).await.wrong("body.eventType");
}

#[test]
fn where_any_text_is_a_secret_one_that_is_over_the_profiles_limit_is_not_decoded() {
    const AS_TEXT: &str = "v1,GZuJQIdSn69k0u9TxQCUgoxIgyjzTuaYtorkjXki7Ag=";
    const DECODED: &str = "v1,Pk6y0SR5ebvQvU7BlwvoA+2bOr1qwaFYwszhCbLqWGI=";
    let file = "[profiles]\nany = { extends = 'standard', any_secret = true }\nlong = { extends = 'any', max_secret_bytes = 75 }";
    let (profiles, secret) = (Profiles::built_in().with_file(file).unwrap(), Secret::new(format!("whsec_{}", key(75))));
    let signed = |name| Signer::of_profile(profiles.get(name).unwrap(), [secret.clone()]).standard("id", 1, b"{}");
    assert_eq!(["any", "long", "svix"].map(signed), [AS_TEXT, DECODED, DECODED]);
}

#[tokio::test]
async fn a_user_and_password_in_a_url_become_basic_credentials() {
    let app = start().await;
    let receiver = Receiver::start().await;
    let created = try_endpoint(&app.operator, json!({ "url": receiver.url().replace("://", "://us%40er:p%3Ass@") }))
        .await
        .expect(201);
    assert_eq!(created["url"], receiver.url());
    app.operator
        .put(&at(&format!("/endpoint/{}", text(&created["id"]))), json!({ "url": created["url"] }))
        .await
        .expect(200);
    message(&app, json!({})).await;
    app.deliver_due().await;
    assert_eq!(
        receiver.received()[0].header("authorization"),
        format!("Basic {}", BASE64_STANDARD.encode("us@er:p:ss"))
    );
}

#[tokio::test]
async fn of_several_puts_at_once_one_creates_and_the_others_replace() {
    let app = start().await;
    for path in [format!("{}/initech", super::APPS), at("/endpoint/main")] {
        let put = |_| app.operator.put(&path, json!({ "name": "A", "url": "https://hooks.test/" }));
        let statuses = futures_util::future::join_all((0..3).map(put)).await.into_iter().map(|reply| reply.status);
        assert_eq!(crate::harness::sorted(statuses), [200, 200, 201], "{path}");
    }
}
