//! Mutual TLS, and an endpoint's own authority.

use carteiro_net::loopback::Identity;
use carteiro_testkit::{
    Receiver,
    certificates::{for_a_client, self_signed},
};
use serde_json::{Value, json};

use super::{auth::oauth2, outcome, publish, start, succeeded_at_once};
use crate::harness::{TestApp, merged};

fn showing(client: &Identity) -> Value {
    json!({ "certificate": client.certificate, "key": client.key })
}

fn refused(detail: &str) -> Value {
    json!(["pending", "tls", detail, 1])
}

/// Sends a test to each in turn, so that each finds the connections of those before it still open.
async fn outcomes<const N: usize>(app: &TestApp, url: &str, settings: [Value; N]) -> [Value; N] {
    let _worker = app.spawn_worker(Default::default());
    let mut outcomes = Vec::new();
    for tls in settings {
        let endpoint = app.api.endpoint(json!({ "url": url, "tls": tls })).await;
        outcomes.push(test(app, &endpoint).await);
    }
    outcomes.try_into().unwrap()
}

async fn test(app: &TestApp, endpoint: &str) -> Value {
    app.clock.advance(std::time::Duration::from_millis(1));
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    carteiro_testkit::eventually("its attempt", async || outcome(app, endpoint).await[3] == 1).await;
    outcome(app, endpoint).await
}

#[tokio::test]
async fn a_client_certificate_opens_connections_for_its_own_endpoint_alone() {
    let (app, clients) = (start("").await, self_signed(&[]));
    let (receiver, good) = (Receiver::for_clients_of(&clients).await, for_a_client(&clients, 2100));
    let indented = |pem: &str| pem.replace('\n', "\r\n    ");
    let pasted =
        json!({ "certificate": indented(&(good.certificate.clone() + &good.key)), "key": indented(&good.key) });
    let settings = [
        showing(&good),
        json!(null),
        showing(&for_a_client(&self_signed(&[]), 2100)),
        showing(&for_a_client(&clients, 2001)),
        pasted,
    ];
    let bad = refused("client_certificate_refused");
    let expected = [succeeded_at_once(), refused("client_certificate_required"), bad.clone(), bad, succeeded_at_once()];
    assert_eq!((outcomes(&app, &receiver.url(), settings).await, receiver.count()), (expected, 2));
}

#[tokio::test]
async fn an_authority_is_trusted_for_its_own_endpoint_alone_and_beside_the_usual_ones() {
    let (app, own) = (start("").await, Identity::new_authority().unwrap());
    let receiver = Receiver::with_identity(&own.issue(&["127.0.0.1"]).unwrap()).await;
    let [trusting, other] = [&own, &self_signed(&[])].map(|authority| json!({ "ca": authority.certificate }));
    let untrusted = refused("certificate_untrusted");
    let found = outcomes(&app, &receiver.url(), [trusting.clone(), json!(null), other]).await;
    assert_eq!(found, [succeeded_at_once(), untrusted.clone(), untrusted]);

    let (public, misnamed) = (Receiver::start().await, Receiver::with_identity(&own.issue(&["a.test"]).unwrap()).await);
    let app = start("").await;
    assert_eq!(outcomes(&app, &public.url(), [trusting.clone()]).await, [succeeded_at_once()]);
    assert_eq!(outcomes(&app, &misnamed.url(), [trusting]).await, [refused("certificate_wrong_name")]);
}

#[tokio::test]
async fn a_self_signed_certificate_can_be_its_own_authority_if_it_names_the_host() {
    for (host, expected) in [("127.0.0.1", succeeded_at_once()), ("a.test", refused("certificate_wrong_name"))] {
        let (app, identity) = (start("").await, self_signed(&[host]));
        let receiver = Receiver::with_identity(&identity).await;
        assert_eq!(outcomes(&app, &receiver.url(), [json!({ "ca": identity.certificate })]).await, [expected]);
    }
}

#[tokio::test]
async fn removing_a_certificate_ends_the_use_of_its_connections_and_keeps_the_authority() {
    let (app, clients) = (start("").await, self_signed(&[]));
    let receiver = Receiver::for_clients_of(&clients).await;
    let endpoint =
        app.api.endpoint(json!({ "url": receiver.url(), "tls": showing(&for_a_client(&clients, 2100)) })).await;
    let _worker = app.spawn_worker(Default::default());
    app.api.patch(&endpoint, json!({ "tls": { "ca": clients.certificate } })).await.expect(200);
    for _ in 0..2 {
        assert_eq!(test(&app, &endpoint).await, succeeded_at_once());
    }
    assert_eq!(receiver.connections(), 1);
    let tls = &app.api.patch(&endpoint, json!({ "tls": { "certificate": null } })).await.expect(200)["tls"];
    assert!(tls["certificateExpiresAt"].is_null() && tls["caExpiresAt"].is_string());
    assert_eq!(test(&app, &endpoint).await, refused("client_certificate_required"));
}

#[tokio::test]
async fn the_token_server_is_shown_it_too_and_all_of_it_moves_to_a_new_key() {
    let (mut app, clients) = (start("").await, self_signed(&[]));
    let (receiver, tokens) = (Receiver::for_clients_of(&clients).await, Receiver::for_clients_of(&clients).await);
    tokens.answer_with(|_| carteiro_testkit::Answer::Body(r#"{"access_token":"t"}"#.into()));
    let fields = json!({ "url": receiver.url(), "tls": showing(&for_a_client(&clients, 2100)) });
    let endpoint = app.api.endpoint(merged(fields, oauth2(&tokens.url(), json!({})))).await;

    let old_key = app.variables["WEBHOOK_SECRET_KEY"].clone();
    app.set("WEBHOOK_SECRET_KEY", "ab".repeat(32));
    app.set("WEBHOOK_SECRET_KEY_PREVIOUS", old_key);
    assert!(app.run(&["secrets", "reencrypt"]).output().await.starts_with("Values re-encrypted: 3\n"));
    let app = app.restart_with("WEBHOOK_SECRET_KEY_PREVIOUS", "").await;
    publish(&app, json!({})).await;
    app.deliver_due().await;
    assert_eq!((outcome(&app, &endpoint).await, tokens.count()), (succeeded_at_once(), 1));
}
