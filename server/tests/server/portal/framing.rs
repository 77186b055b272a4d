use serde_json::json;

use super::{LIST, start_with};
use crate::harness::{Browser, Reply, text};

fn ancestors(page: &Reply) -> (&str, &str) {
    (page.header("content-security-policy").rsplit("frame-ancestors ").next().unwrap(), page.header("x-frame-options"))
}

#[tokio::test]
async fn only_the_origins_of_a_workspaces_profile_may_frame_it() {
    let app = start_with("embed_origins = [' HTTPS://App.Example.com/ ', 'https://*.example.org:8443']").await;
    let allowed = ("https://app.example.com https://*.example.org:8443", "");
    let admin = app.signed_in(json!({})).await;
    for page in
        [admin.0.get(LIST).await, app.anonymous.get(&app.guest_link("read").await).await, app.anonymous.get(LIST).await]
    {
        assert_eq!(ancestors(&page), allowed);
    }

    app.other_workspace("other", "shortn").await;
    let guest = json!({ "guest": { "name": "Support" }, "access": "read" });
    let link = text(&app.operator.post("/v1/admin/workspaces/other/portal-links", guest).await.expect(201)["url"]);
    assert_eq!(ancestors(&admin.0.get(&crate::harness::path_of(&link)).await), ("'none'", "DENY"));
    assert_eq!(ancestors(&admin.redeem(&link).await.0.get(&format!("{LIST}?profile=own")).await), ("'none'", "DENY"));
}

#[tokio::test]
async fn only_in_a_frame_is_the_cookie_partitioned_and_the_header_left_out() {
    let app = start_with("embed_origins = ['https://app.example.com']").await;
    for (destination, is_framed) in [("iframe", true), ("document", false)] {
        let browser = Browser(app.browser().0.with("Sec-Fetch-Dest", destination));
        let redeemed = browser.0.send("POST", &app.guest_link("read").await, "").await;
        for cookie in redeemed.headers.get_all("set-cookie").iter().map(|cookie| cookie.to_str().unwrap()) {
            assert_eq!(
                ["SameSite=None", "Partitioned", "Secure"].map(|it| cookie.contains(it)),
                [is_framed; 3],
                "{cookie}"
            );
        }
        let page = browser.redeem(&app.guest_link("read").await).await.0.get(LIST).await.text;
        assert_eq!([page.contains("carteiro:height"), !page.contains("<header")], [is_framed; 2]);
    }
}
