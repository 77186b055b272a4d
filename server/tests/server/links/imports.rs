use std::collections::HashSet;

use bson::doc;
use carteiro_model::Role;
use carteiro_testkit::eventually;
use serde_json::{Value, json};

use super::{HOST, NOTHING, Shop, id, link_at};
use crate::harness::{WORKSPACE, column, merged, text};

fn row(fields: Value) -> Value {
    merged(json!({ "url": "https://example.com/" }), fields)
}

fn errors(import: &Value) -> Vec<Value> {
    let errors = import["errors"].as_array().unwrap().iter();
    errors.map(|error| json!([error["list"], error["row"], error["code"], error["field"]])).collect()
}

impl Shop {
    async fn link_with_key(&self, key: &str) -> Value {
        self.api.list("/v1/links").await.into_iter().find(|link| link["key"] == key).unwrap()
    }
}

#[tokio::test]
async fn a_bad_row_is_reported_by_number_and_the_rest_are_created_and_announced() {
    let shop = Shop::start().await;
    let stranger = shop.other_workspace("other", "shortn").await;
    let (foreign_tag, _) = (stranger.tag("theirs").await, stranger.link(json!({ "key": "taken" })).await);
    let rows = json!([
        row(json!({ "key": "a", "title": "First" })),
        row(json!({ "url": "ftp://example.com/" })),
        row(json!({ "key": "taken", "tags": ["unused"], "variants": [{ "campaign": "Unused" }] })),
        row(json!({ "key": "a" })),
        7,
        row(json!({ "password": "telltale" })),
        row(json!({ "tags": [id(&foreign_tag)] })),
        row(json!({ "owner": "nobody@example.com" })),
        row(json!({ "domain": HOST })),
        row(json!({ "title": 1 })),
        row(json!({})),
    ]);
    let keyed = shop.api.with("Idempotency-Key", "once");
    let started = keyed.post("/v1/imports", json!({ "links": rows })).await.expect(202);
    assert_eq!(keyed.post("/v1/imports", json!({ "links": rows })).await.expect(202), started);
    assert_eq!((&started["status"], shop.collections_holding("telltale").await.len()), (&json!("running"), 0));
    shop.emitted(NOTHING).await;
    shop.work().await;
    shop.work().await;

    let import = shop.api.read(&format!("/v1/imports/{}", text(&started["id"]))).await;
    assert_eq!(
        json!([import["status"], import["total"], import["imported"], import["failed"]]),
        json!(["completed", 11, 2, 9])
    );
    let expected = [
        (2, "invalid_field", json!("url")),
        (3, "conflict", json!("key")),
        (4, "conflict", json!("key")),
        (5, "invalid_field", Value::Null),
        (6, "unknown_field", json!("password")),
        (7, "not_found", json!("tags")),
        (8, "not_found", json!("owner")),
        (9, "not_found", json!("domain")),
        (10, "invalid_field", json!("title")),
    ];
    assert_eq!(errors(&import), expected.map(|(number, code, field)| json!(["links", number, code, field])));
    assert_eq!(import["errors"][1]["message"], "`key` is already taken.");
    let created = shop.api.list("/v1/links").await.into_iter().map(|link| ("link.created", text(&link["id"])));
    let events = shop.emitted(created.chain([("import.completed", text(&started["id"]))])).await;
    assert_eq!(events[2]["data"], json!({ "id": started["id"], "imported": 2, "failed": 9 }));
    assert_eq!((shop.count("tags").await, shop.count("campaigns").await, shop.count("import_pages").await), (1, 0, 0));
}

#[tokio::test]
async fn legacy_names_titles_and_owners_become_ids_of_the_workspace_that_later_changes_follow() {
    let shop = Shop::start().await;
    let stranger = shop.other_workspace("other", "shortn").await;
    let _ = (stranger.tag("New").await, stranger.make("/v1/campaigns", json!({ "title": "Spring" })).await);
    let (known, owner) = (shop.api.tag("Sale").await, shop.set_role(WORKSPACE, "ana@example.com", Role::Member).await);
    shop.active_domain().await;
    let legacy = json!({ "tags": [" SALE ", "New", "new", id(&known)], "variants": [{ "campaign": "Spring" }], "owner": " Ana@Example.com" });
    let rows =
        [merged(legacy.clone(), json!({ "key": "a" })), merged(legacy, json!({ "key": "b", "domain": HOST }))].map(row);
    assert_eq!(errors(&shop.import(json!({ "links": rows })).await), [Value::Null; 0]);

    let (tags, campaigns) = (shop.api.list("/v1/tags").await, shop.api.list("/v1/campaigns").await);
    assert_eq!((column(&tags, "name"), campaigns.len()), (vec![json!("New"), json!("Sale")], 1));
    let links = [shop.link_with_key("a").await, shop.link_with_key("b").await];
    for link in &links {
        let resolved = json!([link["tags"], link["variants"][0]["campaignId"], link["ownerId"]]);
        assert_eq!(resolved, json!([[id(&known), tags[0]["id"]], campaigns[0]["id"], owner.id]));
    }
    assert_eq!(links[1]["domain"], HOST);
    shop.events().await;
    let updated = || links.iter().map(|link| ("link.updated", text(&link["id"])));
    shop.api.patch(&format!("/v1/tags/{}", text(&tags[0]["id"])), json!({ "name": "Newer" })).await.expect(200);
    shop.emitted(updated()).await;
    shop.api
        .patch(&format!("/v1/campaigns/{}", text(&campaigns[0]["id"])), json!({ "title": "Summer" }))
        .await
        .expect(200);
    shop.emitted(updated()).await;
}

