//! `carteiro import svix`, from another Carteiro and from a stand-in for Svix's own servers.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    http::{StatusCode, Uri},
    response::IntoResponse,
};
use carteiro_testkit::Receiver;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::{APPS, TYPES, add_type, start};
use crate::harness::{OPERATOR_KEY, Process, TestApp, column, text};

const SECRET: &str = "whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

async fn destination() -> TestApp {
    let mut app = start().await;
    app.set("SVIX_AUTH_TOKEN", OPERATOR_KEY);
    app
}

fn import(into: &TestApp, url: &str, flags: &[&str]) -> Process {
    into.run(&[&["import", "svix", "--url", url], flags].concat())
}

/// All that a library can read of the application, but for its times.
async fn contents(app: &TestApp, application: &str) -> Value {
    let mut all = app.operator.list(&format!("{TYPES}?include_archived=true&with_content=true")).await;
    all.push(app.operator.get(application).await.expect(200));
    for endpoint in app.operator.list(&format!("{application}/endpoint")).await {
        let part = async |name| {
            app.operator.get(&format!("{application}/endpoint/{}/{name}", text(&endpoint["id"]))).await.expect(200)
        };
        all.extend([part("secret").await, part("headers").await, endpoint.clone()]);
    }
    all.iter_mut().for_each(|row| row.as_object_mut().unwrap().retain(|name, _| !name.ends_with("edAt")));
    all.into()
}

#[tokio::test]
async fn from_another_carteiro_a_customer_has_to_change_nothing_and_a_second_run_catches_up() {
    let ((from, into), receiver) = (tokio::join!(start(), destination()), Receiver::start().await);
    add_type(&from, "paid", json!({ "schemas": { "1": {}, "2": { "title": "Two" } }, "featureFlags": ["beta"] })).await;
    add_type(&from, "old", json!({})).await;
    let (initech, main) = (format!("{APPS}/initech"), format!("{APPS}/initech/endpoint/main"));
    from.operator
        .put(&initech, json!({ "name": "Acme", "metadata": { "a": "b" }, "throttleRate": 50 }))
        .await
        .expect(201);
    let fields = json!({
        "url": receiver.url(), "description": "Main", "eventTypes": ["paid", "old"], "channels": ["eu"], "throttleRate": 9,
        "metadata": { "c": "d" }, "headers": { "X-Team": "billing", "Authorization": "Bearer private" },
    });
    from.operator.put(&main, fields).await.expect(201);
    from.operator
        .post(&format!("{initech}/endpoint"), json!({ "url": "http://hooks.test/", "disabled": true, "uid": "spare" }))
        .await
        .expect(201);
    from.operator.delete(&format!("{TYPES}/old")).await.expect(204);

    let stored = async || {
        [
            into.count("workspaces").await,
            into.count("endpoints").await,
            into.count("event_types").await,
            into.count("audit_log").await,
        ]
    };
    let before = stored().await;
    let planned = import(&into, &format!(" {}/api/v1/ ", from.operator.base), &["--dry-run"]).output().await;
    assert_eq!(stored().await, before);
    let done = import(&into, &from.operator.base, &[]).output().await;
    assert!(
        planned.starts_with("Nothing was stored. It would copy 2 event types, 2 applications and 2 endpoints."),
        "{planned}"
    );
    assert!(done.starts_with("Copied 2 event types, 2 applications and 2 endpoints."), "{done}");
    for output in [&planned, &done] {
        assert!(output.contains("(main): the source does not reveal its header Authorization"), "{output}");
        assert_eq!(output.lines().filter(|line| line.starts_with("- ")).count(), 2, "{output}");
    }
    into.operator
        .patch(&format!("{main}/headers"), json!({ "headers": { "Authorization": "Bearer private" } }))
        .await
        .expect(204);
    assert_eq!(contents(&into, &initech).await, contents(&from, &initech).await);

    let before = stored().await;
    assert!(!import(&into, &from.operator.base, &[]).output().await.contains("Authorization"));
    assert_eq!(stored().await, before, "a run with nothing new changes nothing");
    from.operator.post(&format!("{main}/secret/rotate"), json!({ "key": SECRET })).await.expect(200);
    from.operator.patch(&main, json!({ "channels": ["us"] })).await.expect(200);
    from.operator.patch(&initech, json!({ "name": "Acme Ltd" })).await.expect(200);
    import(&into, &from.operator.base, &[]).output().await;
    assert_eq!(contents(&into, &initech).await, contents(&from, &initech).await);

    into.operator
        .post(&format!("{initech}/msg"), json!({ "eventType": "old", "payload": {}, "channels": ["us"] }))
        .await
        .expect(202);
    into.deliver_due().await;
    let request = &receiver.received()[0];
    assert_eq!([request.header("x-team"), request.header("authorization")], ["billing", "Bearer private"]);
    from.operator.delete(&format!("{initech}/endpoint/spare")).await.expect(204);
    assert!(import(&into, &from.operator.base, &[]).output().await.contains("it is here and not at the source"));
}

