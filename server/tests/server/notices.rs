//! The settings of the mail that tells of a switch-off. When one happens is tested with the engine.

use std::time::Duration;

use carteiro_model::Role;
use serde_json::json;

use crate::harness::{TestApp, WORKSPACE};

#[tokio::test]
async fn only_those_on_the_allowlist_are_mailed_and_under_the_chosen_header() {
    let mut app = TestApp::start().await;
    app.set("CARTEIRO_MAIL_ALLOWLIST", " Owner@Example.com , @example.org");
    app.set("CARTEIRO_MAIL_IDEMPOTENCY_HEADER", "X-Once");
    let (app, mailpit) = app.with_mail().await;
    for email in ["co-owner@example.com", "a@example.org", "b@not-example.org"] {
        app.set_role(WORKSPACE, email, Role::Owner).await;
    }
    let _endpoint = app.endpoint_answering([500]).await;
    app.publish().await;
    app.deliver_due().await;
    app.deliver_after(Duration::from_hours(3 * 24)).await;
    let mails = mailpit.mails().await;
    assert_eq!(mails.iter().map(|mail| &mail.to).collect::<Vec<_>>(), ["a@example.org", "owner@example.com"]);
    assert!(mails.iter().all(|mail| mail.headers["X-Once"].is_array()));
}

#[tokio::test]
async fn an_owner_who_has_no_other_language_is_mailed_in_the_one_that_their_browser_last_asked_for() {
    let (app, mailpit) = TestApp::start().await.with_mail().await;
    for (email, given, browsers) in [
        ("a@example.com", None, &["es", "pt-BR,en;q=0.5", "fr", "*"][..]),
        ("b@example.com", None, &["pt", "en"]),
        ("c@example.com", Some("es"), &["pt"]),
    ] {
        let owner = app.signed_in(json!({ "email": email, "role": "owner", "locale": given })).await;
        for accepted in browsers {
            assert_eq!(owner.0.with("Accept-Language", accepted).get("/settings/webhooks").await.status, 200);
        }
        app.portal_link(json!({ "email": email, "role": "owner" })).await;
    }
    let _endpoint = app.endpoint_answering([500]).await;
    app.publish().await;
    app.deliver_due().await;
    app.deliver_after(Duration::from_hours(3 * 24)).await;
    let mails = mailpit.mails().await;
    let verbs = mails.iter().map(|mail| mail.subject.trim_end_matches(": Orders").rsplit(' ').next().unwrap());
    assert_eq!(verbs.collect::<Vec<_>>(), ["desativado", "off", "desactivado", "off"]);
}

#[tokio::test]
async fn notify_emails_are_mailed_once_each_beside_the_owners_and_told_why() {
    let (app, mailpit) = TestApp::start().await.with_mail().await;
    let typed = json!([" On-Call@Example.com ", "on-call@example.com", "owner@example.com"]);
    let saved =
        app.operator.put_workspace(WORKSPACE, json!({ "notifyEmails": typed, "ownerLocale": "es" })).await.expect(200);
    let read = app.operator.get(&format!("/v1/admin/workspaces/{WORKSPACE}")).await.expect(200);
    assert_eq!(
        [&saved["notifyEmails"], &read["notifyEmails"]],
        [&json!(["on-call@example.com", "owner@example.com"]); 2]
    );
    app.operator
        .put_workspace(WORKSPACE, json!({ "notifyEmails": ["a@example.com", "b"] }))
        .await
        .invalid("notifyEmails[1]");

    let _endpoint = app.endpoint_answering([500]).await;
    app.publish().await;
    app.deliver_due().await;
    app.deliver_after(Duration::from_hours(3 * 24)).await;
    let [listed, owner] = &mailpit.mails().await[..] else { panic!("expected two mails") };
    assert_eq!([&listed.to, &owner.to], ["on-call@example.com", "owner@example.com"]);
    assert!(listed.text.contains("se indicó para recibir") && owner.text.contains("eres propietario"), "{listed:?}");
    assert_eq!(listed.html, "");
}
