//! What one workspace, or one client, can take of a process.

use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{Role, Scope, limits};
use carteiro_store::{RequestScope, all};
use carteiro_testkit::{MongodbProxy, eventually};
use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

use crate::harness::{Api, Deployment, OPERATOR_KEY, TestApp, WORKSPACE};

const HOUR: Duration = Duration::from_hours(1);

/// Starts `count` requests that do `admit`, and then run until the token is cancelled.
fn occupy<Admitted: Future<Output: Send> + Send>(
    app: &TestApp,
    count: usize,
    admit: impl Fn(RequestScope) -> Admitted + Clone + Send + 'static,
) -> CancellationToken {
    let end = CancellationToken::new();
    for _ in 0..count {
        let (store, admit, end) = (app.services.store.clone(), admit.clone(), end.clone());
        let work = async move |scope| {
            admit(scope).await;
            end.cancelled().await;
        };
        tokio::spawn(async move { store.serve_request(HOUR, work).await });
    }
    end
}

#[tokio::test]
async fn a_workspace_with_too_many_requests_is_refused_by_every_door_and_no_other_is() {
    let app = TestApp::start().await;
    let (other, browser) = (app.other_workspace("other", "shortn").await, app.signed_in(json!({})).await);
    let admit = async |scope: RequestScope| scope.admit(&WORKSPACE.parse().unwrap()).await.unwrap();
    let end = occupy(&app, limits::REQUESTS_AT_ONCE, admit);

    for api in [&app.api, &app.operator.with("Carteiro-Workspace", WORKSPACE)] {
        let reply = api.get("/v1/webhooks").await;
        assert!(reply.refused(429, "rate_limited").contains("64"));
        assert_eq!(reply.header("retry-after"), "1");
    }
    let page = browser.0.get("/settings/webhooks").await;
    assert_eq!((page.status, page.header("retry-after")), (429, "1"));
    assert!(page.text.contains("too many requests at once"), "{}", page.text);
    other.get("/v1/webhooks").await.expect(200);
    app.publish().await;

    end.cancel();
    app.api.get("/v1/webhooks").await.expect(200);
}

#[tokio::test]
async fn one_runaway_key_is_refused_without_a_query_and_the_workspaces_other_keys_work() {
    let app = TestApp::start().await;
    let key = app.new_key(WORKSPACE, "owner@example.com", Role::Owner, Scope::ALL).await;
    let runaway = app.anonymous.with_key(&key);
    let admit = move |scope: RequestScope| {
        let key = key.clone();
        async move { scope.admit_token(&key).await.unwrap() }
    };
    let _end = occupy(&app, limits::REQUESTS_AT_ONCE, admit);
    app.start_profiling().await;
    runaway.get("/v1/webhooks").await.refused(429, "rate_limited");
    runaway.try_publish(json!({})).await.refused(429, "rate_limited");
    app.api.get("/v1/webhooks").await.expect(200);
    let lookups = app.collection("system.profile").count_documents(doc! { "command.find": "api_keys" }).await;
    assert_eq!(lookups.unwrap(), 1);
}

#[tokio::test]
async fn a_script_that_keeps_to_the_limit_is_never_refused() {
    let app = TestApp::start().await;
    let (_receiver, endpoint) = app.endpoint_answering([204]).await;
    app.publish().await;
    app.deliver_due().await;
    let redeliver = format!("{}/redeliver", app.newest_delivery(&endpoint).await);
    for _ in 0..2 * limits::REQUESTS_AT_ONCE {
        app.api.post(&redeliver, json!({})).await.expect(202);
    }
    for reply in join_all((0..limits::REQUESTS_AT_ONCE).map(|_| app.api.get(&endpoint))).await {
        reply.expect(200);
    }
}

#[tokio::test]
async fn publishing_and_sending_go_on_while_readers_have_every_connection() {
    let app = TestApp::start().await;
    let proxy = MongodbProxy::start(&app.namespace).await;
    let app = app.restart_with("MONGODB_URI", format!("{}&maxPoolSize=1", proxy.uri)).await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let (held, log) = (proxy.hold_next("find", "deliveries"), format!("{endpoint}/deliveries"));
    let meanwhile = async {
        let _held = held.await;
        app.publish().await;
        app.deliver_due().await;
        app.anonymous.get("/readyz").await.expect(200);
    };
    tokio::join!(app.api.get(&log), meanwhile);
    assert_eq!(receiver.count(), 1);
}

#[tokio::test]
async fn a_query_is_killed_when_its_client_leaves_and_the_next_is_not_made() {
    let app = TestApp::start().await;
    let (store, (report, outcomes)) = (app.services.store.clone(), tokio::sync::oneshot::channel());
    let workspaces = store.collection::<Document>("workspaces");
    let work = async move |scope: RequestScope| {
        let endless = scope.all(workspaces.find(doc! { "$where": "sleep(3600000) || true" })).await;
        report.send([endless.is_ok(), scope.all(workspaces.find(doc! {})).await.is_ok()]).unwrap();
    };
    let running = async || {
        let ours = doc! { "$match": { "command.$db": { "$exists": true }, "ns": format!("{}.workspaces", app.namespace.name) } };
        all(app.database.client().database("admin").aggregate([doc! { "$currentOp": {} }, ours])).await.unwrap().len()
    };
    tokio::select! {
        _ = store.serve_request(HOUR, work) => panic!("it ended by itself"),
        () = eventually("the query to start", async || running().await == 1) => {}
    }
    eventually("the query to end", async || running().await == 0).await;
    assert_eq!(outcomes.await.unwrap(), [false, false]);
}

