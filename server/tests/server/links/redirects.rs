//! What a visitor gets.

use carteiro_store::embedded;
use carteiro_testkit::eventually;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{BROWSER, DEFAULT_HOST, HOST, Shop, id};
use crate::harness::{Deployment, Reply, signal};

const URL: &str = "https://example.com/page";

impl Shop {
    /// Where a visit leads, or else its status.
    pub(super) async fn leads_to(&self, place: &str) -> String {
        let reply = self.visit(place).await;
        if reply.status == 302 { reply.header("location").into() } else { reply.status.to_string() }
    }

    pub(super) async fn publish_page(&self, fields: Value) -> String {
        let page = self.api.make("/v1/bio-pages", fields).await;
        self.api.post(&format!("{page}/publish"), json!({})).await.expect(200);
        page
    }

    /// The links that `/@shop` shows.
    async fn bio_links(&self) -> Vec<String> {
        let page = self.visit("/@shop").await.text;
        page.split("<a href=\"").skip(1).map(|rest| rest.split('"').next().unwrap().into()).collect()
    }

    async fn guess(&self, password: &str) -> Reply {
        self.anonymous.with("User-Agent", BROWSER).send("POST", "/r/k", format!("password={password}")).await
    }

    /// Makes each kind of change to a link whose keys and bio page are cached, and looks right after it.
    /// `around` makes the request that it is given.
    async fn see_each_change(&self, mut around: impl AsyncFnMut(&str, String, Value)) {
        let (domain, link) = (self.active_domain().await, self.api.link(json!({ "key": "a" })).await);
        self.publish_page(json!({ "handle": "shop", "title": "Shop", "linkIds": [id(&link)] })).await;
        let (new, verdicts) = ("https://example.org/", format!("/v1/admin/links/{}/scan-results", id(&link)));
        let (at_a, at_b, on_host) =
            (format!("https://{DEFAULT_HOST}/r/a"), format!("https://{DEFAULT_HOST}/r/b"), format!("https://{HOST}/b"));
        let look = async || {
            let places = ["/r/a".into(), "/r/b".into(), format!("{HOST}/a")];
            json!([
                futures_util::future::join_all(places.iter().map(|place: &String| self.leads_to(place))).await,
                self.bio_links().await
            ])
        };
        assert_eq!(look().await, json!([[URL, "404", "404"], [at_a]]));
        for (method, path, body, seen) in [
            ("PATCH", link.clone(), json!({ "url": new }), json!([[new, "404", "404"], [at_a]])),
            ("DELETE", link.clone(), json!({}), json!([["410", "404", "404"], []])),
            ("POST", format!("{link}/restore"), json!({}), json!([[new, "404", "404"], [at_a]])),
            ("PATCH", link.clone(), json!({ "key": "b" }), json!([[new, new, "404"], [at_b]])),
            ("POST", verdicts.clone(), json!({ "url": new, "risk": "high" }), json!([["403", "403", "404"], []])),
            ("POST", verdicts, json!({ "url": new, "risk": "low" }), json!([[new, new, "404"], [at_b]])),
            (
                "PUT",
                format!("{link}/domain"),
                json!({ "domain": id(&domain) }),
                json!([["404", "404", new], [on_host]]),
            ),
            ("DELETE", format!("{link}/domain"), json!({}), json!([[new, new, "404"], [at_b]])),
            ("PATCH", link.clone(), json!({ "password": "p" }), json!([["401", "401", "404"], [at_b]])),
        ] {
            let bio = format!("{}:bio:shop", self.namespace.name);
            let is_warm = async || {
                look().await;
                let cached = redis::cmd("GET").arg(&bio).query_async::<Option<String>>(&mut self.redis().await).await;
                cached.unwrap().is_some_and(|page| page.starts_with('{'))
            };
            eventually("the cache to be warm", is_warm).await;
            around(method, path.clone(), body).await;
            assert_eq!(look().await, seen, "after {method} {path}");
        }
    }