#[tokio::test]
async fn a_uid_that_has_moved_between_runs_never_joins_two_customers() {
    let (from, into) = tokio::join!(start(), destination());
    let add = async |list: &str, uid: &str, path: &str| {
        let fields = json!({ "name": "A", "uid": uid, "url": format!("https://hooks.test/{path}") });
        format!("{list}/{}", text(&from.operator.post(list, fields).await.expect(201)["id"]))
    };
    let (old, gone) = (add(APPS, "shop", "").await, add(APPS, "gone", "").await);
    let endpoints = format!("{old}/endpoint");
    let (renamed, remade) = (add(&endpoints, "main", "1").await, add(&endpoints, "spare", "2").await);
    import(&into, &from.operator.base, &[]).output().await;

    for (path, uid) in [(&old, "former"), (&renamed, "legacy")] {
        from.operator.patch(path, json!({ "uid": uid })).await.expect(200);
    }
    for path in [&gone, &remade] {
        from.operator.delete(path).await.expect(204);
    }
    let (new, _) = (add(APPS, "shop", "").await, add(&endpoints, "main", "3").await);
    add(&format!("{new}/endpoint"), "main", "4").await;
    add(&format!("{}/endpoint", add(APPS, "gone", "").await), "main", "5").await;
    add(&endpoints, "spare", "6").await;
    for flags in [&["--dry-run"][..], &[]] {
        let output = import(&into, &from.operator.base, flags).output().await;
        let holder = format!("application {} has it here", gone.rsplit('/').next().unwrap());
        for expected in ["3 applications and 4 endpoints.", &holder, "(spare): its id does not work here"] {
            assert!(output.contains(expected), "{expected} is not in {output}");
        }
    }
    let urls = async |uid| column(&into.operator.list(&format!("{APPS}/{uid}/endpoint?order=ascending")).await, "url");
    let at = |paths: &[u8]| Vec::from_iter(paths.iter().map(|path| json!(format!("https://hooks.test/{path}"))));
    assert_eq!([urls("former").await, urls("shop").await, urls("gone").await], [at(&[1, 6, 3]), at(&[4]), at(&[])]);
    assert_eq!(contents(&into, &new).await, contents(&from, &new).await);
}

const APP: &str = "app_1srOrx2ZWZBpBUvZwXKQmoEYga2";
const ENDPOINT: &str = "ep_1srOrx2ZWZBpBUvZwXKQmoEYga2";

/// What Svix's hosted service might answer, in pages of one row.
fn hosted(uri: &Uri) -> Option<Value> {
    let page = |rows: Value| {
        let at: usize = uri.query()?.split_once("iterator=").map_or(0, |(_, at)| at.parse().unwrap());
        Some(json!({ "data": [rows[at]], "iterator": (at + 1).to_string(), "done": rows.get(at + 1).is_none() }))
    };
    match Vec::from_iter(uri.path().strip_prefix("/api/v1/")?.split('/'))[..] {
        ["event-type"] => {
            page(json!([{ "name": "paid", "description": "" }, { "name": "webhook.test", "description": "" }]))
        }
        ["app"] => page(
            json!([{ "id": APP, "name": "Acme" }, { "id": "app_2", "name": "x".repeat(201) }, { "id": "app_3", "name": "Gone" }]),
        ),
        ["app", APP | "app_2", "endpoint"] => page(json!([
            { "id": ENDPOINT, "url": "https://hooks.test/", "description": "x".repeat(300), "filterTypes": ["paid"], "rateLimit": 3 },
            { "id": "ep_2\u{1b}[2J", "url": "http://10.0.0.1/" },
        ])),
        [.., "secret"] => Some(json!({ "key": SECRET })),
        [.., "headers"] => Some(json!({ "headers": { "User-Agent": "Acme" }, "sensitive": [] })),
        [.., "transformation"] => Some(json!({ "enabled": true, "code": "function handler() {}" })),
        _ => None,
    }
}

