//! `CARTEIRO_PUBLIC_URL` with a path.

use serde_json::json;

use super::{LIST, start_with};
use crate::harness::{Browser, path_of, text};

#[tokio::test]
async fn every_link_has_the_prefix_and_every_route_answers_with_it_and_without() {
    // The second begins as one of our own paths does.
    for prefix in ["/team/hooks", "/settings"] {
        let app = start_with("logo = 'logo.svg'")
            .await
            .restart_with("CARTEIRO_PUBLIC_URL", format!(" https://example.com{prefix}/ "))
            .await;
        let endpoint = app.api.endpoint(json!({})).await;
        app.api.post(&format!("{prefix}{endpoint}/test"), json!({})).await.expect(202);
        let url = text(&app.try_portal_link(json!({})).await.expect(201)["url"]);
        assert!(url.starts_with(&format!("https://example.com{prefix}/sign-in/")), "{url}");
        let visitor = Browser(app.anonymous.with("Origin", "https://example.com"));
        let admin = visitor.redeem_to(&path_of(&url), &format!("{prefix}{LIST}")).await;

        for sent in [prefix, ""] {
            for path in ["/healthz", "/v1/webhooks", "/openapi.json", "/docs/", "/assets/brand/own/logo"] {
                assert_eq!(app.api.get(&format!("{sent}{path}")).await.status, 200, "{sent}{path}");
            }
            app.api.get(&format!("{sent}/v1/nothing")).await.refused(404, "not_found");
            let edit = endpoint.replace("/v1", "/settings") + "?panel=edit";
            for (browser, path) in
                [(&admin, LIST), (&admin, &edit), (&admin, "/settings/members"), (&visitor, "/sign-in")]
            {
                let page = browser.0.get(&format!("{sent}{path}")).await;
                let links = ["href=\"/", "src=\"/", "action=\"/"].iter().flat_map(|it| page.text.split(it).skip(1));
                let links: Vec<_> = links.map(|rest| format!("/{}", rest.split('"').next().unwrap())).collect();
                assert!(page.status == 200 && links.len() > 3, "{sent}{path}: {}", page.status);
                assert!(links.iter().all(|link| link.starts_with(&format!("{prefix}/"))), "{links:?}");
            }
            let chosen = admin.submit(&format!("{sent}{LIST}"), "choose_language", "locale=en").await;
            assert_eq!(chosen.header("location"), format!("{prefix}{LIST}?as={}", admin.account()));
            let function = format!("{sent}/settings/as/{}/api/show_catalog", admin.account());
            admin.0.post(&function, json!({})).await.expect(200);
            assert_eq!(app.anonymous.get(&format!("{sent}/")).await.header("location"), format!("{prefix}{LIST}"));
            assert_eq!(app.anonymous.get(&format!("{sent}/docs")).await.header("location"), format!("{prefix}/docs/"));
        }
        assert_eq!(app.anonymous.get("/openapi.json").await.expect(200)["servers"], json!([{ "url": prefix }]));
    }
}
