use std::time::Duration;

use carteiro_model::Role;
use serde_json::{Value, json};

use crate::harness::{Api, Browser, Deployment, TestApp, WORKSPACE, text};

const MILLISECOND: Duration = Duration::from_millis(1);

#[tokio::test]
async fn a_link_survives_being_opened_and_works_once() {
    let app = TestApp::start().await;
    let (browser, link) = (app.browser(), app.portal_link(json!({})).await);
    for method in ["GET", "HEAD", "GET"] {
        let opened = browser.0.send(method, &link, "").await;
        assert_eq!((opened.status, opened.header("set-cookie")), (200, ""));
    }
    let (first, second) = tokio::join!(browser.0.send("POST", &link, ""), browser.0.send("POST", &link, ""));
    assert_eq!(crate::harness::sorted([first.status, second.status]), [303, 410]);
    for path in [link.as_str(), "/sign-in/unknown", "/sign-in/%00"] {
        assert!(browser.0.get(path).await.text.contains("This link no longer works"));
    }
    let cookie = [&first, &second].map(|reply| reply.header("set-cookie")).concat();
    for token in [link.rsplit('/').next().unwrap(), cookie.split(['=', ';']).nth(1).unwrap()] {
        assert_eq!(app.collections_holding(token).await, [""; 0]);
    }
}

