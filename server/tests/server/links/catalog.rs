use carteiro_testkit::Receiver;
use serde_json::json;

use super::{Shop, id};
use crate::{
    examples::assert_each_example_has_the_shape_of_its_deliveries,
    harness::{column, text},
};

#[tokio::test]
async fn every_type_fires_from_its_own_change_in_the_shape_of_its_example() {
    let (shop, receiver) = (Shop::start().await, Receiver::start().await);
    let types = column(&shop.api.list("/v1/webhooks/events").await, "type");
    let endpoint = shop.api.endpoint(json!({ "url": receiver.url(), "events": types })).await;
    shop.active_domain().await;
    let link = shop.api.link(json!({ "key": "k", "title": "Launch" })).await;
    let (code, _) = shop.qr_code(json!({ "linkId": id(&link), "title": "Poster" })).await;
    shop.publish_page(json!({ "handle": "shop", "title": "Shop" })).await;
    shop.visit("/r/k").await;
    shop.visit(&text(&shop.api.read(&code).await["shortUrl"]).replace("https://", "")).await;
    shop.api.delete(&link).await.expect(204);
    shop.import(json!({ "links": [{}] })).await;
    shop.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    shop.settle().await;
    assert_each_example_has_the_shape_of_its_deliveries(&shop, "shortn", &receiver.received()).await;
}
