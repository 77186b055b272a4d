//! One browser, signed in to several accounts.

use std::time::Duration;

use serde_json::json;

use super::LIST;
use crate::harness::{Browser, TestApp, text};

async fn workspace_shown(browser: &Browser, query: &str) -> Result<String, u16> {
    let page = browser.0.get(&format!("{LIST}?{query}")).await;
    let name = page.text.split("<strong>").nth(1).and_then(|rest| rest.split('<').next());
    name.filter(|_| page.status == 200).map(str::to_owned).ok_or(page.status)
}

#[tokio::test]
async fn each_address_keeps_its_account_and_one_with_none_gets_the_latest() {
    let app = TestApp::start().await;
    app.operator.put_workspace("other", json!({ "name": "Other" })).await.expect(201);
    let guest = json!({ "guest": { "name": "Support" }, "access": "write" });
    let link = text(&app.operator.post("/v1/admin/workspaces/other/portal-links", guest).await.expect(201)["url"]);
    let first = app.signed_in(json!({})).await;
    let both = first.redeem(&link).await;
    let (acme, other) = (first.account(), both.account());
    for (query, name) in [
        (format!("as={acme}"), "Acme"),
        (format!("as={}", &acme[..8]), "Acme"),
        (format!("as={other}"), "Other"),
        (String::new(), "Other"),
    ] {
        assert_eq!(workspace_shown(&both, &query).await, Ok(name.into()), "{query}");
    }
    assert_eq!(workspace_shown(&first, &format!("as={other}")).await, Err(401));

    both.0.send("POST", &format!("/sign-out?as={acme}"), "").await;
    assert_eq!(workspace_shown(&both, &format!("as={acme}")).await, Err(401));
    assert_eq!(workspace_shown(&both, &format!("as={other}")).await, Ok("Other".into()));
}

#[tokio::test]
async fn a_colleagues_link_opens_but_their_form_is_not_carried_out() {
    let app = TestApp::start().await;
    let (own, colleague) = (app.signed_in(json!({})).await, app.signed_in(json!({ "email": "b@example.com" })).await);
    assert_eq!(workspace_shown(&own, &format!("as={}", colleague.account())).await, Ok("Acme".into()));
    assert_eq!(own.call_as(&colleague.account(), "leave_workspace", "").await.status, 401);
    assert_eq!(app.count("members").await, 3);
}

#[tokio::test]
async fn the_cookie_of_an_earlier_release_still_signs_in() {
    let app = TestApp::start().await;
    let admin = app.signed_in(json!({})).await;
    let old = Browser(admin.0.with("Cookie", &format!("carteiro_session={}", admin.cookies()["carteiro_session"])));
    old.call_as(&admin.account(), "choose_language", "locale=en").await.expect(200);
    old.redeem(&app.guest_link("read").await).await;
    assert_eq!(old.status().await, 401, "it was replaced, so nobody could have signed out of it");
}

#[tokio::test]
async fn a_browser_keeps_its_twenty_newest_accounts() {
    let app = TestApp::start().await;
    let oldest = app.signed_in(json!({})).await;
    let mut browser = Browser(oldest.0.clone());
    for number in 1..=20 {
        assert_eq!(oldest.status().await, 200);
        app.clock.advance(Duration::from_secs(1));
        browser = browser.redeem(&app.portal_link(json!({ "email": format!("{number}@example.com") })).await).await;
    }
    assert_eq!((browser.cookies().len(), oldest.status().await), (21, 401));
    assert!(browser.0.sends("Cookie").len() < 2_500);
}

#[tokio::test]
async fn a_session_that_has_ended_is_not_in_the_way_of_another() {
    let (app, _mailpit) = TestApp::start().await.with_mail().await;
    let admin = app.signed_in(json!({})).await;
    app.clock.advance(Duration::from_secs(1));
    let both = admin.redeem(&app.guest_link("read").await).await;
    both.0.send("POST", &format!("/sign-out?as={}", both.account()), "").await;
    for query in [String::new(), format!("as={}", &admin.account()[..8])] {
        assert!(both.0.get(&format!("{LIST}?{query}")).await.text.contains("admin@example.com"), "{query}");
    }
    let own_tab = both.0.get(&format!("{LIST}?as={}", both.account())).await;
    assert!(own_tab.status == 401 && !own_tab.text.contains("<form") && own_tab.text.contains("Use another address"));
    assert!(both.0.get("/sign-in").await.text.contains("Email me a link"));
}
