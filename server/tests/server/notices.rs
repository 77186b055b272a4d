//! The settings of the mail that tells of a switch-off. When one happens is tested with the engine.

use std::time::Duration;

use carteiro_model::Role;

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
