use futures_util::future::join_all;
use serde_json::json;

use super::{NOTHING, Shop, id};
use crate::harness::text;

#[tokio::test]
async fn publishing_emits_bio_published_and_republishing_that_revision_is_a_no_op() {
    let shop = Shop::without_redis().await;
    let link = shop.api.link(json!({})).await;
    shop.events().await;
    let page = shop
        .api
        .make("/v1/bio-pages", json!({ "handle": " @My_Shop ", "title": "Shop", "linkIds": [id(&link)] }))
        .await;
    let publish = format!("{page}/publish");
    shop.emitted(NOTHING).await;

    for revision in [1, 2] {
        for reply in join_all((0..3).map(|_| shop.api.post(&publish, json!({})))).await {
            assert_eq!(reply.expect(200)["publishedRevision"], revision);
        }
        let data = json!({ "id": id(&page), "handle": "my_shop", "revision": revision });
        assert_eq!(shop.emitted([("bio.published", &page)]).await[0]["data"], data);
        assert_eq!(shop.invalidated().await, ["bio:my_shop"]);
        for _ in 0..2 {
            let edited = shop.api.patch(&page, json!({ "title": format!("After {revision}") })).await.expect(200);
            assert_eq!([&edited["revision"], &edited["publishedRevision"]], [revision + 1, revision]);
        }
        shop.emitted(NOTHING).await;
    }
    shop.api.patch(&page, json!({ "handle": "moved" })).await.expect(200);
    assert_eq!(shop.invalidated().await, ["bio:moved", "bio:my_shop"]);
    shop.api.delete(&page).await.expect(204);
    assert_eq!(shop.invalidated().await, ["bio:moved"]);
}

#[tokio::test]
async fn a_published_pages_new_handle_is_announced_as_a_later_revision_and_publishes_no_other_edit() {
    let shop = Shop::start().await;
    let page = shop.api.make("/v1/bio-pages", json!({ "handle": "draft", "title": "Public" })).await;
    shop.api.patch(&page, json!({ "handle": "first" })).await.expect(200);
    shop.emitted(NOTHING).await;
    shop.api.post(&format!("{page}/publish"), json!({})).await.expect(200);
    shop.events().await;

    for (left, change, revisions) in [
        ("first", json!({ "handle": "second" }), [3, 3]),
        ("second", json!({ "handle": "third", "title": "Secret" }), [4, 5]),
        ("third", json!({ "handle": "fourth" }), [6, 7]),
    ] {
        for _ in 0..2 {
            let edited = shop.api.patch(&page, change.clone()).await.expect(200);
            assert_eq!([&edited["publishedRevision"], &edited["revision"]], revisions);
        }
        let data = shop.emitted([("bio.published", &page)]).await[0]["data"].clone();
        assert_eq!(data, json!({ "id": id(&page), "handle": change["handle"], "revision": revisions[0] }));
        assert!(shop.visit(&format!("/@{}", text(&data["handle"]))).await.text.contains("<h1>Public"));
        assert_eq!(shop.visit(&format!("/@{left}")).await.status, 404);
    }
    shop.api.post(&format!("{page}/publish"), json!({})).await.expect(200);
    assert_eq!(shop.emitted([("bio.published", &page)]).await[0]["data"]["revision"], 7);
}

#[tokio::test]
async fn a_bad_field_or_a_taken_handle_makes_no_revision() {
    let shop = Shop::start().await;
    let stranger = shop.other_workspace("other", "shortn").await;
    stranger.make("/v1/bio-pages", json!({ "handle": "taken", "title": "Theirs" })).await;
    let page = shop.api.make("/v1/bio-pages", json!({ "handle": "ours", "title": "Ours" })).await;
    shop.api.patch(&page, json!({ "handle": "TAKEN" })).await.refused_on(409, "conflict", "handle");
    for (field, value) in [
        ("handle", json!("two words")),
        ("title", json!("")),
        ("linkIds", json!(["x"])),
        ("linkIds", json!(vec![format!("lnk_{:032}", 0); 101])),
    ] {
        shop.api.patch(&page, json!({ field: value })).await.invalid(field);
    }
    shop.api.post("/v1/bio-pages", json!({ "title": "No handle" })).await.invalid("handle");
    shop.api.post("/v1/bio-pages", json!({ "handle": "untitled" })).await.invalid("title");
    assert_eq!(shop.api.read(&page).await["revision"], 1);
}
