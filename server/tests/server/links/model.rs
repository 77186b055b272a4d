//! A receiver that keeps the last `data` of each link ends up with what the database has.

use std::collections::{BTreeMap, BTreeSet};

use bson::{Document, doc};
use carteiro_model::{LinkId, Timestamp};
use futures_util::TryStreamExt;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{DEFAULT_HOST, HOST, Shop, id};
use crate::harness::{Reply, text};

const STEPS: usize = 250;
const KINDS: usize = 18;

impl Shop {
    /// Straight from MongoDB, with the hidden and the removed ones.
    async fn stored_links(&self) -> BTreeMap<String, Value> {
        let rows: Vec<Document> = self.collection("links").find(doc! {}).await.unwrap().try_collect().await.unwrap();
        let data = |row: Document| {
            let id = LinkId::from_bytes(row.get_binary_generic("_id").unwrap()[..].try_into().unwrap());
            let field = |name| row.get_str(name).ok();
            let deleted_at =
                row.get_datetime("deletedAt").ok().map(|time| Timestamp::from_millis(time.timestamp_millis()));
            let domain = field("hostname").unwrap_or(DEFAULT_HOST);
            let data = json!({ "id": id, "domain": domain, "key": field("key"), "url": field("url"), "title": field("title"), "deletedAt": deleted_at });
            (id.to_string(), data)
        };
        rows.into_iter().map(data).collect()
    }

    /// One mutation of the given kind. Few keys and names are in play, so that many collide and are refused.
    async fn mutate(&self, kind: usize, chance: &mut StdRng, links: &[&String], domain: &str) -> Reply {
        let api = &self.api;
        let mut pick = async |list: &str| match api.list(&format!("/v1/{list}")).await.choose(chance) {
            Some(row) => format!("/v1/{list}/{}", text(&row["id"])),
            None => format!("/v1/{list}/none"),
        };
        let (tag, campaign, code) = (pick("tags").await, pick("campaigns").await, pick("qr-codes").await);
        let link = format!("/v1/links/{}", links.choose(chance).map_or("none", |id| id));
        let (word, url) =
            (format!("w{}", chance.random_range(0..40)), format!("https://{}.example/", chance.random_range(0..4)));
        match kind {
            0 => api.try_link(json!({ "key": word, "domain": ([HOST, DEFAULT_HOST].choose(chance)) })).await,
            1 => api.patch(&link, json!({ "key": word })).await,
            2 => api.patch(&link, json!({ "url": url, "title": ([Some(&word), None].choose(chance)) })).await,
            3 => api.delete(&link).await,
            4 => api.post(&format!("{link}/restore"), json!({})).await,
            5 => api.patch(&link, json!({ "tags": [id(&tag)] })).await,
            6 => api.patch(&tag, json!({ "name": word })).await,
            7 => api.delete([&tag, &campaign].choose(chance).unwrap()).await,
            8 => api.put(&format!("{link}/utm"), json!({ "variants": [{ "campaign": word }], "expected": [] })).await,
            9 => api.patch(&campaign, json!({ "title": word })).await,
            10 => api.post("/v1/qr-codes", json!({ "linkId": id(&link) })).await,
            11 => api.patch(&code, json!({ "url": url, "title": word })).await,
            12 => api.delete(&code).await,
            13 => api.assign(&link, domain).await,
            14 => api.delete(&format!("{link}/domain")).await,
            15 => api.post(&format!("{domain}/recover"), json!({})).await,
            16 => self.scan_result(&link, &url, "high").await,
            _ => {
                let row = json!({ "url": url, "key": word, "tags": [word], "variants": [{ "campaign": word }] });
                let codes = if chance.random_bool(0.3) { json!([{ "backingKey": word }]) } else { json!([]) };
                api.post("/v1/imports", json!({ "links": [row], "qrCodes": codes })).await
            }
        }
    }
}

#[tokio::test]
async fn each_links_six_fields_can_be_rebuilt_from_the_delivered_events_alone() {
    let (shop, mut chance) = (Shop::start().await, StdRng::seed_from_u64(6));
    let domain = shop.active_domain().await;
    let (mut rebuilt, mut succeeded) = (BTreeMap::<String, Value>::new(), BTreeSet::new());
    for step in 0..STEPS {
        shop.clock.advance(std::time::Duration::from_millis(10));
        let kind = chance.random_range(0..KINDS);
        let reply = shop.mutate(kind, &mut chance, &rebuilt.keys().collect::<Vec<_>>(), &domain).await;
        assert!(reply.status < 500, "{reply:?}");
        succeeded.extend((reply.status < 300).then_some(kind));
        shop.work().await;
        for event in shop.events().await.into_iter().filter(|event| text(&event["type"]).starts_with("link.")) {
            assert!(reply.status < 300, "{reply:?} was refused, and emitted {event}");
            let before = rebuilt.insert(text(&event["data"]["id"]), event["data"].clone());
            let was_trashed = before.map(|before| !before["deletedAt"].is_null());
            let expected = match (was_trashed, event["data"]["deletedAt"].is_null()) {
                (None, _) => "link.created",
                (Some(false), false) => "link.deleted",
                _ => "link.updated",
            };
            assert_eq!(event["type"], expected);
        }
        assert_eq!(rebuilt, shop.stored_links().await, "step {step}: {reply:?}");
    }
    assert_eq!(succeeded.len(), KINDS, "{succeeded:?}");
}
