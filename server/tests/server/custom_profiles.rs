//! A profile from `CARTEIRO_CONFIG`, and the policies that only such a one has.

use std::time::Duration;

use bson::{Timestamp, doc};
use carteiro_model::Secret;
use carteiro_testkit::{Received, Receiver};
use carteiro_webhooks::signing::Signer;
use serde_json::{Value, json};

use crate::harness::{TestApp, WORKSPACE, column, sorted, text};

const ACME: &str = include_str!("../../../examples/carteiro.toml");
const DAY: Duration = Duration::from_hours(24);
const MILLISECOND: Duration = Duration::from_millis(1);

async fn record(app: &TestApp, event_type: &str) -> String {
    app.services.accounts.profiles().get("acme").unwrap().show_event_id(app.record(event_type).await)
}

async fn pay(app: &TestApp) -> String {
    let id = app.publish_type("invoice.paid").await;
    app.deliver_due().await;
    id
}

/// Both headers must be signed by exactly these secrets.
#[track_caller]
fn assert_signed_by(request: &Received, secrets: &[&Value]) {
    let seconds = request.header("webhook-timestamp").parse().unwrap();
    let signers: Vec<_> = secrets.iter().map(|secret| Signer::new(&Secret::new(text(secret))).unwrap()).collect();
    let branded =
        signers.iter().map(|signer| signer.branded(seconds, &request.body).split_once(',').unwrap().1.to_owned());
    assert_eq!(request.header("acme-signature"), format!("t={seconds},{}", branded.collect::<Vec<_>>().join(",")));
    let standard = signers.iter().map(|signer| signer.standard(request.header("webhook-id"), seconds, &request.body));
    assert_eq!(request.header("webhook-signature"), standard.collect::<Vec<_>>().join(" "));
}

#[tokio::test]
async fn deliveries_have_the_profiles_brand_catalog_waits_and_limit() {
    let app = TestApp::with_file(ACME).await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    app.operator.try_publish(json!({ "type": "contact.merged" })).await.refused(422, "unknown_event_type");
    for (language, described) in [("fr", "An invoice was paid."), ("pt-BR,en;q=0.5", "Uma fatura foi paga.")] {
        let catalog = app.api.with("Accept-Language", language).list("/v1/organization/webhooks/events").await;
        assert_eq!(column(&catalog, "description"), [described, "An invoice was withdrawn."]);
    }

    receiver.answer([500]);
    for enabled in [true, true, false] {
        let id = pay(&app).await;
        assert_eq!(receiver.received().last().unwrap().header("acme-event-id"), id);
        for listed in [5, 60, 3600].map(Duration::from_secs) {
            assert!((listed.mul_f64(0.89)..=listed).contains(&app.retry(&endpoint).await.unwrap()));
        }
        assert_eq!(app.log(&endpoint).await[0]["status"], "failed");
        assert_eq!(app.api.get(&endpoint).await.expect(200)["enabled"], enabled);
    }
    assert!(receiver.received()[0].headers.keys().all(|name| !name.as_str().starts_with("userkit")));
}

#[tokio::test]
async fn both_secrets_sign_for_the_overlap_and_then_only_the_new_one() {
    let app = TestApp::with_file(ACME).await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    let rotate =
        async |body| app.api.post(&format!("{endpoint}/secret/rotate"), body).await.expect(200)["secret"].clone();
    let first = app.api.get(&format!("{endpoint}/secret")).await.expect(200)["secret"].clone();
    let second = rotate(json!({})).await;
    rotate(json!({ "secret": second })).await;
    for wait in [Duration::ZERO, DAY - MILLISECOND, MILLISECOND] {
        app.clock.advance(wait);
        pay(&app).await;
    }
    let (third, fourth) = (rotate(json!({})).await, rotate(json!({})).await);
    pay(&app).await;

    let [at_once, at_the_end, after, rotated_twice] = <[_; 4]>::try_from(receiver.received()).unwrap();
    assert_signed_by(&at_once, &[&second, &first]);
    assert_signed_by(&at_the_end, &[&second, &first]);
    assert_signed_by(&after, &[&second]);
    assert_signed_by(&rotated_twice, &[&fourth, &third]);
    assert!(app.collections_holding(&text(&third)[6..]).await.is_empty());
}

