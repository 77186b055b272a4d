use std::collections::HashSet;

use bson::doc;
use carteiro_model::{QrCodeId, Timestamp, VisitId};
use carteiro_operator::Operator;
use carteiro_testkit::eventually;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{NOTHING, Shop, id, link_at};
use crate::harness::{WORKSPACE, column, merged, text};

impl Shop {
    /// Returns its path and that of its backing link.
    pub(super) async fn qr_code(&self, fields: Value) -> (String, String) {
        let code = self.api.make("/v1/qr-codes", fields).await;
        let backing = link_at(&self.api.read(&code).await["backingLinkId"]);
        (code, backing)
    }
}

/// Reads the squares of the SVG's last path with another library than the one that drew them.
fn decode(svg: &str) -> String {
    let squares = svg.rsplit(" d=\"").next().unwrap().split('M').skip(1);
    let numbers = |square: &str| square.split([' ', 'h', 'v']).take(3).map(|number| number.parse().unwrap()).collect();
    let squares: Vec<Vec<usize>> = squares.map(numbers).collect();
    let (margin, side) = (squares[0][0], squares[0][2]);
    let dark: HashSet<_> =
        squares.iter().map(|square| ((square[0] - margin) / side, (square[1] - margin) / side)).collect();
    let size = dark.iter().map(|(x, _)| x + 1).max().unwrap();
    rqrr::Grid::new(rqrr::SimpleGrid::from_func(size, |x, y| dark.contains(&(x, y)))).decode().unwrap().1
}

#[tokio::test]
async fn creating_one_emits_link_created_for_a_hidden_link_that_its_image_encodes() {
    let shop = Shop::start().await;
    let (code, backing) = shop.qr_code(json!({ "url": "https://example.com/menu", "title": "Menu" })).await;
    let data = shop.emitted([("link.created", &backing)]).await[0]["data"].clone();
    assert_eq!([&data["url"], &data["title"]], ["https://example.com/menu", "Menu"]);
    let image = shop.api.get(&format!("{code}/image.svg")).await;
    assert_eq!(image.header("content-type"), "image/svg+xml");
    assert_eq!(decode(&image.text), format!("https://{}/r/{}", super::DEFAULT_HOST, data["key"].as_str().unwrap()));

    assert!(shop.api.list("/v1/links").await.is_empty());
    for reply in [
        shop.api.patch(&backing, json!({ "title": "Other" })).await,
        shop.api.delete(&backing).await,
        shop.api.set_variants(&backing, json!([])).await,
        shop.api.post("/v1/qr-codes", json!({ "linkId": id(&backing) })).await,
    ] {
        assert!(reply.refused(409, "conflict").contains(id(&code)));
    }
    shop.emitted(NOTHING).await;
}

#[tokio::test]
async fn attaching_one_also_emits_link_updated_for_the_link() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    shop.events().await;
    let (code, backing) = shop.qr_code(json!({ "linkId": id(&link) })).await;
    shop.emitted([("link.created", &backing), ("link.updated", &link)]).await;
    assert_eq!(shop.api.read(&link).await["qrCodeIds"], json!([id(&code)]));
    assert_eq!(shop.api.read(&code).await["url"], "https://example.com/page");

    shop.api.post("/v1/qr-codes", json!({})).await.invalid("url");
    shop.api.post("/v1/qr-codes", json!({ "url": "mailto:a@example.com" })).await.invalid("url");
    shop.api.post("/v1/qr-codes", json!({ "url": "https://example.com/", "linkId": id(&link) })).await.invalid("url");
    shop.scan_result(&link, "https://example.com/page", "high").await.expect(200);
    assert!(
        shop.api
            .post("/v1/qr-codes", json!({ "linkId": id(&link) }))
            .await
            .refused(409, "conflict")
            .contains("blocked")
    );
    shop.emitted([("link.updated", &link), ("link.updated", &backing)]).await;
    shop.api.delete(&link).await.expect(204);
    assert!(
        shop.api.post("/v1/qr-codes", json!({ "linkId": id(&link) })).await.refused(409, "conflict").contains("trash")
    );
    shop.emitted([("link.deleted", &link)]).await;
}