#[tokio::test]
async fn a_legacy_qr_code_finds_its_links_by_key_and_keeps_them_after_a_rename() {
    let shop = Shop::start().await;
    shop.set_plan(json!({ "qrQuota": 2 })).await;
    shop.other_workspace("other", "shortn").await.link(json!({ "key": "foreign" })).await;
    let codes = json!([
        { "backingKey": "printed", "attachedKey": "menu", "scans": ["2025-01-01T00:00:00Z"] },
        { "backingKey": "foreign" },
        { "backingKey": "printed" },
        { "backingKey": "menu" },
        { "attachedKey": "spare", "scans": ["yesterday"] },
        {},
        { "attachedKey": "spare" },
        { "attachedKey": "spare" },
    ]);
    let import = shop
        .import(
            json!({ "links": (["printed", "menu", "spare"].map(|key| row(json!({ "key": key })))), "qrCodes": codes }),
        )
        .await;
    let expected = [
        (2, "not_found", json!("backingKey")),
        (3, "conflict", Value::Null),
        (4, "invalid_field", json!("backingKey")),
        (5, "invalid_field", json!("scans")),
        (6, "invalid_field", json!("backingKey")),
        (8, "limit_reached", Value::Null),
    ];
    assert_eq!(errors(&import), expected.map(|(number, code, field)| json!(["qrCodes", number, code, field])));
    assert_eq!(column(&shop.api.list("/v1/links").await, "key"), ["spare", "menu"]);

    let code = shop.api.list("/v1/qr-codes").await.remove(1);
    assert!(text(&code["shortUrl"]).ends_with("/r/printed"));
    let (backing, attached) = (link_at(&code["backingLinkId"]), link_at(&code["linkId"]));
    let updated = shop.events().await.into_iter().filter(|event| event["type"] == "link.updated");
    assert_eq!(updated.map(|event| event["data"]["key"].clone()).collect::<Vec<_>>(), ["printed", "menu", "spare"]);
    shop.api.patch(&attached, json!({ "key": "renamed" })).await.expect(200);
    shop.events().await;
    shop.api.delete(&format!("/v1/qr-codes/{}", text(&code["id"]))).await.expect(204);
    shop.emitted([("link.deleted", &backing), ("link.updated", &attached)]).await;
}

#[tokio::test]
async fn a_qr_code_whose_own_link_was_refused_does_not_hide_the_link_that_has_its_key() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({ "key": "poster", "password": "p" })).await;
    let import = shop
        .import(json!({ "links": [row(json!({ "key": "poster" }))], "qrCodes": [{ "backingKey": "poster" }] }))
        .await;
    assert_eq!(
        errors(&import),
        [json!(["links", 1, "conflict", "key"]), json!(["qrCodes", 1, "invalid_field", "backingKey"])]
    );
    assert_eq!(shop.api.read(&link).await["backs"], Value::Null);

    shop.import(json!({ "links": [row(json!({ "key": "open" }))], "qrCodes": [{ "backingKey": "poster", "attachedKey": "open" }] })).await;
    let adopted = shop.api.read(&link).await;
    assert!(
        adopted["backs"].is_string() && adopted["hasPassword"] == true,
        "a later import may, and keeps its password"
    );
}

#[tokio::test]
async fn an_import_that_was_interrupted_goes_on_in_two_workers_and_creates_each_link_once() {
    let shop = Shop::start().await;
    let rows: Vec<_> = (0..1_100).map(|number| row(json!({ "title": number.to_string() }))).collect();
    let import = format!(
        "/v1/imports/{}",
        text(&shop.api.post("/v1/imports", json!({ "links": rows })).await.expect(202)["id"])
    );
    shop.allow_only("links", doc! { "title": { "$ne": "700" } }).await;
    shop.try_work().await.unwrap_err();
    let progress = shop.api.read(&import).await;
    assert_eq!(
        (json!([progress["status"], progress["imported"]]), shop.count("outbox").await),
        (json!(["running", 500]), 500)
    );

    shop.allow_only("links", doc! {}).await;
    let ((first, _), (second, _)) = tokio::join!(shop.serve("worker"), shop.serve("worker"));
    eventually("the import to end", async || shop.api.read(&import).await["status"] == "completed").await;
    eventually("its events", async || shop.count("deliveries").await >= 1_101).await;
    tokio::join!(first.stop(), second.stop());
    let events: HashSet<_> = shop.receiver.received().iter().map(|request| request.json()["data"].clone()).collect();
    assert_eq!((events.len(), shop.count("links").await, shop.count("events").await), (1_101, 1_100, 1_101));
    assert!(events.contains(&json!({ "id": id(&import), "imported": 1_100, "failed": 0 })));
}

#[tokio::test]
async fn an_empty_or_oversized_import_is_refused() {
    let shop = Shop::start().await;
    shop.api.post("/v1/imports", json!({ "links": [] })).await.invalid("links");
    shop.api.post("/v1/imports", json!({ "links": {} })).await.invalid("links");
    for (body, limit) in [
        (json!({ "links": vec![1; 10_001] }), "10000 rows"),
        (json!({ "links": vec![1; 5_000], "qrCodes": vec![1; 5_001] }), "10000 rows"),
        (json!({ "links": ["x".repeat(8 << 20)] }), "8 MiB"),
    ] {
        assert!(shop.api.post("/v1/imports", body).await.refused_on(413, "too_large", "links").contains(limit));
    }
    assert_eq!(shop.count("imports").await, 0);
}