/// Returns its address. It answers the first request for each list with 429.
async fn serve_hosted() -> (String, AbortOnDropHandle<()>) {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(Mutex::new(HashMap::new())));
    let answer = async move |uri: Uri| {
        let is_first = asked.lock().unwrap().insert(uri.path().to_owned(), ()).is_none();
        match hosted(&uri) {
            Some(body) if is_first && body.get("data").is_some() => {
                (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response()
            }
            Some(body) => Json(body).into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        }
    };
    let url = format!("http://{}", listener.local_addr().unwrap());
    (
        url,
        AbortOnDropHandle::new(tokio::spawn(async {
            axum::serve(listener, Router::new().fallback(answer)).await.unwrap()
        })),
    )
}

#[tokio::test]
async fn it_follows_pages_waits_on_429_keeps_svixs_ids_working_and_lists_what_it_left() {
    let (into, (url, _server)) = tokio::join!(destination(), serve_hosted());
    for flags in [&["--dry-run"][..], &[], &[]] {
        let output = import(&into, &url, flags).output().await;
        for expected in [
            "1 event type, 1 application and 1 endpoint.",
            "- event type webhook.test: left out, since `name` is a type that Carteiro itself uses",
            &format!("- application {APP}, endpoint {ENDPOINT}: its description was cut"),
            &format!("{ENDPOINT}: its header User-Agent was left out"),
            &format!("{ENDPOINT}: its transformation was not copied"),
            "endpoint ep_2 [2J: left out, since `url` points to a private or reserved address.",
            "- application app_2, with its endpoints: left out, since `name` must be at most 200 characters long.",
        ] {
            assert!(output.contains(expected), "{expected} is not in {output}");
        }
        assert_eq!(into.count("endpoints").await, u64::from(flags.is_empty()));
    }
    let endpoint = into.operator.get(&format!("{APPS}/{APP}/endpoint/{ENDPOINT}")).await.expect(200);
    assert_eq!(
        json!(["eventTypes", "throttleRate", "createdAt"].map(|it| &endpoint[it])),
        json!([["paid"], 3, "2021-05-21T20:04:03.000Z"])
    );
    assert_eq!(
        into.operator.get(&format!("{APPS}/{APP}/endpoint/{}", text(&endpoint["id"]))).await.expect(200),
        endpoint
    );
}

#[tokio::test]
async fn a_wrong_token_or_address_is_named_and_stores_nothing() {
    let (from, without_api, mut into) = tokio::join!(start(), TestApp::start(), destination());
    let closed = format!("http://127.0.0.1:{}", carteiro_store::embedded::free_port().unwrap());
    for (token, url, flags, expected) in [
        ("", &*from.operator.base, &[][..], "SVIX_AUTH_TOKEN is not set"),
        ("a-wrong-token", &from.operator.base, &[], "answered 401 Unauthorized; check the token"),
        (OPERATOR_KEY, "localhost:8071", &[], "--url must be the server's address"),
        (OPERATOR_KEY, &without_api.operator.base, &[], "--url does not have Svix's API"),
        (OPERATOR_KEY, &closed, &[], "got no answer"),
        (OPERATOR_KEY, &from.operator.base, &["--profile", "other"], r#"--profile is "other", and must be one of"#),
    ] {
        into.set("SVIX_AUTH_TOKEN", token);
        let complaint = import(&into, url, flags).complaint().await;
        assert!(complaint.contains(expected) && !complaint.contains("a-wrong-token"), "{complaint}");
    }
    assert_eq!(into.count("workspaces").await, 1);
}