#[tokio::test]
async fn every_scan_of_the_log_is_tied_to_its_request() {
    let app = TestApp::start().await;
    let (endpoint, browser) = (app.api.endpoint(json!({})).await, app.signed_in(json!({})).await);
    app.start_profiling().await;
    app.api.get(&format!("{endpoint}/deliveries?eventType=link.deleted")).await.expect(200);
    let page = browser.0.get(&format!("{}?type=link.deleted", endpoint.replace("/v1", "/settings"))).await;
    app.stop_profiling().await;
    assert_eq!(page.status, 200);
    let scans = doc! { "command.find": { "$in": ["queue", "deliveries"] }, "command.sort._id": -1 };
    let scans = all(app.collection("system.profile").find(scans)).await.unwrap();
    assert!(scans.len() >= 10, "{}", scans.len());
    for command in scans.iter().map(|scan| scan.get_document("command").unwrap()) {
        assert!(command.contains_key("maxTimeMS") && command.contains_key("comment"), "{command}");
    }
}

#[tokio::test]
async fn an_endpoint_has_at_most_ten_recoveries_running() {
    let app = TestApp::start().await;
    let (ours, other) = (app.api.endpoint(json!({})).await, app.api.endpoint(json!({})).await);
    let recover = async |endpoint: &str| {
        app.api.post(&format!("{endpoint}/recover"), json!({ "since": "2020-01-01T00:00:00Z" })).await
    };
    let replies = join_all((0..limits::RECOVERIES + 3).map(|_| recover(&ours))).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 202).count(), limits::RECOVERIES);
    let refused = recover(&ours).await;
    assert!(refused.refused(429, "rate_limited").contains("at most 10 recoveries"));
    assert_eq!(refused.header("retry-after"), "5");
    recover(&other).await.expect(202);

    app.deliver_due().await;
    recover(&ours).await.expect(202);
}

/// Asks to send a batch of `size` bytes. Returns the connection, and the first status that the server gives.
async fn offer_batch(api: Api, size: usize) -> (BufReader<TcpStream>, u16) {
    let mut stream = BufReader::new(TcpStream::connect(&api.base["http://".len()..]).await.unwrap());
    let head = format!(
        "POST /v1/events/batch HTTP/1.1\r\nAuthorization: Bearer {OPERATOR_KEY}\r\nContent-Length: {size}\r\n\
         Expect: 100-continue\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut line = String::new();
    stream.read_line(&mut line).await.unwrap();
    (stream, line[9..12].parse().unwrap())
}

fn batch(events: usize) -> String {
    let event = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": { "pad": "x".repeat(200_000) } });
    json!({ "events": vec![event; events] }).to_string()
}

#[tokio::test]
async fn large_batches_are_admitted_before_they_are_read_and_keep_out_no_smaller_one() {
    let app = TestApp::start().await;
    let mut uploads = Vec::new();
    for _ in 0..3 {
        let (stream, status) = offer_batch(app.operator.clone(), limits::BATCH_SIZE).await;
        assert_eq!(status, 100);
        uploads.push(stream);
    }
    let large = batch(6);
    let refused = app.operator.send("POST", "/v1/events/batch", large.clone()).await;
    refused.refused(503, "unavailable");
    assert_eq!(refused.header("retry-after"), "1");
    app.operator.send("POST", "/v1/events/batch", batch(5)).await.expect(202);
    app.publish().await;

    drop(uploads);
    app.operator.send("POST", "/v1/events/batch", large.clone()).await.expect(202);
    let mut stream = BufReader::new(TcpStream::connect(&app.operator.base["http://".len()..]).await.unwrap());
    let head =
        format!("POST /v1/events/batch HTTP/1.1\r\nAuthorization: Bearer {OPERATOR_KEY}\r\nTransfer-Encoding: chunked");
    stream.write_all(format!("{head}\r\n\r\n{:x}\r\n{large}\r\n0\r\n\r\n", large.len()).as_bytes()).await.unwrap();
    assert_eq!(stream.lines().next_line().await.unwrap().unwrap(), "HTTP/1.1 202 Accepted");
}

#[tokio::test]
async fn the_server_stops_cleanly_while_clients_stall() {
    let deployment = Deployment::new().await;
    let (server, api) = deployment.serve("all").await;
    let (mut half_sent, mut uploads) = (Vec::new(), JoinSet::new());
    for first in ["", "POST /v1/ev"].repeat(50) {
        let mut stream = TcpStream::connect(&api.base["http://".len()..]).await.unwrap();
        stream.write_all(first.as_bytes()).await.unwrap();
        half_sent.push(stream);
        uploads.spawn(offer_batch(api.clone(), 1_000));
    }
    let _uploads = uploads.join_all().await;
    server.signal(Signal::TERM);
    server.output().await;
}
