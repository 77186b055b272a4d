//! A change and its events commit together, and go only to those who were listening.

use bson::{Document, doc};
use futures_util::TryStreamExt;
use serde_json::json;

use super::{HOST, NOTHING, Shop, id};
use crate::harness::column;

impl Shop {
    async fn stored(&self) -> Vec<Document> {
        let mut rows = Vec::new();
        for name in [
            "links",
            "tags",
            "campaigns",
            "qr_codes",
            "scans",
            "archived_scans",
            "domains",
            "bio_pages",
            "reports",
            "invalidations",
            "outbox",
        ] {
            rows.extend(self.collection(name).find(doc! {}).await.unwrap().try_collect::<Vec<_>>().await.unwrap());
        }
        rows
    }
}

/// The record of an idempotency key is the last thing that its transaction writes.
#[tokio::test]
async fn a_transaction_that_fails_after_writing_its_event_leaves_neither_the_change_nor_the_event() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    let (_, before) = (shop.events().await, shop.stored().await);
    shop.break_collection("idempotency").await;
    shop.start_profiling().await;
    let keyed = shop.api.with("Idempotency-Key", "k");
    keyed.try_link(json!({})).await.refused(503, "unavailable");
    keyed.post("/v1/qr-codes", json!({ "linkId": id(&link) })).await.refused(503, "unavailable");
    shop.stop_profiling().await;

    let written = doc! { "command.insert": "outbox", "ninserted": { "$gt": 0 } };
    assert_eq!(shop.collection("system.profile").count_documents(written).await.unwrap(), 2);
    assert_eq!(shop.stored().await, before);
    shop.emitted(NOTHING).await;
}

#[tokio::test]
async fn no_mutation_happens_when_its_event_cannot_be_stored() {
    let shop = Shop::start().await;
    let (api, domain, tag) = (&shop.api, shop.active_domain().await, shop.api.tag("sale").await);
    let (link, moved) =
        (api.link(json!({ "key": "k", "tags": [id(&tag)] })).await, api.link(json!({ "domain": HOST })).await);
    let campaign =
        api.set_variants(&link, json!([{ "campaign": "Spring" }])).await.expect(200)["variants"][0]["campaignId"]
            .clone();
    let campaign = format!("/v1/campaigns/{}", campaign.as_str().unwrap());
    shop.import(json!({ "qrCodes": [{ "attachedKey": "k", "scans": ["2026-01-01T00:00:00Z"] }] })).await;
    let code = format!("/v1/qr-codes/{}", api.list("/v1/qr-codes").await[0]["id"].as_str().unwrap());
    let page = api.make("/v1/bio-pages", json!({ "handle": "shop", "title": "Shop" })).await;
    let published = shop.publish_page(json!({ "handle": "public", "title": "Public" })).await;
    for from in ["192.0.2.1", "192.0.2.2"] {
        shop.report("k", from).await.expect(202);
    }
    let (_, before) = (shop.events().await, shop.stored().await);

    shop.break_collection("outbox").await;
    let replies = [
        api.try_link(json!({})).await,
        api.patch(&link, json!({ "key": "other" })).await,
        api.delete(&link).await,
        api.patch(&tag, json!({ "name": "other" })).await,
        api.delete(&tag).await,
        api.set_variants(&link, json!([{ "campaign": "Summer" }])).await,
        api.patch(&campaign, json!({ "title": "Summer" })).await,
        api.delete(&campaign).await,
        api.post("/v1/qr-codes", json!({ "linkId": id(&link) })).await,
        api.patch(&code, json!({ "url": "https://example.org/" })).await,
        api.delete(&code).await,
        api.assign(&link, &domain).await,
        api.delete(&format!("{moved}/domain")).await,
        api.post(&format!("{domain}/recover"), json!({})).await,
        api.delete(&domain).await,
        api.post(&format!("{page}/publish"), json!({})).await,
        api.patch(&published, json!({ "handle": "moved" })).await,
        shop.report("k", "192.0.2.3").await,
        shop.scan_result(&link, "https://example.com/page", "high").await,
    ];
    replies.iter().for_each(|reply| drop(reply.refused(503, "unavailable")));
    assert_eq!(shop.stored().await, before);
}

#[tokio::test]
async fn a_domain_is_not_active_nor_an_import_complete_until_its_event_is_stored() {
    let shop = Shop::start().await;
    let domain = shop.api.make("/v1/domains", json!({ "hostname": HOST })).await;
    shop.publish_records(&domain).await;
    shop.api.post("/v1/imports", json!({ "links": [{}] })).await.expect(202);
    shop.break_collection("outbox").await;
    shop.api.post(&format!("{domain}/verify"), json!({})).await.refused(503, "unavailable");
    shop.try_work().await.unwrap_err();
    let statuses = [shop.api.read(&domain).await, shop.api.list("/v1/imports").await.remove(0)];
    assert_eq!(column(&statuses, "status"), ["pending", "running"]);
}

#[tokio::test]
async fn with_no_enabled_subscriber_no_event_is_stored() {
    let shop = Shop::start().await;
    let endpoint = format!("/v1/webhooks/{}", shop.api.list("/v1/webhooks").await[0]["id"].as_str().unwrap());
    for change in [json!({ "events": ["link.deleted"] }), json!({ "events": ["link.created"], "enabled": false })] {
        shop.api.patch(&endpoint, change).await.expect(200);
        shop.api.link(json!({})).await;
    }
    assert_eq!((shop.count("links").await, shop.count("outbox").await), (2, 0));
}

#[tokio::test]
async fn an_endpoint_created_after_the_event_does_not_get_it() {
    let shop = Shop::start().await;
    let earlier = shop.api.link(json!({})).await;
    let (late, _) = shop.endpoint_answering([204]).await;
    let later = shop.api.link(json!({})).await;
    shop.emitted([("link.created", &earlier), ("link.created", &later)]).await;
    let heard: Vec<_> = late.received().iter().map(|request| request.json()["data"].clone()).collect();
    assert_eq!(column(&heard, "id"), [id(&later)]);
}

#[tokio::test]
async fn the_gate_and_the_subscription_are_checked_again_at_fan_out() {
    let shop = Shop::start().await;
    let (dropped, endpoint) = shop.endpoint_answering([204]).await;
    let link = shop.api.link(json!({})).await;
    shop.api.patch(&endpoint, json!({ "events": ["link.deleted"] })).await.expect(200);
    shop.set_plan(json!({ "webhooksEnabled": false })).await;
    shop.api.delete(&link).await.expect(204);
    shop.emitted(NOTHING).await;
    shop.set_plan(json!({})).await;
    shop.emitted([("link.created", &link), ("link.deleted", &link)]).await;
    assert_eq!(
        dropped.received().iter().map(|request| request.json()["type"].clone()).collect::<Vec<_>>(),
        ["link.deleted"]
    );
}
