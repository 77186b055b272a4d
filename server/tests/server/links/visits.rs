//! From a visit to the batch that a receiver gets.

use std::time::Duration;

use carteiro_model::{Role, Timestamp, VisitId};
use carteiro_testkit::Receiver;
use carteiro_testkit::batches::{WAIT, batches, sizes};
use futures_util::{StreamExt, stream};
use redis::streams::StreamRangeReply;
use serde_json::{Value, json};

use super::{BROWSER, DEFAULT_HOST, HOST, Shop, id, link_at};
use crate::{
    harness::{WORKSPACE, column, text},
    metrics,
};

impl Shop {
    /// A receiver of clicks and scans.
    pub(super) async fn audience(&self) -> Receiver {
        let receiver = Receiver::start().await;
        self.api.endpoint(json!({ "url": receiver.url(), "events": ["link.clicked", "qr.scanned"] })).await;
        receiver
    }

    pub(super) async fn click(&self, place: &str, times: usize) {
        let api = self.anonymous.with("User-Agent", BROWSER);
        let mut replies = stream::iter(0..times).map(|_| api.get(place)).buffer_unordered(8);
        while let Some(reply) = replies.next().await {
            assert_eq!(reply.status, 302);
        }
    }

    /// Takes every visit so far all the way to its receiver.
    pub(super) async fn settle(&self) {
        self.work().await;
        self.deliver_after(WAIT).await;
    }

    pub(super) fn stream(&self) -> String {
        format!("{}:visits", self.namespace.name)
    }

    pub(super) async fn stream_ids(&self) -> Vec<String> {
        let all = redis::cmd("XRANGE").arg((self.stream(), "-", "+")).clone();
        let all: StreamRangeReply = all.query_async(&mut self.redis().await).await.unwrap();
        all.ids.into_iter().map(|entry| entry.id).collect()
    }

    /// Adds an entry that is a valid click, except as `fields` say otherwise.
    async fn append(&self, link: &str, fields: &[(&str, &[u8])]) {
        let visit = self.clock.new_id::<VisitId>().to_string();
        let valid = [
            ("visitId", visit.as_str()),
            ("workspaceId", WORKSPACE),
            ("linkId", id(link)),
            ("domain", "d"),
            ("key", "k"),
        ];
        let add = redis::cmd("XADD").arg((self.stream(), "*")).arg(&valid).arg(fields).clone();
        add.exec_async(&mut self.redis().await).await.unwrap();
    }

    pub(super) async fn stats(&self, link: &str) -> Value {
        let stats = self.api.read(&format!("{link}/stats")).await;
        json!([stats["clicks"], stats["scans"]])
    }
}

#[tokio::test]
async fn a_hundred_and_thirty_visits_are_a_batch_of_a_hundred_at_once_and_one_of_thirty_after_ten_seconds() {
    let shop = Shop::start().await;
    let (receiver, link) = (shop.audience().await, shop.api.link(json!({ "key": "k" })).await);
    shop.click("/r/k", 130).await;
    let stream_ids = shop.stream_ids().await;
    shop.work().await;
    shop.deliver_due().await;
    assert_eq!(sizes(&receiver), [100]);
    shop.deliver_after(WAIT - Duration::from_millis(1)).await;
    assert_eq!(sizes(&receiver), [100]);
    shop.deliver_after(Duration::from_millis(1)).await;
    assert_eq!(sizes(&receiver), [100, 30]);
    assert_eq!(column(&batches(&receiver).concat(), "id"), stream_ids);
    assert_eq!((shop.stats(&link).await, shop.stream_ids().await.len()), (json!([130, 0]), 0));
}

