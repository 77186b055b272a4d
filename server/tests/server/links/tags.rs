use bson::doc;
use carteiro_model::{LinkId, TagId, limits};
use serde_json::json;

use super::{NOTHING, Shop, id};
use crate::harness::column;

#[tokio::test]
async fn renaming_or_deleting_a_tag_updates_its_links_in_the_trash_and_behind_qr_codes_too() {
    let shop = Shop::without_redis().await;
    let (tag, other) = (shop.api.tag("sale").await, shop.api.tag("other").await);
    let both = json!({ "tags": [id(&tag), id(&other)] });
    let (link, trashed) = (shop.api.link(both.clone()).await, shop.api.link(both).await);
    shop.api.delete(&trashed).await.expect(204);
    shop.api.link(json!({ "tags": [id(&other)] })).await;
    let code = shop.api.make("/v1/qr-codes", json!({ "url": "https://example.com/", "tags": [id(&tag)] })).await;
    let backing = super::link_at(&shop.api.read(&code).await["backingLinkId"]);
    let updated = [&link, &trashed, &backing].map(|link| ("link.updated", link));
    let _ = (shop.events().await, shop.invalidated().await);

    assert_eq!(shop.api.patch(&tag, json!({ "name": " Sale " })).await.expect(200)["name"], "Sale");
    shop.emitted(updated).await;
    assert_eq!(column(&shop.api.list(&format!("/v1/links?tagId={}", id(&tag))).await, "id"), [id(&link)]);
    shop.api.delete(&tag).await.expect(204);
    shop.emitted(updated).await;
    assert_eq!(shop.api.read(&trashed).await["tags"], json!([id(&other)]));
    assert_eq!(shop.invalidated().await, [""; 0], "no visitor sees a tag");
}

#[tokio::test]
async fn repeating_a_tags_name_is_a_no_op_and_anothers_is_refused() {
    let shop = Shop::start().await;
    let (tag, _) = (shop.api.tag("sale").await, shop.api.tag("Ação").await);
    shop.api.link(json!({ "tags": [id(&tag)] })).await;
    shop.events().await;
    shop.api.patch(&tag, json!({ "name": "sale " })).await.expect(200);
    shop.api.patch(&tag, json!({ "name": "AÇÃO" })).await.refused_on(409, "conflict", "name");
    shop.api.post("/v1/tags", json!({ "name": " SALE" })).await.refused_on(409, "conflict", "name");
    shop.api.patch(&tag, json!({ "name": " " })).await.invalid("name");
    shop.emitted(NOTHING).await;
    shop.other_workspace("other", "shortn").await.tag("sale").await;
}

#[tokio::test]
async fn a_foreign_link_that_refers_to_the_tag_is_left_alone() {
    let shop = Shop::start().await;
    let (tag, stranger) = (shop.api.tag("sale").await, shop.other_workspace("other", "shortn").await);
    stranger.endpoint(json!({ "url": shop.receiver.url(), "events": ["link.updated"] })).await;
    let (foreign, links) = (stranger.link(json!({})).await, shop.collection("links"));
    links.update_one(doc! {}, doc! { "$set": { "tagIds": [id(&tag).parse::<TagId>().unwrap()] } }).await.unwrap();
    let contaminated = links.find_one(doc! {}).await.unwrap();
    assert_eq!(stranger.read(&foreign).await["tags"], json!([]));

    shop.api.patch(&tag, json!({ "name": "renamed" })).await.expect(200);
    shop.api.delete(&tag).await.expect(204);
    shop.emitted(NOTHING).await;
    assert_eq!(links.find_one(doc! {}).await.unwrap(), contaminated);
}

impl Shop {
    /// Adds copies of the one link that there is, each under a key of its own.
    pub(super) async fn copy_link(&self, copies: usize) {
        let original = self.collection("links").find_one(doc! {}).await.unwrap().unwrap();
        let copy = |_| {
            let (mut copy, id) = (original.clone(), self.clock.new_id::<LinkId>());
            copy.extend(doc! { "_id": id, "key": id.to_string(), "keys": [id.to_string()] });
            copy
        };
        self.collection("links").insert_many((0..copies).map(copy)).await.unwrap();
    }
}

