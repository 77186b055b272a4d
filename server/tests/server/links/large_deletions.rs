//! Deleting a tag, a campaign or a domain whose links do not fit in one transaction.

use bson::{Document, doc};
use carteiro_model::{LinkId, limits};
use serde_json::json;

use super::{HOST, NOTHING, Shop, id};
use crate::harness::{column, text};

/// Two pages, so that at least one whole page of links cannot leave their domain.
const CONFLICTS: usize = 1_000;

impl Shop {
    /// Makes the one link that there is, and returns the paths of its tag, its campaign and its domain.
    async fn link_with_everything(&self) -> [String; 3] {
        let (domain, tag) = (self.active_domain().await, self.api.tag("sale").await);
        let link = self.api.link(json!({ "tags": [id(&tag)], "domain": HOST })).await;
        let variants = self.api.set_variants(&link, json!([{ "campaign": "Spring" }])).await.expect(200);
        self.events().await;
        [tag, format!("/v1/campaigns/{}", text(&variants["variants"][0]["campaignId"])), domain]
    }

    async fn count_links(&self, filter: Document) -> usize {
        self.collection("links").count_documents(filter).await.unwrap() as usize
    }
}

#[tokio::test]
async fn it_is_gone_at_once_and_workers_update_each_of_its_links_once() {
    const LINKS: usize = limits::LINKS_IN_A_CHANGE + 1;
    let shop = Shop::start().await;
    let [tag, campaign, domain] = shop.link_with_everything().await;
    shop.copy_link(LINKS - 1).await;
    let keys = shop.collection("links").distinct("key", doc! {}).await.unwrap();
    let namesake = |key| doc! { "_id": shop.clock.new_id::<LinkId>(), "workspaceId": "other", "keys": [key] };
    let copies = keys.iter().filter(|key| key.as_str().unwrap().starts_with("lnk_"));
    shop.collection("links").insert_many(copies.take(CONFLICTS).map(namesake)).await.unwrap();

    for (path, field, stayed) in [(tag, "tagIds", 0), (campaign, "variants.0", 0), (domain, "domainId", CONFLICTS)] {
        shop.api.delete(&path).await.expect(204);
        shop.api.get(&path).await.refused(404, "not_found");
        assert_eq!(
            (shop.count_links(doc! { field: { "$exists": true } }).await, shop.count("outbox").await),
            (LINKS, 0)
        );
        tokio::join!(shop.work(), shop.work());
        assert_eq!(shop.count_links(doc! { field: { "$exists": true } }).await, stayed);
        let (outbox, updated) = (shop.collection("outbox"), doc! { "type": "link.updated" });
        let links = outbox.distinct("aggregate.id", updated).await.unwrap().len();
        let events = outbox.delete_many(doc! {}).await.unwrap().deleted_count as usize;
        assert_eq!(([events, links], shop.count("detachments").await), ([LINKS - stayed; 2], 0));
    }
}

#[tokio::test]
async fn a_page_that_fails_is_done_again_and_a_domain_that_is_claimed_again_keeps_its_links() {
    let shop = Shop::start().await;
    let [tag, _, domain] = shop.link_with_everything().await;
    shop.collection("links")
        .update_one(doc! {}, doc! { "$set": { "passwordHash": "x".repeat(1 << 20) } })
        .await
        .unwrap();
    shop.copy_link(64).await;
    shop.api.delete(&domain).await.expect(204);
    assert_eq!(shop.api.make("/v1/domains", json!({ "hostname": HOST })).await, domain);
    shop.work().await;
    shop.emitted(NOTHING).await;

    shop.api.delete(&tag).await.expect(204);
    shop.break_collection("outbox").await;
    shop.try_work().await.unwrap_err();
    assert_eq!(shop.count_links(doc! { "tagIds": { "$exists": true } }).await, 65);
    shop.allow_only("outbox", doc! {}).await;
    shop.work().await;
    let links = column(&shop.api.list(&format!("/v1/links?limit=100&domainId={}", id(&domain))).await, "id");
    assert_eq!(shop.emitted(links.iter().map(|link| ("link.updated", text(link)))).await.len(), 65);
}
