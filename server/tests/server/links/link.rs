use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{DEFAULT_HOST, NOTHING, Shop, id};
use crate::harness::{column, merged, sorted, text};

#[tokio::test]
async fn creating_a_link_emits_link_created_with_its_six_fields() {
    let shop = Shop::start().await;
    let typed =
        json!({ "url": " HTTPS://Example.com/Ação?q=1#top ", "key": " Launch_1 ", "title": " Lançamento <b> " });
    let created = shop.api.post("/v1/links", typed).await.expect(201);
    let data = json!({
        "id": created["id"], "domain": DEFAULT_HOST, "key": "Launch_1", "url": "https://example.com/A%C3%A7%C3%A3o?q=1#top",
        "title": "Lançamento <b>", "deletedAt": null,
    });
    let rest = json!({
        "shortUrl": format!("https://{DEFAULT_HOST}/r/Launch_1"), "aliases": [], "tags": [], "variants": [],
        "hasPassword": false, "risk": null, "blockedBy": null, "qrCodeIds": [], "backs": null, "ownerId": null,
        "createdAt": shop.clock.now(), "updatedAt": shop.clock.now(),
    });
    assert_eq!(created, merged(data.clone(), rest));
    assert_eq!(shop.emitted([("link.created", text(&created["id"]))]).await[0]["data"], data);
    assert_eq!(shop.api.list("/v1/links").await, [created]);
}

#[tokio::test]
async fn an_edit_emits_link_updated_and_one_that_changes_nothing_emits_nothing() {
    let shop = Shop::start().await;
    let (one, other) = (shop.api.tag("one").await, shop.api.tag("other").await);
    let link = shop.api.link(json!({ "title": "Old" })).await;
    shop.events().await;
    for change in [
        json!({ "url": "http://example.org/" }),
        json!({ "title": "New" }),
        json!({ "title": null }),
        json!({ "key": "renamed" }),
        json!({ "tags": [id(&one), id(&other)] }),
        json!({ "password": "open sesame" }),
        json!({ "password": null }),
    ] {
        shop.clock.advance(Duration::from_secs(1));
        let changed = shop.api.patch(&link, change.clone()).await.expect(200);
        let event = shop.emitted([("link.updated", &link)]).await.remove(0);
        assert_eq!(
            (merged(changed.clone(), event["data"].clone()), &changed["updatedAt"]),
            (changed.clone(), &json!(shop.clock.now()))
        );
        shop.clock.advance(Duration::from_secs(1));
        assert_eq!(shop.api.patch(&link, change).await.expect(200), changed);
        shop.emitted(NOTHING).await;
    }
    for same in
        [json!({}), json!({ "url": " HTTP://example.org" }), json!({ "tags": [id(&other), id(&one), id(&one)] })]
    {
        shop.api.patch(&link, same).await.expect(200);
    }
    shop.emitted(NOTHING).await;
}

#[tokio::test]
async fn trashing_emits_link_deleted_restoring_emits_link_updated_and_repeating_either_emits_nothing() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    shop.events().await;
    let trashed_at = shop.clock.now();
    for reply in join_all((0..4).map(|_| shop.api.delete(&link))).await {
        reply.expect(204);
    }
    shop.clock.advance(Duration::from_secs(1));
    shop.api.delete(&link).await.expect(204);
    assert_eq!(shop.emitted([("link.deleted", &link)]).await[0]["data"]["deletedAt"], json!(trashed_at));
    assert_eq!((shop.api.list("/v1/links").await.len(), shop.api.list("/v1/links?trashed=true").await.len()), (0, 1));

    for _ in 0..2 {
        assert_eq!(shop.api.post(&format!("{link}/restore"), json!({})).await.expect(200)["deletedAt"], Value::Null);
    }
    assert_eq!(shop.emitted([("link.updated", &link)]).await[0]["data"]["deletedAt"], Value::Null);
}