#[tokio::test]
async fn clicks_and_scans_have_their_own_batches_with_exactly_the_contracts_fields() {
    let shop = Shop::start().await;
    shop.active_domain().await;
    let (receiver, link) = (shop.audience().await, shop.api.link(json!({ "key": "old", "domain": HOST })).await);
    shop.api.patch(&link, json!({ "key": "new" })).await.expect(200);
    let code = shop.api.post("/v1/qr-codes", json!({ "linkId": id(&link) })).await.expect(201);
    let key = text(&code["shortUrl"]).rsplit('/').next().unwrap().to_owned();
    let (at, _) = (shop.clock.now(), shop.events().await);
    for place in [format!("{HOST}/old"), format!("/r/{key}")] {
        assert_eq!(shop.visit(&place).await.status, 302);
    }
    let ids = shop.stream_ids().await;
    shop.settle().await;

    let click = json!({ "id": ids[0], "linkId": id(&link), "timestamp": at, "domain": HOST, "key": "new" });
    let scan = json!({ "id": ids[1], "linkId": code["backingLinkId"], "timestamp": at, "domain": DEFAULT_HOST, "key": key, "qrId": code["id"] });
    let mut events: Vec<_> =
        receiver.received().iter().map(|request| json!([request.json()["type"], request.json()["data"]])).collect();
    events.sort_by_key(Value::to_string);
    assert_eq!(
        events,
        [
            json!(["link.clicked", { "count": 1, "events": [click] }]),
            json!(["qr.scanned", { "count": 1, "events": [scan] }])
        ]
    );
    assert_eq!(
        [shop.stats(&link).await, shop.stats(&link_at(&code["backingLinkId"])).await],
        [json!([1, 1]), json!([0, 1])]
    );
    assert_eq!(shop.events().await, [Value::Null; 0], "only an explicit subscription gets them");
}

#[tokio::test]
async fn with_no_subscriber_a_visit_is_counted_and_leaves_no_receipt() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({ "key": "k" })).await;
    shop.click("/r/k", 2).await;
    shop.work().await;
    assert_eq!((shop.stats(&link).await, shop.count("receipts").await), (json!([2, 0]), 0));
}