    async fn change(&self, method: &str, path: &str, body: Value) {
        let reply = self
            .operator
            .with("Carteiro-Workspace", crate::harness::WORKSPACE)
            .send(method, path, body.to_string())
            .await;
        assert!(reply.status < 300, "{reply:?}");
    }
}

#[tokio::test]
async fn with_the_cache_warm_each_change_shows_at_the_next_visit() {
    let shop = Shop::start().await;
    shop.see_each_change(async |method, path, body| shop.change(method, &path, body).await).await;
    assert_eq!(shop.count("invalidations").await, 0);
}

/// Redis comes back from its file with the old entries, and no worker runs that could have removed them.
#[tokio::test]
async fn each_change_shows_even_when_redis_was_down_while_it_was_made() {
    let mut deployment = Deployment::new().await;
    let (daemon, port) = deployment.use_own_redis().await;
    let (shop, mut daemon) = (Shop::on(deployment).await, Some(daemon));
    let while_down = async |method: &str, path: String, body| {
        daemon.take().unwrap().stop().await.unwrap();
        shop.change(method, &path, body).await;
        daemon = Some(embedded::redis(shop.files.path(), port).await.unwrap());
        let bio = format!("{}:bio:shop", shop.namespace.name);
        assert!(redis::cmd("EXISTS").arg(bio).query_async::<bool>(&mut shop.redis().await).await.unwrap());
    };
    shop.see_each_change(while_down).await;

    daemon.unwrap().stop().await.unwrap();
    shop.api.link(json!({ "key": "late" })).await;
    assert_eq!((shop.leads_to("/r/late").await, shop.bio_links().await.len()), (URL.into(), 1));
}

#[tokio::test]
async fn a_cached_visit_does_not_wait_for_mongodb() {
    let mut deployment = Deployment::new().await;
    let (mongodb, _) = deployment.use_own_mongodb().await;
    let shop = Shop::on(deployment).await;
    shop.active_domain().await;
    shop.api.link(json!({ "key": "k" })).await;
    shop.api.link(json!({ "key": "k", "domain": HOST })).await;
    let look = async || [shop.leads_to("/r/k").await, shop.leads_to(&format!("{HOST}/k")).await];
    look().await;
    signal(&mongodb, Signal::STOP);
    let seen = look().await;
    signal(&mongodb, Signal::CONT);
    assert_eq!(seen, [URL; 2]);
    mongodb.stop().await.unwrap();
}

/// The entry is deleted, as an edit would, while the visit that missed is still waiting for MongoDB.
#[tokio::test]
async fn a_visit_does_not_cache_what_was_invalidated_while_it_read() {
    let mut deployment = Deployment::new().await;
    let (mongodb, _) = deployment.use_own_mongodb().await;
    let shop = Shop::on(deployment).await;
    shop.api.link(json!({ "key": "k" })).await;
    shop.visit("/r/connects").await;
    let entry = format!("{}:link:/k", shop.namespace.name);
    let ask =
        async |command| redis::cmd(command).arg(&entry).query_async::<bool>(&mut shop.redis().await).await.unwrap();

    signal(&mongodb, Signal::STOP);
    let invalidate = async {
        eventually("the visit to miss", async || ask("DEL").await).await;
        signal(&mongodb, Signal::CONT);
    };
    assert_eq!(tokio::join!(shop.leads_to("/r/k"), invalidate).0, URL);
    assert!(!ask("EXISTS").await);
    shop.visit("/r/k").await;
    assert!(ask("EXISTS").await);
    mongodb.stop().await.unwrap();
}

#[tokio::test]
async fn a_change_that_redis_refused_to_apply_is_not_hidden_by_the_cache() {
    let mut deployment = Deployment::new().await;
    let (daemon, _) = deployment.use_own_redis().await;
    let shop = Shop::on(deployment).await;
    let link = shop.api.link(json!({ "key": "k" })).await;
    assert_eq!(shop.leads_to("/r/k").await, URL);
    shop.command(&["ACL", "SETUSER", "default", "-del"]).await;
    shop.api.delete(&link).await.expect(204);
    assert_eq!(shop.leads_to("/r/k").await, "410");
    daemon.stop().await.unwrap();
}

