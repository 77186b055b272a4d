//! Where a UTM variant's own address leads.

use bson::doc;
use carteiro_testkit::batches::batches;
use serde_json::{Value, json};

use super::{BROWSER, DEFAULT_HOST, HOST, Shop, id};
use crate::harness::{column, merged, text};

const URL: &str = "https://example.com/page";

/// The host and the path of each of a link's variants.
fn addresses(link: &Value) -> Vec<String> {
    let urls = column(link["variants"].as_array().unwrap(), "shortUrl");
    urls.iter().map(|url| text(url).replace("https://", "")).collect()
}

impl Shop {
    async fn addresses_of(&self, link: &str, variants: Value) -> Vec<String> {
        addresses(&self.api.set_variants(link, variants).await.expect(200))
    }
}

#[tokio::test]
async fn a_variant_adds_its_parameters_and_keeps_the_destinations_own_query_and_fragment() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({ "key": "k" })).await;
    let full =
        json!({ "campaign": "Verão & Co #1", "source": "mail", "medium": "a=b", "term": "50%", "content": "x+y" });
    let at = shop.addresses_of(&link, json!([{ "campaign": "Spring", "source": "mail" }, full])).await;
    assert!(at[0].starts_with(&format!("{DEFAULT_HOST}/r/k/")) && at[0] != at[1], "{at:?}");
    assert_eq!(
        shop.leads_to(&format!("{}/?from=visitor", at[1])).await,
        format!(
            "{URL}?utm_source=mail&utm_medium=a%3Db&utm_campaign=Ver%C3%A3o+%26+Co+%231&utm_term=50%25&utm_content=x%2By"
        )
    );
    for (own, tagged) in [
        ("?", "?UTM"),
        ("#top?x=1", "?UTM#top?x=1"),
        ("?q=a%20b+c&flag&q=%FF#top", "?q=a%20b+c&flag&q=%FF&UTM#top"),
        ("?utm_source=old&utm_medium=own&utm_campaign&utm_sources=x", "?utm_medium=own&utm_sources=x&UTM"),
    ] {
        shop.api.patch(&link, json!({ "url": format!("{URL}{own}") })).await.expect(200);
        let tagged = tagged.replace("UTM", "utm_source=mail&utm_campaign=Spring");
        assert_eq!(
            [shop.leads_to("/r/k").await, shop.leads_to(&at[0]).await],
            [own, &tagged].map(|rest| format!("{URL}{rest}"))
        );
    }
    for path in ["/r/k/spring", "/r/k/1/2", "/r/other/1"] {
        assert_eq!(shop.leads_to(path).await, "404", "{path}");
    }
}

#[tokio::test]
async fn its_address_outlasts_a_renamed_campaign_a_renamed_link_and_its_own_removal() {
    let shop = Shop::start().await;
    let (link, domain) = (shop.api.link(json!({ "key": "k" })).await, shop.active_domain().await);
    let campaign = shop.api.make("/v1/campaigns", json!({ "title": "Spring" })).await;
    assert_eq!(shop.leads_to("/r/k").await, URL, "the link is cached before it has a variant");
    let at = shop.addresses_of(&link, json!([{ "campaign": "Spring" }])).await;
    assert_eq!(shop.leads_to(&at[0]).await, format!("{URL}?utm_campaign=Spring"));

    shop.api.patch(&campaign, json!({ "title": "Summer" })).await.expect(200);
    let summer = format!("{URL}?utm_campaign=Summer");
    assert_eq!((addresses(&shop.api.read(&link).await), shop.leads_to(&at[0]).await), (at.clone(), summer.clone()));
    shop.api.patch(&link, json!({ "key": "v1" })).await.expect(200);
    assert_eq!(shop.leads_to(&at[0]).await, summer);
    let moved = addresses(&shop.api.assign(&link, &domain).await.expect(200));
    assert_eq!(moved[0], format!("{HOST}/v1/{}", id(&at[0])));
    assert_eq!(shop.leads_to(&moved[0]).await, summer);
    shop.api.delete(&campaign).await.expect(204);
    assert_eq!(shop.leads_to(&moved[0]).await, URL);
}