#[tokio::test]
async fn a_link_lasts_fifteen_minutes_and_a_session_twelve_hours() {
    let app = TestApp::start().await;
    let back = json!({ "returnUrl": " https://app.example.com/settings?tab=1 " });
    let (in_time, too_late) = (app.portal_link(back.clone()).await, app.portal_link(back).await);
    app.clock.advance(Duration::from_mins(15) - MILLISECOND);
    let browser = app.browser().redeem(&in_time).await;
    app.clock.advance(MILLISECOND);
    assert_eq!(app.browser().0.send("POST", &too_late, "").await.status, 410);

    app.clock.advance(Duration::from_hours(12) - 2 * MILLISECOND);
    assert_eq!(browser.status().await, 200);
    app.clock.advance(MILLISECOND);
    let expired = browser.0.get("/settings/webhooks").await;
    assert_eq!(expired.status, 401);
    assert!(expired.text.contains(r#"href="https://app.example.com/settings?tab=1""#), "{}", expired.text);
}

#[tokio::test]
async fn a_session_ends_on_signing_out_on_signing_in_again_and_with_its_membership() {
    let app = TestApp::start().await;
    let (one, other) = (app.signed_in(json!({})).await, app.signed_in(json!({})).await);
    assert_eq!(one.0.send("POST", "/sign-out", "").await.status, 303);
    assert_eq!([one.status().await, other.status().await], [401, 200]);
    let (replaced, other) = (&other, other.redeem(&app.portal_link(json!({})).await).await);
    assert_eq!([replaced.status().await, other.status().await], [401, 200]);
    app.collection("members").delete_one(bson::doc! { "email": "admin@example.com" }).await.unwrap();
    app.set_role(WORKSPACE, "admin@example.com", Role::Admin).await;
    let removed = other.0.get("/settings/webhooks").await;
    assert!(removed.status == 401 && removed.text.contains("You no longer have access"), "{}", removed.text);
    assert!(!removed.text.contains("Sign in again"));
}

#[tokio::test]
async fn the_cookie_is_for_settings_alone_and_secure_under_https() {
    let app = TestApp::start().await;
    let plain = app.browser().0.send("POST", &app.portal_link(json!({})).await, "").await;
    let cookie = plain.header("set-cookie");
    assert!(cookie.contains("; HttpOnly; SameSite=Lax") && !cookie.contains("Secure"), "{cookie}");
    app.signed_in(json!({})).await.0.get("/v1/webhooks").await.refused(401, "unauthorized");

    let app = app.restart_with("CARTEIRO_PUBLIC_URL", " HTTPS://Hooks.Example.com/ ").await;
    let url = text(&app.try_portal_link(json!({})).await.expect(201)["url"]);
    let path = url.strip_prefix("https://hooks.example.com").unwrap();
    assert_eq!(app.browser().0.send("POST", path, "").await.status, 403);
    let secure = app.anonymous.with("Origin", "https://hooks.example.com").send("POST", path, "").await;
    assert!(secure.header("set-cookie").starts_with("__Host-") && secure.header("set-cookie").contains("; Secure"));
}

#[tokio::test]
async fn a_portal_link_upserts_the_membership_and_checks_its_fields() {
    let app = TestApp::start().await;
    let member = app.signed_in(json!({ "email": " Someone@Example.COM ", "role": "member" })).await;
    assert_eq!(member.status().await, 403);
    app.portal_link(json!({ "email": "someone@example.com", "role": "Admin", "locale": "pt-BR" })).await;
    assert_eq!((member.status().await, app.count("members").await), (200, 2));

    for (field, value) in [
        ("email", json!("nobody")),
        ("email", Value::Null),
        ("role", json!("king")),
        ("role", Value::Null),
        ("locale", json!("tlh")),
        ("returnUrl", json!("javascript:alert(1)")),
    ] {
        app.try_portal_link(json!({ field: value })).await.invalid(field);
    }
    app.try_portal_link(json!({ "colour": "red" })).await.refused_on(422, "unknown_field", "colour");
    app.try_portal_link(json!({ "email": "owner@example.com" })).await.refused(409, "conflict");
    let (body, path) = (json!({ "email": "a@example.com", "role": "owner" }), "/v1/admin/workspaces/acme/portal-links");
    app.operator.post(&path.replace("acme", "missing"), body.clone()).await.refused(404, "not_found");
    app.api.post(path, body.clone()).await.refused(403, "forbidden");
    assert_eq!(app.count("members").await, 2);

    let keyed = app.operator.with("Idempotency-Key", "once");
    assert_eq!(keyed.post(path, body.clone()).await.expect(201), keyed.post(path, body.clone()).await.expect(201));
    let app = app.restart_with("WEBHOOK_SECRET_KEY", "").await;
    app.operator.with("Idempotency-Key", "unsealed").post(path, body).await.expect(201);
}

#[tokio::test]
async fn asking_by_mail_answers_the_same_for_any_address() {
    let (app, mailpit) = TestApp::start().await.with_mail().await;
    app.other_workspace("other", "shortn").await;
    let ask = async |email: &str| app.browser().0.send("POST", "/sign-in?lang=pt", format!("email={email}")).await;
    let (unknown, known) = (ask("nobody%40example.com").await, ask("+OWNER%40example.com+").await);
    assert_eq!(
        (unknown.status, unknown.header("location"), &unknown.text),
        (303, known.header("location"), &known.text)
    );

    let mails = mailpit.wait_for(1).await;
    assert_eq!([&mails[0].to, &mails[0].subject], ["owner@example.com", "Seu link de acesso"]);
    let links: Vec<_> = mails[0].text.lines().filter(|line| line.contains("/sign-in/")).collect();
    assert_eq!(links.len(), 2);
    let signed_in = app.browser().redeem(links[0]).await.0.get("/settings/webhooks").await;
    assert!(signed_in.status == 200 && signed_in.text.contains(r#"<html lang="pt-BR""#));

    let mistyped = ask("owner.example.com").await;
    assert_eq!(mistyped.status, 422);
    assert!(mistyped.text.contains(r#"value="owner.example.com""#) && mistyped.text.contains("Informe um endereço"));
}

#[tokio::test]
async fn nobody_can_flood_a_member_with_links() {
    let (app, mailpit) = TestApp::start().await.with_mail().await;
    let owner = carteiro_model::text::Email::parse(Some("owner@example.com")).unwrap();
    for (wait, mailed) in [(0, 3), (14, 3), (1, 6)] {
        app.clock.advance(Duration::from_mins(wait));
        for _ in 0..5 {
            app.services.accounts.mail_sign_in_links(&owner, Default::default()).await.unwrap();
        }
        assert_eq!(mailpit.mails().await.len(), mailed);
    }
}

#[tokio::test]
async fn portal_links_and_mails_that_failed_do_not_count_against_that_limit() {
    let (app, mut mailpit) = TestApp::start().await.with_mail().await;
    let owner = carteiro_model::text::Email::parse(Some("owner@example.com")).unwrap();
    let mail = || app.services.accounts.mail_sign_in_links(&owner, Default::default());
    mailpit.go_down().await;
    for _ in 0..3 {
        app.portal_link(json!({ "email": "owner@example.com", "role": "owner" })).await;
        mail().await.unwrap_err();
    }
    mailpit.come_back().await;
    mail().await.unwrap();
    assert_eq!(mailpit.mails().await.len(), 1);
}

#[tokio::test]
async fn a_mailed_link_leads_to_the_page_that_was_asked_for_if_that_is_one_of_settings() {
    let (app, mailpit) = TestApp::start().await.with_mail().await;
    for (index, (asked, page)) in [
        ("/settings/api-keys%3Fpanel%3Dnew", "/settings/api-keys?panel=new"),
        ("//example.com/settings/", "/settings/webhooks"),
        ("/settings/../v1/webhooks", "/settings/webhooks"),
        ("/settings/%0D%0Aa:b", "/settings/webhooks"),
    ]
    .into_iter()
    .enumerate()
    {
        app.browser().0.send("POST", &format!("/sign-in?page={asked}"), "email=owner@example.com").await;
        app.browser().redeem_to(&mailpit.wait_for(index + 1).await[index].text, page).await;
    }
}

#[tokio::test]
async fn the_command_line_prints_links_that_sign_in() {
    let deployment = Deployment::new().await;
    let create = ["workspace", "create", "--name", "Shop", "--owner", "a@example.com", "--id", "shop", "--json"];
    let created: Value = serde_json::from_str(&deployment.run(&create).output().await).unwrap();
    let ask = |workspace, email| deployment.run(&["sign-in-link", "--workspace", workspace, "--email", email]);
    let server = deployment.run(&["serve", "--role", "api"]);
    let api = Api::at(server.address().await);
    for link in [text(&created["signInUrl"]), ask("shop", " A@Example.com").output().await] {
        assert_eq!(Browser(api.with("Origin", &api.base)).redeem(&link).await.status().await, 200);
    }
    assert!(ask("shop", "b@example.com").complaint().await.contains("--email: There is no such member"));
    assert!(ask("missing", "a@example.com").complaint().await.contains("--workspace: There is no such workspace"));
}