#[tokio::test]
async fn an_edit_updates_the_links_that_change_and_tags_reach_the_attached_one_only_when_applied() {
    let shop = Shop::start().await;
    let (link, tag) = (shop.api.link(json!({})).await, shop.api.tag("print").await);
    let ((code, backing), (_, sibling)) =
        (shop.qr_code(json!({ "linkId": id(&link) })).await, shop.qr_code(json!({ "linkId": id(&link) })).await);
    shop.events().await;
    for (path, change, updated) in [
        (&code, json!({ "title": "Poster" }), vec![&backing]),
        (&code, json!({ "tags": [id(&tag)] }), vec![&backing]),
        (&code, json!({ "tags": [id(&tag)], "applyTagsToLink": true }), vec![&link]),
        (&code, json!({ "url": "https://example.org/" }), vec![&backing, &link, &sibling]),
        (&link, json!({ "password": "open sesame" }), vec![&backing, &link, &sibling]),
        (&link, json!({ "url": "https://example.net/" }), vec![&backing, &link, &sibling]),
    ] {
        for _ in 0..2 {
            shop.api.patch(path, change.clone()).await.expect(200);
        }
        shop.emitted(updated.into_iter().map(|link| ("link.updated", link))).await;
    }
    let (code, link) = (shop.api.read(&code).await, shop.api.read(&link).await);
    assert_eq!(
        json!([code["url"], code["title"], link["title"], link["tags"]]),
        json!(["https://example.net/", "Poster", null, [id(&tag)]])
    );
}

#[tokio::test]
async fn deleting_one_removes_its_backing_link_and_detaches_a_link_that_was_renamed_since() {
    let shop = Shop::start().await;
    let (link, tag) = (shop.api.link(json!({ "key": "old" })).await, shop.api.tag("print").await);
    let (code, backing) = shop.qr_code(json!({ "linkId": id(&link), "tags": [id(&tag)] })).await;
    shop.api.patch(&link, json!({ "key": "new" })).await.expect(200);
    shop.events().await;
    shop.api.patch(&code, json!({ "url": "https://example.org/" })).await.expect(200);
    shop.emitted([("link.updated", &backing), ("link.updated", &link)]).await;

    shop.api.delete(&code).await.expect(204);
    let events = shop.emitted([("link.deleted", &backing), ("link.updated", &link)]).await;
    assert_eq!(events[0]["data"]["deletedAt"], json!(shop.clock.now()));
    assert_eq!(shop.api.read(&link).await["qrCodeIds"], json!([]));
    for reply in [
        shop.api.delete(&code).await,
        shop.api.get(&backing).await,
        shop.api.post(&format!("{backing}/restore"), json!({})).await,
    ] {
        reply.refused(404, "not_found");
    }
    shop.api.try_link(json!({ "key": events[0]["data"]["key"] })).await.refused_on(409, "conflict", "key");
    shop.api.delete(&tag).await.expect(204);
    shop.emitted(NOTHING).await;
}

#[tokio::test]
async fn twenty_creations_at_once_against_a_quota_of_five_make_five() {
    let shop = Shop::start().await;
    shop.set_plan(json!({ "qrQuota": 5 })).await;
    let create = async |number: usize| {
        let api = shop.api.with("Idempotency-Key", &number.to_string());
        let mut reply = None;
        let has_outcome = async || {
            reply.insert(api.post("/v1/qr-codes", json!({ "url": "https://example.com/" })).await).status != 503
        };
        eventually("an outcome", has_outcome).await;
        reply.unwrap()
    };
    let (made, refused): (Vec<_>, Vec<_>) =
        join_all((0..20).map(create)).await.into_iter().partition(|reply| reply.status == 201);
    assert!(refused.iter().all(|reply| reply.refused(409, "limit_reached").contains("5 QR codes")));
    assert_eq!((made.len(), shop.count("links").await), (5, 5));
    assert_eq!(column(&shop.events().await, "type"), ["link.created"; 5]);
    shop.api.delete(&format!("/v1/qr-codes/{}", made[0].expect(201)["id"].as_str().unwrap())).await.expect(204);
    create(20).await.expect(201);
}