#[tokio::test]
async fn a_password_is_asked_for_and_only_the_right_one_redirects_and_counts() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({ "key": "k", "password": "abre & fecha" })).await;
    let code = shop.api.make("/v1/qr-codes", json!({ "linkId": id(&link) })).await;
    let printed = shop.api.read(&code).await["shortUrl"].as_str().unwrap().replace("https://", "");
    for reply in [shop.visit("/r/k").await, shop.visit(&printed).await, shop.guess("wrong").await, shop.guess("").await]
    {
        assert!(reply.status == 401 && reply.text.contains("<form") && !reply.text.contains("example.com/page"));
    }
    let opened = shop.guess("abre+%26+fecha").await;
    assert_eq!((opened.status, opened.header("location")), (302, URL));
    shop.work().await;
    assert_eq!(shop.api.read(&format!("{link}/stats")).await, json!({ "clicks": 1, "scans": 0 }));

    for _ in 3..20 {
        assert_eq!(shop.guess("wrong").await.status, 401);
    }
    assert_eq!(shop.guess("abre+%26+fecha").await.status, 429);
}

#[tokio::test]
async fn a_verified_domain_serves_its_own_keys_and_no_page_of_settings() {
    let shop = Shop::start().await;
    shop.api.link(json!({ "key": "default" })).await;
    assert_eq!(shop.leads_to(&format!("{HOST}/sign-in")).await, "200", "it is no custom domain yet");
    let domain = shop.active_domain().await;
    shop.api.link(json!({ "key": "settings", "domain": HOST })).await;
    for place in [format!("{HOST}/settings"), format!("{}:443/settings/?from=mail", HOST.to_uppercase())] {
        assert_eq!(shop.leads_to(&place).await, URL);
    }
    for path in ["/", "/default", "/r/default", "/sign-in", "/settings/webhooks", "/@shop", "/%00"] {
        assert_eq!(shop.leads_to(&format!("{HOST}{path}")).await, "404", "{path}");
    }
    shop.api.link(json!({ "key": "settings", "url": "https://example.org/" })).await;
    shop.api.delete(&domain).await.expect(204);
    assert_ne!(shop.leads_to(&format!("{HOST}/settings")).await, URL);
}

#[tokio::test]
async fn a_bio_page_shows_its_published_revision_as_text_in_a_sandbox() {
    let shop = Shop::start().await;
    let markup = "<script>alert(1)</script>";
    let (first, second) =
        (shop.api.link(json!({ "key": "a", "title": markup })).await, shop.api.link(json!({ "key": "b" })).await);
    shop.api.make("/v1/bio-pages", json!({ "handle": "draft", "title": "Draft" })).await;
    let page = shop
        .publish_page(
            json!({ "handle": "shop", "title": format!("</title>{markup}"), "linkIds": [id(&second), id(&first)] }),
        )
        .await;
    shop.api.patch(&page, json!({ "title": "Second", "linkIds": [] })).await.expect(200);
    assert_eq!(shop.bio_links().await, ["b", "a"].map(|key| format!("https://{DEFAULT_HOST}/r/{key}")));
    let (shown, missing) = (shop.visit("/@SHOP").await, shop.visit("/@draft").await);
    assert!(shown.status == 200 && !shown.text.contains("<script") && !shown.text.contains("Second"), "{}", shown.text);
    assert_eq!(missing.status, 404);
    for reply in [&shown, &missing] {
        assert!(
            reply
                .header("content-security-policy")
                .starts_with("sandbox allow-forms allow-downloads; default-src 'none'")
        );
    }

    shop.api.post(&format!("{page}/publish"), json!({})).await.expect(200);
    assert!(shop.anonymous.with("Accept-Language", "pt").get("/@shop").await.text.contains("Ainda não há links"));
    shop.api.delete(&page).await.expect(204);
    assert_eq!(shop.visit("/@shop").await.status, 404);
}
