use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{DEFAULT_HOST, HOST, NOTHING, Shop, id};
use crate::harness::column;

const SOON: Duration = Duration::from_mins(5);
const HOUR: Duration = Duration::from_hours(1);

impl Shop {
    /// Its status, whether its record was found, and what was wrong with its TLS.
    async fn verify(&self, domain: &str) -> Value {
        let checked = self.api.post(&format!("{domain}/verify"), json!({})).await.expect(200);
        json!([checked["status"], checked["lastCheck"]["hasRecord"], checked["lastCheck"]["tlsError"]])
    }

    async fn status_after(&self, wait: Duration, domain: &str) -> Value {
        self.clock.advance(wait);
        self.work().await;
        self.api.read(domain).await["status"].clone()
    }

    fn withdraw_record(&self) {
        self.names.set_texts(&format!("_carteiro.{HOST}"), &["carteiro-verify=another"]);
    }
}

#[tokio::test]
async fn becoming_active_takes_the_txt_record_and_a_handshake_and_emits_domain_verified_once() {
    let shop = Shop::start().await;
    let domain = shop.api.make("/v1/domains", json!({ "hostname": " https://GO.Example.test./ " })).await;
    assert_eq!(shop.verify(&domain).await, json!(["pending", false, "dns"]));
    shop.publish_records(&domain).await;
    shop.withdraw_record();
    assert_eq!(shop.verify(&domain).await, json!(["pending", false, null]));
    shop.publish_records(&domain).await;
    shop.names.set(HOST, &["127.0.0.1", "127.0.0.2"]);
    assert_eq!(shop.verify(&domain).await, json!(["pending", true, "blocked_address"]));
    let miscertified = shop.api.make("/v1/domains", json!({ "hostname": "other.example.test" })).await;
    shop.publish_records(&miscertified).await;
    assert_eq!(shop.verify(&miscertified).await, json!(["pending", true, "tls"]));
    shop.emitted(NOTHING).await;

    shop.publish_records(&domain).await;
    assert_eq!(join_all((0..3).map(|_| shop.verify(&domain))).await, vec![json!(["active", true, null]); 3]);
    let data = json!({ "id": id(&domain), "hostname": HOST, "kind": "custom", "status": "active" });
    assert_eq!(shop.emitted([("domain.verified", &domain)]).await[0]["data"], data);
}

#[tokio::test]
async fn periodic_checks_activate_a_domain_and_repeat_the_event_only_after_it_has_lapsed() {
    let shop = Shop::start().await;
    let domain = shop.api.make("/v1/domains", json!({ "hostname": HOST })).await;
    shop.publish_records(&domain).await;
    assert_eq!(shop.status_after(SOON, &domain).await, "active");
    shop.emitted([("domain.verified", &domain)]).await;
    assert_eq!(shop.status_after(HOUR, &domain).await, "active");
    assert_eq!(shop.api.read(&domain).await["lastCheck"]["at"], json!(shop.clock.now()));

    for (failures, status) in [(2, "active"), (3, "lapsed")] {
        shop.withdraw_record();
        for _ in 1..failures {
            assert_eq!(shop.status_after(HOUR, &domain).await, "active");
        }
        assert_eq!(shop.status_after(SOON, &domain).await, status);
        shop.emitted(NOTHING).await;
        shop.publish_records(&domain).await;
        assert_eq!(shop.status_after(SOON, &domain).await, "active");
    }
    shop.emitted([("domain.verified", &domain)]).await;
}