#[tokio::test]
async fn bots_and_head_requests_are_redirected_and_not_counted() {
    let shop = Shop::start().await;
    shop.api.link(json!({ "key": "k" })).await;
    for (method, agent) in
        [("GET", "Mozilla/5.0 (compatible; Googlebot/2.1)"), ("GET", "facebookexternalhit/1.1"), ("HEAD", BROWSER)]
    {
        let reply = shop.anonymous.with("User-Agent", agent).send(method, "/r/k", "").await;
        assert_eq!((reply.status, reply.header("cache-control")), (302, "no-store"));
    }
    assert_eq!(shop.anonymous.send("DELETE", "/r/k", "").await.status, 405);
    assert_eq!(shop.stream_ids().await.len(), 0);
    assert_eq!(metrics::read(&shop.operator, [r#"visits_total{outcome="bot"}"#]).await, [2.0]);
}

#[tokio::test]
async fn nothing_about_a_visitor_reaches_the_stream_the_database_a_delivery_or_the_log() {
    let shop = Shop::with(|deployment| deployment.set("CARTEIRO_LOG", "carteiro=trace")).await;
    let (receiver, _) = (shop.audience().await, shop.api.link(json!({ "key": "k", "password": "p" })).await);
    let (server, api) = shop.serve("api").await;
    let visitor = api
        .with("User-Agent", &format!("{BROWSER} Telltale/1"))
        .with("Referer", "https://telltale.example/")
        .with("X-Forwarded-For", "203.0.113.77");
    shop.api.link(json!({ "key": "open" })).await;
    for (method, path) in [("GET", "/r/open?telltale=1"), ("POST", "/r/k?telltale=1")] {
        let reply = visitor.send(method, path, "password=p").await;
        assert_eq!((reply.status, reply.header("location")), (302, "https://example.com/page"));
    }
    let entries =
        redis::cmd("XRANGE").arg((shop.stream(), "-", "+")).query_async::<redis::Value>(&mut shop.redis().await).await;
    let (worker, _) = shop.serve("worker").await;
    let delivered = receiver.wait_for(1).await;

    let seen = format!("{entries:?} {delivered:?} {} {}", server.stderr(), worker.stderr()).to_lowercase();
    assert!(seen.contains("visitid") && seen.contains("link.clicked") && seen.contains("listening"), "{seen}");
    for telltale in ["telltale", "Telltale", "Firefox", "203.0.113.77"] {
        assert!(!seen.contains(&telltale.to_lowercase()), "{seen}");
        assert_eq!(shop.collections_holding(telltale).await, [""; 0]);
    }
    worker.stop().await;
}

#[tokio::test]
async fn an_imported_personal_link_yields_a_click_and_a_legacy_qr_code_a_scan() {
    let shop = Shop::start().await;
    let receiver = shop.audience().await;
    shop.set_role(WORKSPACE, "ana@example.com", Role::Member).await;
    let links = json!([{ "url": "https://example.com/", "key": "mine", "owner": "ana@example.com" }, { "url": "https://example.com/", "key": "printed" }]);
    shop.import(json!({ "links": links, "qrCodes": [{ "backingKey": "printed", "scans": [Timestamp::EPOCH] }] })).await;
    shop.click("/r/mine", 1).await;
    shop.click("/r/printed", 1).await;
    shop.settle().await;
    let code = shop.api.list("/v1/qr-codes").await.remove(0);
    let mut entries = batches(&receiver).concat();
    entries.sort_by_key(|entry| text(&entry["key"]));
    assert_eq!(column(&entries, "qrId"), [Value::Null, code["id"].clone()]);
    assert_eq!(shop.stats(&link_at(&code["backingLinkId"])).await, json!([0, 2]));
}

#[tokio::test]
async fn a_scan_counts_only_for_the_workspaces_own_qr_code_and_that_codes_own_link() {
    let shop = Shop::start().await;
    let (receiver, stranger) = (shop.audience().await, shop.other_workspace("other", "shortn").await);
    let make = async |api: &crate::harness::Api| {
        api.post("/v1/qr-codes", json!({ "url": "https://example.com/" })).await.expect(201)
    };
    let (ours, second, deleted, foreign) =
        (make(&shop.api).await, make(&shop.api).await, make(&shop.api).await, make(&stranger).await);
    shop.api.delete(&format!("/v1/qr-codes/{}", text(&deleted["id"]))).await.expect(204);
    for (code, backed) in [(&ours, &second), (&foreign, &foreign), (&deleted, &deleted), (&ours, &ours)] {
        shop.append(&text(&backed["backingLinkId"]), &[("qrId", text(&code["id"]).as_bytes())]).await;
    }
    shop.settle().await;
    assert_eq!(column(&batches(&receiver).concat(), "linkId"), [ours["backingLinkId"].clone()]);
    assert_eq!((shop.count("scans").await, shop.stream_ids().await.len()), (1, 0));
    assert_eq!(metrics::read(&shop.operator, [r#"visits_total{outcome="rejected"}"#]).await, [3.0]);
}

#[tokio::test]
async fn a_malformed_entry_is_counted_and_acknowledged_and_overlong_names_are_cut() {
    let shop = Shop::start().await;
    let (receiver, link) = (shop.audience().await, shop.api.link(json!({})).await);
    redis::cmd("XADD").arg((shop.stream(), "*", b"\xff", "field")).exec_async(&mut shop.redis().await).await.unwrap();
    for field in [("linkId", b"x".as_slice()), ("key", b"\xff"), ("qrId", b""), ("workspaceId", b"a b")] {
        shop.append(&link, &[field]).await;
    }
    shop.append(&link, &[("workspaceId", b"unknown")]).await;
    shop.append(&link, &[("domain", "é".repeat(200).as_bytes()), ("key", format!("a{}", "😀".repeat(40)).as_bytes())])
        .await;
    shop.clock.advance(Duration::from_hours(1));
    let [lag, age] = metrics::read(&shop.operator, ["visit_stream_lag", "visit_stream_age_seconds"]).await;
    assert!(lag == 7.0 && (3_400.0..=3_600.0).contains(&age), "{lag} {age}");
    shop.settle().await;

    let entries = batches(&receiver).concat();
    assert_eq!(
        json!([column(&entries, "domain"), column(&entries, "key")]),
        json!([["é".repeat(126)], [format!("a{}", "😀".repeat(15))]])
    );
    assert_eq!(
        metrics::read(&shop.operator, [r#"visits_total{outcome="malformed"}"#, "visit_stream_lag"]).await,
        [5.0, 0.0]
    );
}
