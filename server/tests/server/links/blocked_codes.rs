//! A link's block holds for the QR codes that are attached to it.

use bson::doc;
use serde_json::{Value, json};

use super::{NOTHING, Shop, id};
use crate::harness::text;

const URL: &str = "https://example.com/page";
const REPORTERS: [&str; 3] = ["192.0.2.1", "192.0.2.2", "192.0.2.3"];

/// The link `k`, with two QR codes.
struct Printed {
    link: String,
    codes: [String; 2],
    backing: [String; 2],
}

impl Printed {
    async fn by(shop: &Shop) -> Self {
        let link = shop.api.link(json!({ "key": "k" })).await;
        let attach = || shop.qr_code(json!({ "linkId": id(&link) }));
        let (first, second) = (attach().await, attach().await);
        shop.events().await;
        Self { codes: [first.0, second.0], backing: [first.1, second.1], link }
    }

    fn all_updated(&self) -> [(&'static str, &String); 3] {
        [&self.link, &self.backing[0], &self.backing[1]].map(|link| ("link.updated", link))
    }

    /// For each QR code, the status of a scan and what it says that it is blocked by. Looking fills the cache.
    async fn scans(&self, shop: &Shop) -> Vec<Value> {
        let mut scans = Vec::new();
        for code in &self.codes {
            let code = shop.api.read(code).await;
            let scan = shop.visit(&text(&code["shortUrl"]).replace("https://", "")).await;
            scans.push(json!([scan.status, code["blockedBy"]]));
        }
        scans
    }

    async fn expect(&self, shop: &Shop, blocker: Option<&str>) {
        shop.emitted(self.all_updated()).await;
        assert_eq!(self.scans(shop).await, vec![json!([if blocker.is_some() { 403 } else { 302 }, blocker]); 2]);
    }
}

impl Shop {
    async fn dismiss(&self, link: &str) {
        self.operator.post(&format!("/v1/admin/links/{}/reports/dismiss", id(link)), json!({})).await.expect(200);
    }
}

#[tokio::test]
async fn each_kind_of_block_stops_them_and_each_way_of_lifting_it_lifts_theirs_with_one_event_each() {
    let shop = Shop::with_blocklist().await;
    let printed = Printed::by(&shop).await;
    let link = &printed.link;
    printed.scans(&shop).await;
    shop.scan_result(link, URL, "medium").await.expect(200);
    shop.emitted([("link.updated", link)]).await;

    shop.reported("k", &REPORTERS).await;
    printed.expect(&shop, Some("reports")).await;
    shop.api.patch(&printed.codes[0], json!({ "url": "https://example.com/page" })).await.expect(200);
    shop.emitted(NOTHING).await;
    shop.dismiss(link).await;
    printed.expect(&shop, None).await;

    shop.scan_against("example.com").await;
    printed.expect(&shop, Some("scan")).await;
    shop.scan_against("").await;
    printed.expect(&shop, None).await;

    shop.scan_result(link, URL, "high").await.expect(200);
    printed.expect(&shop, Some("scan")).await;
    shop.scan_result(link, URL, "low").await.expect(200);
    printed.expect(&shop, None).await;

    let moves = [(link, URL, "https://example.org/"), (&printed.codes[1], "https://example.org/", URL)];
    for (edited, from, to) in moves {
        shop.scan_result(link, from, "high").await.expect(200);
        printed.expect(&shop, Some("scan")).await;
        shop.api.patch(edited, json!({ "url": to })).await.expect(200);
        printed.expect(&shop, None).await;
    }
}

#[tokio::test]
async fn a_codes_own_block_and_its_links_do_not_lift_each_other() {
    let shop = Shop::start().await;
    let printed = Printed::by(&shop).await;
    shop.reported(&text(&shop.api.read(&printed.backing[0]).await["key"]), &REPORTERS).await;
    shop.emitted([("link.updated", &printed.backing[0])]).await;
    shop.scan_result(&printed.link, URL, "high").await.expect(200);
    shop.scan_result(&printed.backing[1], URL, "low").await.expect(200);
    shop.dismiss(&printed.backing[1]).await;
    assert_eq!(printed.scans(&shop).await, [json!([403, "reports"]), json!([403, "scan"])]);
    shop.scan_result(&printed.link, URL, "low").await.expect(200);
    assert_eq!(printed.scans(&shop).await, [json!([403, "reports"]), json!([302, null])]);
}

#[tokio::test]
async fn the_link_is_not_blocked_unless_its_codes_are() {
    let shop = Shop::start().await;
    let printed = Printed::by(&shop).await;
    shop.allow_only("links", doc! { "backs": { "$exists": false } }).await;
    shop.scan_result(&printed.link, URL, "high").await.refused(503, "unavailable");
    assert_eq!((shop.visit("/r/k").await.status, shop.count("outbox").await), (302, 0));
}

#[tokio::test]
async fn an_upgrade_stops_the_codes_of_a_link_that_format_1_had_blocked() {
    let mut shop = Shop::without_redis().await;
    let printed = Printed::by(&shop).await;
    for (cause, blocker) in [
        (doc! { "reports": 3_i64 }, "reports"),
        (doc! { "reports": 2_i64, "risk": "high" }, "scan"),
        (doc! { "risk": "low", "isListed": true }, "scan"),
    ] {
        shop.collection("links").update_many(doc! {}, doc! { "$unset": { "inheritedBlock": "" } }).await.unwrap();
        shop.collection("links").update_one(doc! { "key": "k" }, doc! { "$set": cause }).await.unwrap();
        shop.collection("meta").update_one(doc! {}, doc! { "$pull": { "migrations": 3 } }).await.unwrap();
        shop.app = shop.app.restart_with("REDIS_URL", "").await;
        assert_eq!(printed.scans(&shop).await, vec![json!([403, blocker]); 2]);
    }
}