#[tokio::test]
async fn a_hostname_must_be_a_free_public_name_and_needs_the_add_on() {
    let shop = Shop::start().await;
    let domain = shop.api.make("/v1/domains", json!({ "hostname": HOST })).await;
    for hostname in
        ["", "localhost", "127.0.0.1", "[::1]", "*.example.test", "a..test", "me@example.test", DEFAULT_HOST]
    {
        shop.api.post("/v1/domains", json!({ "hostname": hostname })).await.invalid("hostname");
    }
    let (stranger, claim) = (shop.other_workspace("other", "shortn").await, json!({ "hostname": HOST.to_uppercase() }));
    assert!(stranger.post("/v1/domains", claim.clone()).await.refused(403, "forbidden").contains("customDomains"));
    shop.operator.put_workspace("other", json!({ "customDomains": true })).await.expect(200);
    stranger.post("/v1/domains", claim.clone()).await.refused_on(409, "conflict", "hostname");
    shop.api.delete(&domain).await.expect(204);
    let unproven = stranger.make("/v1/domains", claim.clone()).await;

    shop.clock.advance(7 * 24 * HOUR);
    shop.active_domain().await;
    stranger.get(&unproven).await.refused(404, "not_found");
    shop.clock.advance(7 * 24 * HOUR);
    stranger.post("/v1/domains", claim).await.refused_on(409, "conflict", "hostname");
    for number in 1..100 {
        shop.api.make("/v1/domains", json!({ "hostname": format!("{number}.example.test") })).await;
    }
    shop.api.post("/v1/domains", json!({ "hostname": "more.example.test" })).await.refused(409, "limit_reached");
}

#[tokio::test]
async fn assignment_and_removal_update_the_link_and_queue_its_keys_on_both_hosts_and_its_bio_pages() {
    let shop = Shop::without_redis().await;
    let (domain, link) = (shop.active_domain().await, shop.api.link(json!({ "key": "old" })).await);
    shop.api.patch(&link, json!({ "key": "new" })).await.expect(200);
    for (handle, links) in [("listing", json!([id(&link)])), ("unrelated", json!([]))] {
        let page = shop.api.make("/v1/bio-pages", json!({ "handle": handle, "title": "Page", "linkIds": links })).await;
        shop.api.post(&format!("{page}/publish"), json!({})).await.expect(200);
    }
    let _ = (shop.events().await, shop.invalidated().await);
    let on_domain = |key| format!("link:{}/{key}", id(&domain));
    let entries = ["bio:listing".into(), "link:/new".into(), "link:/old".into(), on_domain("new"), on_domain("old")];

    for named in [domain.as_str(), " Go.Example.Test "] {
        assert_eq!(shop.api.assign(&link, named).await.expect(200)["shortUrl"], format!("https://{HOST}/new"));
    }
    assert_eq!(shop.emitted([("link.updated", &link)]).await[0]["data"]["domain"], HOST);
    assert_eq!(shop.invalidated().await, entries);
    for _ in 0..2 {
        shop.api.delete(&format!("{link}/domain")).await.expect(204);
    }
    assert_eq!(shop.emitted([("link.updated", &link)]).await[0]["data"]["domain"], DEFAULT_HOST);
    assert_eq!(shop.invalidated().await, entries);
}

#[tokio::test]
async fn assignment_needs_a_ready_domain_the_add_on_a_link_outside_the_trash_and_every_key_free() {
    let shop = Shop::without_redis().await;
    let (domain, pending) =
        (shop.active_domain().await, shop.api.make("/v1/domains", json!({ "hostname": "new.example.test" })).await);
    let (link, trashed, aliased) =
        (shop.api.link(json!({})).await, shop.api.link(json!({})).await, shop.api.link(json!({ "key": "was" })).await);
    let holder = shop.api.link(json!({ "key": "was", "domain": HOST })).await;
    for (path, key) in [(&aliased, "is"), (&holder, "now")] {
        shop.api.patch(path, json!({ "key": key })).await.expect(200);
    }
    shop.api.delete(&trashed).await.expect(204);
    let _ = (shop.events().await, shop.invalidated().await);

    shop.api.assign(&link, &pending).await.refused_on(409, "conflict", "domain");
    assert!(shop.api.assign(&trashed, &domain).await.refused(409, "conflict").contains("trash"));
    assert!(
        shop.api
            .assign(&aliased, &domain)
            .await
            .refused(409, "conflict")
            .contains(&format!("\"was\", which the link has or had, is taken on {HOST}"))
    );
    assert!(shop.api.delete(&format!("{holder}/domain")).await.refused(409, "conflict").contains(DEFAULT_HOST));
    shop.set_plan(json!({ "customDomains": false })).await;
    shop.api.assign(&link, &domain).await.refused(403, "forbidden");
    shop.api.try_link(json!({ "domain": HOST })).await.refused(403, "forbidden");
    shop.set_plan(json!({})).await;
    shop.names.set(HOST, &[]);
    assert_eq!(shop.verify(&domain).await, json!(["active", true, "dns"]));
    shop.api.assign(&link, &domain).await.refused_on(409, "conflict", "domain");
    shop.emitted(NOTHING).await;
    assert_eq!(shop.invalidated().await, [""; 0]);
}