#[tokio::test]
async fn deletion_archives_imported_scans_in_pages_of_a_thousand_inside_its_transaction() {
    let shop = Shop::start().await;
    let row = |key, scans| json!({ "backingKey": key, "scans": vec!["2025-06-01T12:00:00-03:00"; scans] });
    let links = ["busy", "quiet"].map(|key| json!({ "url": "https://example.com/", "key": key }));
    shop.import(json!({ "links": links, "qrCodes": [row("busy", 2_500), row("quiet", 3)] })).await;
    let codes = shop.api.list("/v1/qr-codes").await;
    assert_eq!(shop.api.read(&format!("{}/stats", link_at(&codes[1]["backingLinkId"]))).await["scans"], 2_500);

    shop.start_profiling().await;
    shop.api.delete(&format!("/v1/qr-codes/{}", codes[1]["id"].as_str().unwrap())).await.expect(204);
    shop.stop_profiling().await;
    assert_eq!((shop.count("scans").await, shop.count("archived_scans").await), (3, 2_500));
    let pages = async |rows: i32| {
        let page = doc! { "command.insert": "archived_scans", "command.autocommit": false, "ninserted": rows };
        shop.collection("system.profile").count_documents(page).await.unwrap()
    };
    assert_eq!((pages(1_000).await, pages(500).await), (2, 1));
}

#[tokio::test]
async fn a_worker_archives_the_scans_that_a_deletion_had_no_room_for() {
    let shop = Shop::start().await;
    let (code, _) = shop.qr_code(json!({ "url": "https://example.com/" })).await;
    let (code_id, at) = (id(&code).parse::<QrCodeId>().unwrap(), shop.clock.now());
    let scan =
        |_| doc! { "_id": shop.clock.new_id::<VisitId>(), "workspaceId": WORKSPACE, "qrCodeId": code_id, "at": at };
    shop.collection("scans").insert_many((0..22_001).map(scan)).await.unwrap();
    // Not over REST, whose deadline a busy machine could miss.
    let caller =
        shop.services.accounts.caller_in(&Operator::of_this_process(), &WORKSPACE.parse().unwrap()).await.unwrap();
    shop.services.links.as_ref().unwrap().delete_qr_code(&caller, code_id).await.unwrap();
    assert_eq!(shop.count("scans").await, 2_001);
    shop.clock.advance(std::time::Duration::from_mins(1));
    shop.work().await;
    assert_eq!(
        [shop.count("scans").await, shop.count("archived_scans").await, shop.count("unarchived_qr_codes").await],
        [0, 22_001, 0]
    );
}

#[tokio::test]
async fn scans_are_listed_newest_first_before_and_after_they_are_archived() {
    let shop = Shop::start().await;
    let times = ["02", "04", "01", "02", "02"].map(|day| format!("2025-06-{day}T12:00:00.000Z"));
    let links = [json!({ "url": "https://example.com/", "key": "poster", "title": "Poster" })];
    shop.import(json!({ "links": links, "qrCodes": [{ "backingKey": "poster", "scans": times }] })).await;
    let listed = shop.api.list("/v1/qr-codes").await.remove(0);
    let (code, _) =
        (format!("/v1/qr-codes/{}", text(&listed["id"])), shop.qr_code(json!({ "url": "https://example.org/" })).await);
    shop.click("/r/poster", 1).await;
    shop.work().await;
    let read = async || shop.api.pages(&format!("{code}/scans?limit=2")).await.concat();
    let scans = read().await;
    assert_eq!(
        json!(column(&scans, "at")),
        json!([shop.clock.now(), times[1], times[0], times[0], times[0], times[2]])
    );

    shop.api.delete(&shop.api.link(json!({})).await).await.expect(204);
    shop.api.delete(&code).await.expect(204);
    let deleted = merged(listed, json!({ "deletedAt": shop.clock.now() }));
    assert_eq!((shop.api.list("/v1/qr-codes?deleted=true").await, read().await), (vec![deleted], scans.clone()));
    // As a reader finds them while a worker is archiving: one is still to be moved, and one is seen in both places.
    let (archive, at) =
        (shop.collection("archived_scans"), |time: &str| doc! { "at": time.parse::<Timestamp>().unwrap() });
    let rows = [archive.find_one_and_delete(at(&times[0])).await, archive.find_one(at(&times[1])).await];
    shop.collection("scans").insert_many(rows.map(|row| row.unwrap().unwrap())).await.unwrap();
    assert_eq!(read().await, scans);

    shop.api.get(&format!("{code}/scans?cursor=nonsense")).await.invalid("cursor");
    shop.api.get("/v1/qr-codes?deleted=maybe").await.invalid("deleted");
    let stranger = shop.other_workspace("other", "shortn").await;
    stranger.get(&format!("{code}/scans")).await.refused(404, "not_found");
    assert!(stranger.list("/v1/qr-codes?deleted=true").await.is_empty());
}
