use carteiro_model::{Role, Scope};
use serde_json::{Value, json};

use super::{NOTHING, Shop, id};
use crate::harness::{WORKSPACE, text};

const LISTS: [&str; 7] = ["links", "tags", "campaigns", "qr-codes", "domains", "bio-pages", "imports"];

/// Every route of a workspace, as its method, path and a body that is valid.
async fn every_route(shop: &Shop) -> Vec<(&'static str, String, Value)> {
    let api = &shop.api;
    let (link, tag, domain) = (api.link(json!({})).await, api.tag("sale").await, shop.active_domain().await);
    let campaign = api.make("/v1/campaigns", json!({ "title": "Spring" })).await;
    let code = api.make("/v1/qr-codes", json!({ "url": "https://example.com/" })).await;
    let page = api.make("/v1/bio-pages", json!({ "handle": "shop", "title": "Shop" })).await;
    let import = format!("/v1/imports/{}", text(&shop.import(json!({ "links": [{}] })).await["id"]));
    let mut routes = vec![
        ("GET", import, json!({})),
        ("GET", format!("{code}/image.svg"), json!({})),
        ("GET", format!("{code}/scans"), json!({})),
        ("GET", format!("{link}/stats"), json!({})),
        ("POST", format!("{link}/restore"), json!({})),
        ("PUT", format!("{link}/utm"), json!({ "variants": [], "expected": [] })),
        ("PUT", format!("{link}/domain"), json!({ "domain": id(&domain) })),
        ("DELETE", format!("{link}/domain"), json!({})),
        ("POST", format!("{domain}/verify"), json!({})),
        ("POST", format!("{domain}/recover"), json!({})),
        ("POST", format!("{page}/publish"), json!({})),
        ("GET", domain.clone(), json!({})),
        ("DELETE", domain, json!({})),
    ];
    let title = || json!({ "title": "New" });
    for (path, change) in
        [(link, title()), (tag, json!({ "name": "New" })), (campaign, title()), (code, title()), (page, title())]
    {
        routes.extend([("GET", path.clone(), json!({})), ("PATCH", path.clone(), change), ("DELETE", path, json!({}))]);
    }
    routes
        .extend(LISTS.iter().flat_map(|list| ["GET", "POST"].map(|method| (method, format!("/v1/{list}"), json!({})))));
    shop.events().await;
    routes
}

#[tokio::test]
async fn each_route_needs_its_scope_and_a_profile_with_link_events() {
    let shop = Shop::start().await;
    let key = async |scope| {
        shop.anonymous.with_key(&shop.new_key(WORKSPACE, "owner@example.com", Role::Owner, &[scope]).await)
    };
    let (reader, writer, userkit) =
        (key(Scope::LinksRead).await, key(Scope::LinksWrite).await, shop.other_workspace("other", "userkit").await);
    for (method, path, body) in every_route(&shop).await {
        let (allowed, refused, scope) =
            if method == "GET" { (&reader, &writer, "links:read") } else { (&writer, &reader, "links:write") };
        assert!(refused.send(method, &path, body.to_string()).await.refused(403, "forbidden").contains(scope));
        assert!(userkit.send(method, &path, body.to_string()).await.refused(403, "forbidden").contains("profile"));
        let status = allowed.send(method, &path, body.to_string()).await.status;
        assert!(status < 300 || (status == 422 && !path.contains('_')), "{method} {path}: {status}");
    }
}

#[tokio::test]
async fn another_workspaces_ids_do_not_exist() {
    let shop = Shop::start().await;
    let stranger = shop.other_workspace("other", "shortn").await;
    shop.operator.put_workspace("other", json!({ "customDomains": true })).await.expect(200);
    let routes = every_route(&shop).await;
    for (method, path, body) in routes.iter().filter(|(_, path, _)| path.contains('_')) {
        stranger.send(method, path, body.to_string()).await.refused(404, "not_found");
    }
    for list in LISTS {
        assert!(stranger.list(&format!("/v1/{list}")).await.is_empty());
        assert_eq!(shop.api.list(&format!("/v1/{list}")).await.len(), 1);
    }

    let ours = async |list: &str| shop.api.list(&format!("/v1/{list}")).await[0]["id"].clone();
    let (link, theirs) = (ours("links").await, stranger.link(json!({})).await);
    stranger.try_link(json!({ "tags": [ours("tags").await] })).await.refused_on(404, "not_found", "tags");
    stranger.patch(&theirs, json!({ "tags": [ours("tags").await] })).await.refused_on(404, "not_found", "tags");
    let variants = json!([{ "campaignId": ours("campaigns").await }]);
    stranger.set_variants(&theirs, variants).await.refused_on(404, "not_found", "variants[0].campaignId");
    stranger.assign(&theirs, &text(&ours("domains").await)).await.refused_on(404, "not_found", "domain");
    stranger.assign(&theirs, super::HOST).await.refused_on(404, "not_found", "domain");
    stranger.post("/v1/qr-codes", json!({ "linkId": link })).await.refused(404, "not_found");
    let page = json!({ "handle": "theirs", "title": "Theirs", "linkIds": [link] });
    stranger.post("/v1/bio-pages", page).await.refused_on(404, "not_found", "linkIds");
    shop.emitted(NOTHING).await;
}

#[tokio::test]
async fn only_the_operator_judges_links() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await.replace("/v1", "/v1/admin");
    for (method, rest) in [("POST", "scan-results"), ("GET", "reports"), ("POST", "reports/dismiss")] {
        shop.api.send(method, &format!("{link}/{rest}"), "").await.refused(403, "forbidden");
        shop.anonymous.send(method, &format!("{link}/{rest}"), "").await.refused(401, "unauthorized");
    }
}

#[tokio::test]
async fn with_the_source_off_its_routes_do_not_exist() {
    let shop = Shop::start().await;
    let routes = every_route(&shop).await;
    let app = shop.app.restart_with("CARTEIRO_SOURCES", "contacts").await;
    for (method, path, body) in routes.into_iter().chain([("POST", "/v1/reports".into(), json!({}))]) {
        assert!(app.api.send(method, &path, body.to_string()).await.refused(404, "not_found").contains("route"));
    }
}
