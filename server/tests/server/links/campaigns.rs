use futures_util::future::join_all;
use serde_json::json;

use super::{NOTHING, Shop, id};
use crate::harness::{column, sorted};

#[tokio::test]
async fn replacing_variants_updates_the_link_and_its_membership_and_repeating_them_emits_nothing() {
    let shop = Shop::start().await;
    let (spring, link) =
        (shop.api.make("/v1/campaigns", json!({ "title": "Spring" })).await, shop.api.link(json!({})).await);
    shop.events().await;
    let typed = json!([{ "campaign": " Spring ", "source": " mail " }, { "campaign": "Summer", "medium": "cpc", "term": "a", "content": "b" }]);
    let variants = shop.api.set_variants(&link, typed.clone()).await.expect(200)["variants"].clone();
    let campaigns = shop.api.list("/v1/campaigns").await;
    assert_eq!(column(&campaigns, "title"), ["Summer", "Spring"]);
    assert_eq!(
        variants,
        json!([
            { "campaignId": id(&spring), "campaign": "Spring", "source": "mail", "medium": null, "term": null, "content": null, "shortUrl": variants[0]["shortUrl"] },
            { "campaignId": campaigns[0]["id"], "campaign": "Summer", "source": null, "medium": "cpc", "term": "a", "content": "b", "shortUrl": variants[1]["shortUrl"] },
        ])
    );
    shop.emitted([("link.updated", &link)]).await;
    let members = format!("/v1/links?campaignId={}", id(&spring));
    assert_eq!(column(&shop.api.list(&members).await, "id"), [id(&link)]);

    for same in [typed, variants] {
        shop.api.set_variants(&link, same).await.expect(200);
    }
    shop.emitted(NOTHING).await;
    shop.api.set_variants(&link, json!([])).await.expect(200);
    shop.emitted([("link.updated", &link)]).await;
    assert!(shop.api.list(&members).await.is_empty());
}

#[tokio::test]
async fn a_stale_expected_state_is_a_conflict_before_any_campaign_or_event_is_made() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    let (utm, _) = (format!("{link}/utm"), shop.events().await);
    let edit =
        |title: usize| shop.api.put(&utm, json!({ "variants": [{ "campaign": title.to_string() }], "expected": [] }));
    assert_eq!(sorted(join_all((0..4).map(edit)).await.iter().map(|reply| reply.status)), [200, 409, 409, 409]);
    edit(9).await.refused_on(409, "conflict", "expected");
    let mut read = shop.api.read(&link).await["variants"].clone();
    read[0]["source"] = json!("other");
    shop.api
        .put(&utm, json!({ "variants": [{ "campaign": "New" }], "expected": read }))
        .await
        .refused_on(409, "conflict", "expected");

    shop.api.put(&utm, json!({ "variants": [] })).await.invalid("expected");
    shop.api
        .set_variants(&link, json!([{ "campaign": "New" }, { "source": "mail" }]))
        .await
        .invalid("variants[1].campaign");
    shop.api.set_variants(&link, json!(vec![json!({ "campaign": "New" }); 21])).await.invalid("variants");
    assert_eq!(shop.count("campaigns").await, 1);
    shop.emitted([("link.updated", &link)]).await;
}

#[tokio::test]
async fn renaming_or_deleting_a_campaign_updates_its_links_and_spares_its_namesakes() {
    let shop = Shop::start().await;
    let spring = || shop.api.make("/v1/campaigns", json!({ "title": "Spring" }));
    let (campaign, namesake) = (spring().await, spring().await);
    let (both, spared) = (shop.api.link(json!({})).await, shop.api.link(json!({})).await);
    shop.api.set_variants(&both, json!([{ "campaign": "Spring" }, { "campaignId": id(&namesake) }])).await.expect(200);
    shop.api.set_variants(&spared, json!([{ "campaignId": id(&namesake) }])).await.expect(200);
    let stranger = shop.other_workspace("other", "shortn").await;
    let foreign = stranger.link(json!({})).await;
    let theirs = stranger.set_variants(&foreign, json!([{ "campaign": "Spring" }])).await.expect(200);
    assert_eq!((stranger.list("/v1/campaigns").await.len(), shop.events().await.len()), (1, 4));
    let titles = async |link| column(shop.api.read(link).await["variants"].as_array().unwrap(), "campaign");

    for _ in 0..2 {
        assert_eq!(shop.api.patch(&campaign, json!({ "title": "Summer" })).await.expect(200)["title"], "Summer");
    }
    shop.emitted([("link.updated", &both)]).await;
    assert_eq!(titles(&both).await, ["Summer", "Spring"]);
    shop.api.delete(&campaign).await.expect(204);
    shop.emitted([("link.updated", &both)]).await;
    assert_eq!([titles(&both).await, titles(&spared).await], [["Spring"]; 2]);
    assert_eq!(stranger.read(&foreign).await, theirs);
}

#[tokio::test]
async fn links_that_name_a_new_title_at_once_share_one_campaign() {
    let shop = Shop::start().await;
    let links = join_all((0..4).map(|_| shop.api.link(json!({})))).await;
    for reply in join_all(links.iter().map(|link| shop.api.set_variants(link, json!([{ "campaign": "Spring" }])))).await
    {
        reply.expect(200);
    }
    assert_eq!(shop.count("campaigns").await, 1);
}
