use std::{fs, time::Duration};

use bson::doc;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{DEFAULT_HOST, NOTHING, Shop, id};
use crate::harness::column;

const URL: &str = "https://example.com/page";

impl Shop {
    async fn standing(&self, link: &str) -> Value {
        let link = self.api.read(link).await;
        json!([link["risk"], link["blockedBy"]])
    }

    pub(super) async fn with_blocklist() -> Self {
        Self::with(|deployment| {
            let path = deployment.files.path().join("blocklist");
            fs::write(&path, "").unwrap();
            deployment.set("CARTEIRO_BLOCKLIST_FILE", path.display());
        })
        .await
    }

    pub(super) async fn scan_against(&self, list: &str) {
        fs::write(self.files.path().join("blocklist"), list).unwrap();
        self.work().await;
    }

    pub(super) async fn reported(&self, key: &str, from: &[&str]) {
        for reply in join_all(from.iter().map(|from| self.report(key, from))).await {
            reply.expect(202);
        }
    }
}

#[tokio::test]
async fn a_scan_result_emits_an_update_only_when_the_risk_or_the_block_changes() {
    let shop = Shop::without_redis().await;
    let link = shop.api.link(json!({ "key": "k" })).await;
    shop.events().await;
    for (risk, blocker) in [("low", None), ("medium", None), ("high", Some("scan")), ("low", None)] {
        for typed in [risk.to_owned(), risk.to_uppercase()] {
            assert_eq!(
                shop.scan_result(&link, " https://EXAMPLE.com/page", &typed).await.expect(200),
                json!({ "applied": true })
            );
        }
        shop.emitted([("link.updated", &link)]).await;
        assert_eq!(shop.standing(&link).await, json!([risk, blocker]));
    }
    assert_eq!(shop.invalidated().await, ["link:/k"; 2]);
    shop.scan_result(&link, URL, "extreme").await.invalid("risk");
    shop.scan_result(&link, "", "low").await.invalid("url");
}

#[tokio::test]
async fn a_scan_result_for_a_changed_destination_is_discarded() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    shop.api.patch(&link, json!({ "url": "https://example.org/" })).await.expect(200);
    shop.events().await;
    assert_eq!(shop.scan_result(&link, URL, "high").await.expect(200), json!({ "applied": false }));
    shop.emitted(NOTHING).await;

    for link in join_all((0..8).map(|_| shop.api.link(json!({})))).await {
        let (edited, scanned) = tokio::join!(
            shop.api.patch(&link, json!({ "url": "https://example.org/" })),
            shop.scan_result(&link, URL, "high")
        );
        assert_eq!(([edited.status, scanned.status], shop.standing(&link).await), ([200; 2], json!([null, null])));
    }
}

#[tokio::test]
async fn a_block_by_a_scan_outlasts_a_change_of_path() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    shop.scan_result(&link, URL, "high").await.expect(200);
    assert_eq!(shop.api.patch(&link, json!({ "url": format!("{URL}?again") })).await.expect(200)["blockedBy"], "scan");
}

#[tokio::test]
async fn a_scan_result_and_a_password_edit_at_once_both_survive() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    let hash = async || shop.collection("links").find_one(doc! {}).await.unwrap().unwrap().get("passwordHash").cloned();
    // The result comes a little later each time, to fall before, inside and after the edit.
    for (delay, risk) in [0, 10, 20, 40, 80, 160].into_iter().zip(["low", "high"].into_iter().cycle()) {
        let (before, edit) = (hash().await, shop.api.patch(&link, json!({ "password": delay.to_string() })));
        let scan = async {
            tokio::time::sleep(Duration::from_millis(delay)).await;
            shop.scan_result(&link, URL, risk).await
        };
        let (edited, scanned) = tokio::join!(edit, scan);
        assert_eq!([edited.status, scanned.status], [200; 2]);
        assert!(hash().await != before && shop.standing(&link).await[0] == risk);
    }
}

#[tokio::test]
async fn periodic_scans_block_listed_hosts_and_an_identical_rescan_emits_nothing() {
    let shop = Shop::with_blocklist().await;
    let leading_to = |url| shop.api.link(json!({ "url": url }));
    let (exact, below) = (leading_to("https://bad.example/a").await, leading_to("http://www.Bad.example.:8080/").await);
    let (alike, accented) = (leading_to("https://notbad.example/").await, leading_to("https://açaí.example/").await);
    shop.scan_result(&below, "http://www.bad.example.:8080/", "high").await.expect(200);
    shop.events().await;

    let list = "\u{feff}# As a Windows editor saves it\r\n BAD.example  # and why\r\n\r\nhttps://Açaí.example/path\r\n";
    shop.scan_against(list).await;
    shop.emitted([("link.updated", &exact), ("link.updated", &accented)]).await;
    assert_eq!(
        [shop.standing(&exact).await, shop.standing(&alike).await],
        [json!(["high", "scan"]), json!([null, null])]
    );
    shop.scan_against(list).await;
    shop.scan_result(&below, "http://www.bad.example.:8080/", "low").await.expect(200);
    shop.emitted(NOTHING).await;

    shop.scan_result(&accented, "https://açaí.example/", "high").await.expect(200);
    shop.scan_against("").await;
    shop.emitted([("link.updated", &exact), ("link.updated", &below)]).await;
    assert_eq!(shop.standing(&accented).await, json!(["high", "scan"]));
}