#[tokio::test]
async fn a_password_is_kept_as_an_argon2_hash_and_is_in_no_event_or_answer() {
    let shop = Shop::start().await;
    let created =
        shop.api.with("Idempotency-Key", "k").try_link(json!({ "password": "telltale one" })).await.expect(201);
    let changed =
        shop.api.patch(&super::link_at(&created["id"]), json!({ "password": "telltale two" })).await.expect(200);
    assert_eq!([&created["hasPassword"], &changed["hasPassword"]], [true, true]);
    assert_eq!(shop.events().await.len(), 2);
    assert!(!format!("{created}{changed}").contains("argon2"));
    assert_eq!(
        (shop.collections_holding("telltale").await.len(), shop.collections_holding("$argon2id$").await),
        (0, vec!["links".into()])
    );
}

#[tokio::test]
async fn a_key_stays_taken_as_an_alias_in_the_trash_and_for_other_workspaces() {
    let shop = Shop::without_redis().await;
    let (link, other) = (shop.api.link(json!({ "key": "first" })).await, shop.api.link(json!({})).await);
    assert_eq!(shop.api.patch(&link, json!({ "key": "second" })).await.expect(200)["aliases"], json!(["first"]));
    assert_eq!(shop.invalidated().await, ["link:/first", "link:/second"]);
    assert_eq!(shop.api.patch(&link, json!({ "key": "first" })).await.expect(200)["aliases"], json!(["second"]));
    shop.api.delete(&link).await.expect(204);
    shop.events().await;

    let stranger = shop.other_workspace("other", "shortn").await;
    for key in ["first", "second"] {
        for reply in
            [shop.api.patch(&other, json!({ "key": key })).await, stranger.try_link(json!({ "key": key })).await]
        {
            reply.refused_on(409, "conflict", "key");
        }
    }
    shop.emitted(NOTHING).await;
    for number in 0..20 {
        shop.api.patch(&other, json!({ "key": format!("k{number}") })).await.expect(200);
    }
    shop.api.patch(&other, json!({ "key": "more" })).await.refused_on(409, "limit_reached", "key");
}

#[tokio::test]
async fn requests_that_race_for_a_key_or_share_an_idempotency_key_make_one_link() {
    let shop = Shop::start().await;
    let racing = join_all((0..6).map(|_| shop.api.try_link(json!({ "key": "wanted" })))).await;
    assert_eq!(sorted(racing.iter().map(|reply| reply.status)), [201, 409, 409, 409, 409, 409]);
    let keyed = shop.api.with("Idempotency-Key", "once");
    let repeats = join_all((0..4).map(|_| keyed.link(json!({})))).await;
    assert_eq!(repeats, [repeats[0].as_str(); 4]);
    assert_eq!(column(&shop.events().await, "type"), ["link.created"; 2]);
}

#[tokio::test]
async fn a_bad_field_is_named_and_changes_and_emits_nothing() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    let (before, _) = (shop.api.read(&link).await, shop.events().await);
    for (field, value) in [
        ("url", json!("javascript:alert(1)")),
        ("url", json!("ftp://example.com/")),
        ("url", json!("example.com")),
        ("url", json!("https://user:secret@example.com/")),
        ("url", json!(format!("https://example.com/{}", "é".repeat(1_000)))),
        ("key", json!("a/b")),
        ("key", json!("k".repeat(65))),
        ("title", json!("t".repeat(201))),
        ("tags", json!(["a name"])),
        ("tags", json!(vec![format!("tag_{:032}", 0); 21])),
        ("password", json!(" ")),
        ("password", json!("p".repeat(201))),
        ("domain", json!("not a host")),
    ] {
        let fields = json!({ "title": "Changed", field: value });
        shop.api.try_link(fields.clone()).await.invalid(field);
        shop.api.patch(&link, fields).await.invalid(field);
    }
    shop.api.post("/v1/links", json!({})).await.invalid("url");
    shop.api.get("/v1/links?trashed=perhaps").await.invalid("trashed");
    assert_eq!(shop.api.list("/v1/links").await, [before]);
    shop.emitted(NOTHING).await;
}