#[tokio::test]
async fn a_rename_takes_the_same_few_round_trips_for_any_number_of_links() {
    let shop = Shop::start().await;
    let tag = shop.api.tag("sale").await;
    shop.api.link(json!({ "tags": [id(&tag)] })).await;
    shop.copy_link(499).await;
    shop.start_profiling().await;
    shop.api.patch(&tag, json!({ "name": "renamed" })).await.expect(200);
    shop.stop_profiling().await;

    assert_eq!(shop.collection("outbox").count_documents(doc! { "type": "link.updated" }).await.unwrap(), 500);
    // The profiler lists each statement of a bulk write, as one that names no collection.
    let round_trips = shop
        .collection("system.profile")
        .count_documents(doc! { "op": { "$ne": "bulkWrite" }, "command.update": { "$ne": 0 } })
        .await
        .unwrap();
    assert!((5..25).contains(&round_trips), "{round_trips}");
}

#[tokio::test]
async fn a_rename_of_too_many_links_is_refused_whole() {
    let shop = Shop::start().await;
    let tag = shop.api.tag("sale").await;
    shop.api.link(json!({ "tags": [id(&tag)] })).await;
    shop.events().await;
    shop.copy_link(limits::LINKS_IN_A_CHANGE).await;
    let refused = shop.api.patch(&tag, json!({ "name": "renamed" })).await;
    assert!(refused.refused(409, "limit_reached").contains("20000 links"));
    assert_eq!((shop.api.read(&tag).await["name"].as_str(), shop.count("outbox").await), (Some("sale"), 0));
}

#[tokio::test]
async fn a_rename_of_links_that_are_too_large_together_is_refused_whole() {
    let shop = Shop::start().await;
    let tag = shop.api.tag("sale").await;
    shop.api.link(json!({ "tags": [id(&tag)] })).await;
    shop.collection("links").update_one(doc! {}, doc! { "$set": { "title": "x".repeat(1 << 20) } }).await.unwrap();
    shop.copy_link(64).await;
    assert!(shop.api.patch(&tag, json!({ "name": "renamed" })).await.refused(409, "limit_reached").contains("64 MiB"));
}

#[tokio::test]
async fn no_query_of_links_reads_those_that_it_does_not_need() {
    let shop = Shop::start().await;
    let (domain, tag) = (shop.active_domain().await, shop.api.tag("sale").await);
    shop.api.link(json!({})).await;
    shop.copy_link(200).await;
    shop.start_profiling().await;
    let link = shop.api.link(json!({ "key": "k", "tags": [id(&tag)] })).await;
    let campaign =
        shop.api.set_variants(&link, json!([{ "campaign": "Spring" }])).await.expect(200)["variants"][0]["campaignId"]
            .clone();
    let code = shop.api.make("/v1/qr-codes", json!({ "linkId": id(&link) })).await;
    shop.api.patch(&link, json!({ "url": "https://example.org/" })).await.expect(200);
    shop.report("k", "192.0.2.1").await.expect(202);
    assert_eq!(shop.visit("/r/k").await.status, 302);
    shop.api.assign(&link, &domain).await.expect(200);
    let campaign = campaign.as_str().unwrap();
    for query in [
        "limit=5",
        "trashed=true",
        &format!("tagId={}", id(&tag)),
        &format!("campaignId={campaign}"),
        &format!("domainId={}", id(&domain)),
    ] {
        shop.api.get(&format!("/v1/links?{query}")).await.expect(200);
    }
    shop.api.get(&format!("{link}/stats")).await.expect(200);
    shop.api.get(&format!("{code}/scans")).await.expect(200);
    shop.api.get("/v1/qr-codes?deleted=true").await.expect(200);
    for path in [code, tag, format!("/v1/campaigns/{campaign}"), domain] {
        shop.api.delete(&path).await.expect(204);
    }
    shop.import(json!({ "links": [{ "url": "https://example.com/", "tags": ["new"] }] })).await;
    crate::indexes::assert_all_used_an_index(&shop).await;
}