#[tokio::test]
async fn recovery_and_deletion_bring_links_back_and_leave_conflicting_ones_on_their_host() {
    for is_deleted in [false, true] {
        let shop = Shop::without_redis().await;
        let domain = shop.active_domain().await;
        let on_domain = |key| shop.api.link(json!({ "key": key, "domain": HOST }));
        let (free, trashed, stuck) = (on_domain("free").await, on_domain("trashed").await, on_domain("wanted").await);
        shop.api.delete(&trashed).await.expect(204);
        shop.api.link(json!({ "key": "wanted" })).await;
        let _ = (shop.events().await, shop.invalidated().await);
        let recover = async || shop.api.post(&format!("{domain}/recover"), json!({})).await.expect(200);

        if is_deleted {
            shop.api.delete(&domain).await.expect(204);
            shop.api.get(&domain).await.refused(404, "not_found");
        } else {
            assert_eq!(recover().await, json!({ "moved": 2, "conflicts": [id(&stuck)] }));
        }
        let events = shop.emitted([("link.updated", &free), ("link.updated", &trashed)]).await;
        assert!(events.iter().all(|event| event["data"]["domain"] == DEFAULT_HOST));
        assert_eq!(shop.invalidated().await.len(), 4 + usize::from(is_deleted));
        assert_eq!(recover().await, json!({ "moved": 0, "conflicts": [id(&stuck)] }));
        assert_eq!(column(&shop.api.list(&format!("/v1/links?domainId={}", id(&domain))).await, "domain"), [HOST]);
        shop.emitted(NOTHING).await;
        if is_deleted {
            assert_eq!(shop.active_domain().await, domain);
            shop.api.try_link(json!({ "key": "wanted", "domain": HOST })).await.refused_on(409, "conflict", "key");
        }
    }
}

#[tokio::test]
async fn no_link_is_left_on_a_domain_that_is_deleted_while_it_is_assigned() {
    let shop = Shop::start().await;
    let domain = shop.active_domain().await;
    let links = join_all((0..6).map(|_| shop.api.link(json!({})))).await;
    let (assigned, deleted) =
        tokio::join!(join_all(links.iter().map(|link| shop.api.assign(link, &domain))), shop.api.delete(&domain));
    assert!(deleted.status == 204 && assigned.iter().all(|reply| [200, 404].contains(&reply.status)));
    assert_eq!(column(&shop.api.list("/v1/links").await, "domain"), [DEFAULT_HOST; 6]);
}

#[tokio::test]
async fn a_check_goes_through_the_proxy_and_a_proxy_that_is_down_lapses_nothing() {
    let mut proxy = carteiro_testkit::Tinyproxy::start().await;
    let shop = Shop::with(|deployment| deployment.set("CARTEIRO_PROXY_URL", proxy.url())).await;
    let domain = shop.api.make("/v1/domains", json!({ "hostname": HOST })).await;
    shop.publish_records(&domain).await;
    assert_eq!(shop.verify(&domain).await, json!(["active", true, null]));
    assert_eq!(proxy.targets(), [format!("127.0.0.1:{}", shop.variables["CARTEIRO_DOMAIN_TLS_PORT"])]);

    proxy.kill().await;
    let before = shop.api.read(&domain).await;
    for _ in 0..4 {
        shop.clock.advance(HOUR);
        assert!(shop.try_work().await.unwrap_err().to_string().contains("CARTEIRO_PROXY_URL"));
    }
    assert_eq!(shop.api.read(&domain).await, before);
}
