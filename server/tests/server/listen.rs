use axum::{Router, http::HeaderMap, http::StatusCode};
use carteiro_testkit::eventually;
use serde_json::json;
use tokio::{net::TcpListener, sync::mpsc};

use crate::{
    harness::{Process, column, sorted, text},
    local::{Machine, paste},
    publishing::event_with,
};
use carteiro_testkit::json::DELICATE_DATA;

#[tokio::test]
async fn listeners_print_data_as_published_and_answer_as_told() {
    let machine = Machine::new().await;
    assert!(machine.run(&["listen"]).complaint().await.contains("start `carteiro local` first"));
    let (local, api) = machine.up().await;
    assert!(machine.run(&["listen", "--workspace", "missing"]).complaint().await.contains("no such workspace"));

    let (forwarded, mut handled) = mpsc::unbounded_channel();
    let handler = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let handler_url = format!("http://localhost:{}/hook", handler.local_addr().unwrap().port());
    let handle = async move |headers: HeaderMap, body: String| {
        forwarded.send((headers, body)).unwrap();
        StatusCode::ACCEPTED
    };
    tokio::spawn(axum::serve(handler, Router::new().route("/hook", axum::routing::post(handle))).into_future());
    let listeners = [machine.run(&["listen", "--status", "503"]), machine.run(&["listen", "--forward", &handler_url])];
    for listener in &listeners {
        listener.line_with("Listening at").await;
    }
    api.send("POST", "/v1/events", event_with("shortn", DELICATE_DATA)).await.expect(202);

    let (headers, body) = handled.recv().await.unwrap();
    assert!(headers.contains_key("Shortn-Signature") && body.contains(DELICATE_DATA));
    for listener in &listeners {
        assert_eq!(listener.line_with(DELICATE_DATA).await, body);
    }
    let statuses = async || {
        let mut statuses = Vec::new();
        for endpoint in api.list("/v1/webhooks").await {
            let log = api.list(&format!("/v1/webhooks/{}/deliveries", text(&endpoint["id"]))).await;
            statuses.push(log[0]["httpStatus"].as_u64());
        }
        sorted(statuses) == [Some(202), Some(503)]
    };
    eventually("both statuses to be logged", statuses).await;

    for listener in listeners {
        listener.stop().await;
    }
    let again = machine.run(&["listen"]);
    again.line_with("Listening at").await;
    let enabled = column(&api.list("/v1/webhooks").await, "enabled");
    assert_eq!(sorted(enabled.iter().map(|enabled| enabled == true)), [false, true]);

    let endpoints = api.list("/v1/webhooks").await;
    let listening = endpoints.iter().find(|endpoint| endpoint["enabled"] == true).unwrap();
    let path = format!("/v1/webhooks/{}", text(&listening["id"]));
    api.post(&format!("{path}/secret/rotate"), json!({})).await.expect(200);
    api.post(&format!("{path}/test"), json!({})).await.expect(202);
    again.line_with("signatures are wrong").await;
    local.stop().await;
}

#[tokio::test]
async fn forwarding_is_only_to_this_machine() {
    let mut listen = Machine::new().await.run(&["listen", "--forward", "http://handler.test/hook"]);
    assert!(!listen.ended().await.success());
    assert!(listen.stderr().contains("a handler on this machine"));
}

#[tokio::test]
async fn listen_verifies_a_profiles_own_format_and_publish_says_what_is_wrong() {
    let machine = Machine::new().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let format = "body = 'data'\nheader_prefix = 'Acme'\nany_secret = true\nrotation_overlap = '1h'\nsignature = { header = 'X-Sig', signed = 'timestamp.body' }";
    std::fs::write(&file, format!("[profiles.acme]\nextends = 'standard'\n{format}")).unwrap();
    let local = Process::spawn(machine.command(&["local"]).env("CARTEIRO_CONFIG", file.path()));
    paste(&local.line_with("curl -X PUT").await).output().await;
    let listen = Process::spawn(
        machine.command(&["listen", "--workspace", "acme"]).env("CARTEIRO_LISTEN_SECRET", "any old text"),
    );
    listen.line_with("of workspace acme").await;
    machine.run(&["publish", "invoice.paid", " {\"total\": 1.10} "]).output().await;
    assert_eq!(listen.line_with("total").await, r#"{"total": 1.10}"#);
    listen.line_with("verified").await;
    let other_profile = machine.run(&["listen", "--workspace", "acme", "--profile", "userkit"]).complaint().await;
    assert!(other_profile.contains("has the profile acme"), "{other_profile}");

    for (arguments, cause) in [
        (
            &["invoice.lost"][..],
            "it has invoice.paid); register it with PUT /v1/admin/profiles/acme/event-types/invoice.lost",
        ),
        (&["invoice.paid", "{id:1}"], "DATA is not JSON"),
        (&["invoice.paid", "-"], "DATA is not JSON"),
        (&["invoice.paid", "[]"], "must be a JSON object"),
        (&["invoice.paid", "--environment", "staging"], "live, test"),
        (&["invoice.paid", "--workspace", "missing"], "no such workspace"),
    ] {
        let complaint = machine.run(&[&["publish"], arguments].concat()).complaint().await;
        assert!(complaint.contains(cause), "{complaint}");
    }

    // The old secret still signs the other two headers, so only the profile's own is now wrong.
    let api = machine.client(&local).await.with("Carteiro-Workspace", "acme");
    let endpoint = format!("/v1/webhooks/{}", text(&api.list("/v1/webhooks").await[0]["id"]));
    api.post(&format!("{endpoint}/secret/rotate"), json!({})).await.expect(200);
    api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    listen.line_with("signatures are wrong").await;
    local.stop().await;
}