#[tokio::test]
async fn the_old_secret_moves_to_a_new_encryption_key_too() {
    let mut app = TestApp::with_file(ACME).await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    let old = app.api.get(&format!("{endpoint}/secret")).await.expect(200)["secret"].clone();
    let new = app.api.post(&format!("{endpoint}/secret/rotate"), json!({})).await.expect(200)["secret"].clone();
    let old_key = app.variables["WEBHOOK_SECRET_KEY"].clone();
    app.set("WEBHOOK_SECRET_KEY_PREVIOUS", old_key);
    app.set("WEBHOOK_SECRET_KEY", "7a".repeat(32));
    app.run(&["secrets", "reencrypt"]).output().await;
    pay(&app.restart_with("WEBHOOK_SECRET_KEY_PREVIOUS", "").await).await;
    assert_signed_by(&receiver.received()[0], &[&new, &old]);
}

#[tokio::test]
async fn a_410_switches_an_endpoint_off_and_the_mail_says_that_its_events_are_kept() {
    let (app, mailpit) = TestApp::with_file(ACME).await.with_mail().await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    receiver.answer([404, 410, 204]);
    let refused = pay(&app).await;
    assert_eq!(app.api.get(&endpoint).await.expect(200)["enabled"], true);
    app.retry(&endpoint).await;
    assert_eq!(app.api.get(&endpoint).await.expect(200)["disabledReason"], "gone");
    let mail = mailpit.mails().await.remove(0).text;
    assert!(mail.contains("gone for good") && mail.contains("are kept in its log"), "{mail}");

    let missed = pay(&app).await;
    app.api.patch(&endpoint, json!({ "enabled": true })).await.expect(200);
    app.api.post(&format!("{endpoint}/recover"), json!({ "since": app.clock.now() - DAY })).await.expect(202);
    app.deliver_due().await;
    assert_eq!(sorted(receiver.event_ids().split_off(2)), [refused, missed]);
}

#[tokio::test]
async fn without_those_policies_a_410_is_retried_and_nothing_is_recorded_while_off() {
    let app = TestApp::with_file(&ACME.replace("= true", "= false")).await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    receiver.answer([410]);
    pay(&app).await;
    assert_eq!(column(&app.log(&endpoint).await, "status"), ["pending"]);
    app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
    pay(&app).await;
    assert_eq!(app.log(&endpoint).await.len(), 1);
}

#[tokio::test]
async fn what_is_published_while_paused_is_logged_as_cancelled_even_if_fan_out_comes_later() {
    let app = TestApp::with_file(ACME).await;
    let (receiver, endpoint) = app.listen_to(&["invoice.paid"]).await;
    app.api.patch(&endpoint, json!({ "enabled": false })).await.expect(200);
    let early = pay(&app).await;
    let (late, _) = (record(&app, "invoice.paid").await, record(&app, "invoice.voided").await);
    let (_newcomer, newer_endpoint) = app.listen_to(&[]).await;
    app.api.patch(&endpoint, json!({ "enabled": true })).await.expect(200);
    app.deliver_due().await;

    let log = app.log(&endpoint).await;
    assert_eq!(column(&log, "eventId"), [late, early]);
    assert_eq!([column(&log, "status"), column(&log, "errorCode")], [["cancelled"; 2], ["endpoint_disabled"; 2]]);
    assert_eq!((receiver.count(), app.log(&newer_endpoint).await.len()), (0, 0));
}