#[tokio::test]
async fn a_list_that_cannot_be_read_names_its_line_and_lifts_no_block() {
    let shop = Shop::with_blocklist().await;
    let link = shop.api.link(json!({})).await;
    shop.scan_against("*.example.com").await;
    fs::write(shop.files.path().join("blocklist"), "fine.example\nnot a host\n").unwrap();
    let error = shop.try_work().await.unwrap_err();
    assert!(error.to_string().ends_with("line 2 is not a host"), "{error}");
    assert_eq!(shop.standing(&link).await, json!(["high", "scan"]));
}

#[tokio::test]
async fn the_third_distinct_report_blocks_and_earlier_or_repeated_ones_emit_nothing() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({ "key": "old" })).await;
    shop.api.patch(&link, json!({ "key": "new" })).await.expect(200);
    shop.events().await;
    shop.reported("new", &["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "2001:db8::2"]).await;
    shop.reported("old", &["192.0.2.1"]).await;
    shop.emitted(NOTHING).await;
    assert_eq!(shop.standing(&link).await, json!([null, null]));

    shop.reported("old", &["192.0.2.3"]).await;
    shop.emitted([("link.updated", &link)]).await;
    shop.scan_result(&link, URL, "low").await.expect(200);
    shop.api.patch(&link, json!({ "url": "https://example.org/" })).await.expect(200);
    assert_eq!((shop.standing(&link).await, shop.events().await.len()), (json!([null, "reports"]), 2));
    assert_eq!(
        (shop.collections_holding("telltale").await, shop.collections_holding("192.0.2").await.len()),
        (vec!["reports".into()], 0)
    );

    let reports = format!("/v1/admin/links/{}/reports", id(&link));
    assert_eq!(column(&shop.operator.list(&reports).await, "reason"), ["A telltale reason"; 3]);
    assert_eq!(
        shop.operator.post(&format!("{reports}/dismiss"), json!({})).await.expect(200)["blockedBy"],
        Value::Null
    );
    shop.reported("new", &["192.0.2.1", "192.0.2.3", "2001:db8::1"]).await;
    shop.emitted([("link.updated", &link)]).await;
}

#[tokio::test]
async fn a_third_and_a_fourth_report_at_once_block_once() {
    let shop = Shop::start().await;
    for key in ["a", "b", "c", "d"] {
        let link = shop.api.link(json!({ "key": key })).await;
        shop.reported(key, &["192.0.2.1", "192.0.2.2"]).await;
        shop.reported(key, &["192.0.2.3", "192.0.2.4"]).await;
        shop.emitted([("link.created", &link), ("link.updated", &link)]).await;
        assert_eq!(shop.standing(&link).await, json!([null, "reports"]));
    }
    assert_eq!(shop.count("reports").await, 16);
}

#[tokio::test]
async fn a_forwarded_address_counts_only_from_a_trusted_proxy() {
    for (trusted, reporters) in [("", 1), ("127.0.0.0/8", 2), ("127.0.0.1, 198.51.100.0/24", 3)] {
        let shop = Shop::with(|deployment| deployment.set("CARTEIRO_TRUSTED_PROXIES", trusted)).await;
        shop.api.link(json!({ "key": "k" })).await;
        shop.reported("k", &["192.0.2.1, 198.51.100.7", "192.0.2.2:4711,198.51.100.7", "192.0.2.3, unknown"]).await;
        assert_eq!(shop.count("reports").await, reporters, "{trusted}");
    }
}

#[tokio::test]
async fn bad_reports_are_refused_and_one_address_gets_ten_a_minute() {
    let shop = Shop::start().await;
    shop.api.link(json!({ "key": "k" })).await;
    let send = |domain: &str, key: &str, reason: String| {
        shop.anonymous.post("/v1/reports", json!({ "domain": domain, "key": key, "reason": reason }))
    };
    send(DEFAULT_HOST, "", "spam".into()).await.invalid("key");
    send(DEFAULT_HOST, "k", " ".into()).await.invalid("reason");
    send(DEFAULT_HOST, "k", "x".repeat(2_001)).await.invalid("reason");
    send(DEFAULT_HOST, "other", "spam".into()).await.refused(404, "not_found");
    send("unknown.example.test", "k", "spam".into()).await.refused(404, "not_found");
    let valid = || send(" Short.Example.Test:443 ", " k ", "Two\nlines".into());
    for _ in 0..5 {
        valid().await.expect(202);
    }
    let refused = valid().await;
    refused.refused(429, "rate_limited");
    assert_eq!(refused.header("retry-after"), "60");
    shop.report("k", "192.0.2.1").await.expect(202);
    shop.clock.advance(Duration::from_secs(60));
    valid().await.expect(202);
}

#[tokio::test]
async fn a_link_is_still_blocked_after_its_types_have_left_the_catalog() {
    let mut shop = Shop::with(|deployment| drop(deployment.configure("[profiles.own]\nextends = 'shortn'"))).await;
    shop.collection("workspaces").update_one(bson::doc! {}, bson::doc! { "$set": { "profile": "own" } }).await.unwrap();
    let link = shop.api.link(json!({ "key": "k" })).await;
    shop.app = shop.app.reconfigured("[profiles.own]\nextends = 'shortn'\nevents.other = {}").await;
    shop.scan_result(&link, "https://example.com/page", "high").await.expect(200);
    assert_eq!(shop.visit("/r/k").await.status, 403);
}