#[tokio::test]
async fn a_replacement_keeps_the_address_of_each_variant_that_it_repeats_or_names() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({})).await;
    let of = |source: &str| json!({ "campaign": "Spring", "source": source });
    let first = shop.addresses_of(&link, json!([of("a"), of("b")])).await;
    let at = |source, address: &String| merged(of(source), json!({ "shortUrl": format!(" https://{address} ") }));

    let reordered = shop.addresses_of(&link, json!([of("c"), of("b"), of("a")])).await;
    assert!(!first.contains(&reordered[0]) && reordered[1..] == [first[1].as_str(), &first[0]]);
    let copied = shop.addresses_of(&link, json!([at("copy", &first[0]), at("a", &first[0]), of("b")])).await;
    assert!(!reordered.contains(&copied[0]) && copied[1..] == first);
    shop.api.patch(&link, json!({ "key": "renamed" })).await.expect(200);
    let edited = shop.addresses_of(&link, json!([at("b", &first[0]), at("mended", &first[1])])).await;
    assert_eq!([id(&edited[0]), id(&edited[1])], [id(&first[0]), id(&first[1])]);
    assert_eq!(shop.leads_to(&first[1]).await, format!("{URL}?utm_source=mended&utm_campaign=Spring"));

    shop.events().await;
    let swapped = shop.addresses_of(&link, json!([at("b", &first[1]), at("mended", &first[0])])).await;
    assert_eq!(swapped, [edited[1].as_str(), &edited[0]]);
    shop.emitted([("link.updated", &link)]).await;
    let stale = json!({ "variants": [], "expected": [at("b", &first[0]), at("mended", &first[1])] });
    shop.api.put(&format!("{link}/utm"), stale).await.refused_on(409, "conflict", "expected");

    let overlong = json!([merged(of("a"), json!({ "shortUrl": "x".repeat(2_049) }))]);
    shop.api.set_variants(&link, overlong).await.invalid("variants[0].shortUrl");
}

#[tokio::test]
async fn its_visits_are_the_links_and_meet_the_links_password_block_and_trash() {
    let shop = Shop::start().await;
    let audience = shop.audience().await;
    shop.import(json!({ "links": [{ "url": URL, "key": "k", "variants": [{ "campaign": "Spring" }] }] })).await;
    let imported = shop.api.list("/v1/links").await.remove(0);
    let (link, path) = (super::link_at(&imported["id"]), addresses(&imported)[0].replace(DEFAULT_HOST, ""));
    shop.click(&path, 2).await;
    shop.api.patch(&link, json!({ "password": "p" })).await.expect(200);
    assert_eq!(shop.leads_to(&path).await, "401");
    let opened = shop.anonymous.with("User-Agent", BROWSER).send("POST", &path, "password=p").await;
    assert_eq!(opened.header("location"), format!("{URL}?utm_campaign=Spring"));
    shop.scan_result(&link, URL, "high").await.expect(200);
    assert_eq!(shop.leads_to(&path).await, "403");
    shop.api.delete(&link).await.expect(204);
    assert_eq!(shop.leads_to(&path).await, "410");

    shop.settle().await;
    let entries = batches(&audience).concat();
    assert_eq!((shop.stats(&link).await, column(&entries, "key")), (json!([3, 0]), vec![json!("k"); 3]));
    assert_eq!(column(&entries, "linkId"), [id(&link); 3]);
}

#[tokio::test]
async fn a_variant_from_format_1_keeps_its_address_when_those_before_it_go() {
    let shop = Shop::start().await;
    let link = shop.api.link(json!({ "key": "k" })).await;
    shop.addresses_of(&link, json!([{ "campaign": "Spring" }, { "campaign": "Summer" }])).await;
    shop.collection("links").update_one(doc! {}, doc! { "$unset": { "variants.$[].number": "" } }).await.unwrap();
    let (entry, mut redis) = (format!("{}:link:/k", shop.namespace.name), shop.redis().await);
    let visited = json!({ "linkId": id(&link), "domain": DEFAULT_HOST, "key": "k" });
    let older = json!({ "answer": { "Redirect": URL }, "workspace": "acme", "visited": visited });
    redis::cmd("SET").arg((&entry, older.to_string())).exec_async(&mut redis).await.unwrap();

    let before = shop.api.read(&link).await;
    for _ in 0..2 {
        assert_eq!(shop.leads_to(&addresses(&before)[1]).await, format!("{URL}?utm_campaign=Summer"));
    }
    let cached: String = redis::cmd("GET").arg(&entry).query_async(&mut redis).await.unwrap();
    assert!(cached.contains("Summer"), "what the older release cached is replaced: {cached}");
    shop.api.delete(&format!("/v1/campaigns/{}", text(&before["variants"][0]["campaignId"]))).await.expect(204);
    assert_eq!(addresses(&shop.api.read(&link).await), addresses(&before)[1..]);
}