#[tokio::test]
async fn a_type_that_leaves_the_catalog_breaks_nothing_that_names_it() {
    let app = TestApp::with_file(ACME).await;
    let (receiver, endpoint) = app.listen_to(&["invoice.paid"]).await;
    receiver.answer([500, 204]);
    let (retried, in_the_outbox) = (pay(&app).await, record(&app, "invoice.paid").await);
    let app = app.reconfigured(&ACME.replace("invoice.paid", "invoice.settled")).await;
    app.deliver_after(Duration::from_secs(5)).await;
    app.api.post(&format!("{}/redeliver", app.newest_delivery(&endpoint).await), json!({})).await.expect(202);
    app.deliver_due().await;
    assert_eq!(
        sorted(receiver.event_ids()),
        sorted([&retried, &retried, &in_the_outbox, &in_the_outbox]).into_iter().cloned().collect::<Vec<_>>()
    );
    assert_eq!(app.api.list(&format!("{endpoint}/deliveries?eventType=invoice.paid")).await.len(), 3);

    let page = app.signed_in(json!({})).await.0.get(&(endpoint.replace("/v1", "/settings") + "?panel=edit")).await.text;
    let checkbox = page.split("<input").find(|tag| tag.contains(r#"value="invoice.paid""#)).unwrap();
    assert!(checkbox.contains("checked") && checkbox.contains("no longer published"), "{checkbox}");
    app.api.patch(&endpoint, json!({ "events": ["invoice.paid", "invoice.settled"] })).await.expect(200);
    app.api.try_endpoint(json!({ "events": ["invoice.paid"] })).await.refused(422, "unknown_event_type");
    app.operator.try_publish(json!({ "type": "invoice.paid" })).await.refused(422, "unknown_event_type");
}

#[tokio::test]
async fn an_empty_subscription_goes_on_meaning_everything_after_the_profile_refuses_new_ones() {
    let app = TestApp::with_file(ACME).await;
    let (receiver, endpoint) = app.listen_to(&[]).await;
    let app = app.reconfigured(&ACME.replace("header_prefix", "empty_subscription = 'refused'\nheader_prefix")).await;
    app.api.patch(&endpoint, json!({ "name": "Renamed", "events": [] })).await.expect(200);
    app.api.try_endpoint(json!({ "events": [] })).await.invalid("events");
    assert_eq!([pay(&app).await], receiver.event_ids()[..]);
}

#[tokio::test]
async fn a_worker_from_before_a_new_profile_holds_its_events_instead_of_setting_them_aside() {
    let mut old = TestApp::start().await;
    old.configure(ACME);
    let (_server, api) = old.serve("api").await;
    let (api, receiver) = (api.with("Carteiro-Workspace", "new"), Receiver::start().await);
    api.put_workspace("new", json!({ "profile": "acme" })).await.expect(201);
    api.endpoint(json!({ "url": receiver.url(), "events": [] })).await;
    let row = doc! { "workspaceId": "new", "type": "invoice.paid", "data": "{}", "stamp": Timestamp { time: 0, increment: 0 } };
    old.collection("outbox").insert_one(row).await.unwrap();
    old.deliver_due().await;
    assert_eq!((old.count("outbox").await, old.count("outbox_set_aside").await), (1, 0));
    old.reconfigured(ACME).await.deliver_due().await;
    assert_eq!(receiver.count(), 1);
}

#[tokio::test]
async fn a_wrong_file_stops_start_up_and_says_where_and_what_to_do() {
    let mut app = TestApp::with_file(ACME).await;
    let path = app.configure(&ACME.replace("\"1m\"", "\"soon\""));
    for command in ["serve", "local"] {
        assert_eq!(
            app.run(&[command]).complaint().await.trim(),
            format!(
                "carteiro: CARTEIRO_CONFIG has a mistake in {path}, line 6, `profiles.acme.retry_waits`: \
                 \"soon\" is not a duration; write one such as \"30s\", \"5m\" or \"1h 30m\""
            ),
        );
    }
    app.configure(&ACME.replace("profiles.acme", "profiles.renamed"));
    let lacking =
        format!("CARTEIRO_CONFIG lacks the profile acme, which workspace {WORKSPACE} uses; add [profiles.acme] to ");
    assert!(app.run(&["serve"]).complaint().await.contains(&format!("{lacking}{path}")));
    app.set("CARTEIRO_CONFIG", "");
    assert!(app.run(&["serve"]).complaint().await.contains(&lacking));
    app.set("CARTEIRO_CONFIG", "missing.toml");
    assert!(app.run(&["serve"]).complaint().await.contains("CARTEIRO_CONFIG must name a TOML file"));
}
