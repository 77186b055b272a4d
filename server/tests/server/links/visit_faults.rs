//! Whatever fails on the way, each click is counted once and is in exactly one batch.

use std::collections::{BTreeMap, BTreeSet};

use bson::doc;
use carteiro_testkit::batches::{WAIT, batches};
use carteiro_testkit::{Receiver, eventually};
use serde_json::json;

use super::Shop;
use crate::harness::{Deployment, sorted, text};

impl Shop {
    pub(super) async fn command(&self, words: &[&str]) {
        redis::cmd(words[0]).arg(&words[1..]).exec_async(&mut self.redis().await).await.unwrap();
    }

    async fn assert_each_once(&self, receiver: &Receiver, link: &str, stream_ids: Vec<String>) {
        self.settle().await;
        assert_eq!(self.stats(link).await, json!([stream_ids.len(), 0]));
        assert_eq!(sorted(batches(receiver).concat().iter().map(|entry| text(&entry["id"]))), sorted(stream_ids));
        assert_eq!(self.stream_ids().await.len(), 0);
    }
}

#[tokio::test]
async fn a_failure_after_analytics_after_the_receipts_or_amid_a_batch_repeats_and_loses_nothing() {
    let mut deployment = Deployment::new().await;
    let (redis, _) = deployment.use_own_redis().await;
    let shop = Shop::on(deployment).await;
    let (receiver, link) = (shop.audience().await, shop.api.link(json!({ "key": "k" })).await);
    shop.deliver_due().await;
    shop.click("/r/k", 150).await;
    let stream_ids = shop.stream_ids().await;
    let progress =
        async || [shop.count("clicks").await, shop.count("receipts").await, shop.stream_ids().await.len() as u64];

    shop.break_collection("receipts").await;
    shop.try_work().await.unwrap_err();
    assert_eq!(progress().await, [150, 0, 150]);
    shop.allow_only("receipts", doc! { "entryId": { "$in": &stream_ids[..70] } }).await;
    shop.try_work().await.unwrap_err();
    assert_eq!(progress().await, [150, 70, 150]);

    shop.allow_only("receipts", doc! {}).await;
    shop.command(&["ACL", "SETUSER", "default", "-xack"]).await;
    shop.try_work().await.unwrap_err();
    assert_eq!(progress().await, [150, 150, 150]);

    // A batch's event and delivery are written before its receipts are marked.
    shop.allow_only("receipts", doc! { "pile": { "$exists": true } }).await;
    shop.clock.advance(WAIT);
    shop.fail_to_deliver().await;
    assert_eq!((shop.count("queue").await, receiver.count()), (0, 0));
    shop.allow_only("receipts", doc! {}).await;
    shop.deliver_due().await;
    assert_eq!(receiver.count(), 2);

    // The entries come once more, after their receipts have been batched.
    shop.command(&["ACL", "SETUSER", "default", "+xack"]).await;
    shop.assert_each_once(&receiver, &link, stream_ids).await;
    redis.stop().await.unwrap();
}

#[tokio::test]
async fn a_lost_group_is_made_again_and_a_stream_id_that_comes_twice_is_two_visits() {
    let shop = Shop::start().await;
    let (receiver, link) = (shop.audience().await, shop.api.link(json!({ "key": "k" })).await);
    shop.click("/r/k", 2).await;
    let mut stream_ids = shop.stream_ids().await;
    shop.work().await;
    shop.click("/r/k", 3).await;
    stream_ids.extend(shop.stream_ids().await);
    shop.command(&["XGROUP", "DESTROY", &shop.stream(), "workers"]).await;
    shop.work().await;

    shop.command(&["DEL", &shop.stream()]).await;
    let (visit, reused) = (shop.clock.new_id::<carteiro_model::VisitId>().to_string(), stream_ids[0].clone());
    let fields = [
        "visitId",
        &visit,
        "workspaceId",
        crate::harness::WORKSPACE,
        "linkId",
        super::id(&link),
        "domain",
        "d",
        "key",
        "k",
    ];
    shop.command(&[["XADD", &shop.stream(), &reused].as_slice(), &fields].concat()).await;
    stream_ids.push(reused);
    shop.assert_each_once(&receiver, &link, stream_ids).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn killing_one_of_two_workers_again_and_again_under_load_repeats_and_loses_nothing() {
    let shop = Shop::with(|deployment| deployment.set("CARTEIRO_TEST_SPEEDUP", 4)).await;
    let (receiver, link) = (shop.audience().await, shop.api.link(json!({ "key": "k" })).await);
    // Whatever the kills catch, these entries belong to a consumer that is gone.
    shop.command(&["XGROUP", "CREATE", &shop.stream(), "workers", "0", "MKSTREAM"]).await;
    shop.command(&["XADD", &shop.stream(), "*", "not", "a visit"]).await;
    shop.click("/r/k", 5).await;
    shop.command(&["XREADGROUP", "GROUP", "workers", "gone", "STREAMS", &shop.stream(), ">"]).await;
    let ((first, _), (second, _)) = tokio::join!(shop.serve("worker"), shop.serve("worker"));
    let (mut workers, mut clicks) = (vec![first, second], 5);
    eventually("them to be reclaimed", async || shop.stream_ids().await.is_empty()).await;
    assert!(workers.iter().any(|worker| worker.stderr().contains("a malformed visit was skipped")));
    shop.command(&["XGROUP", "DESTROY", &shop.stream(), "workers"]).await;
    for round in 0..4 {
        let kill = async {
            eventually("the workers to be at it", async || shop.count("clicks").await >= clicks + 20 + round * 30)
                .await;
            drop(workers.remove(0));
        };
        tokio::join!(shop.click("/r/k", 300), kill);
        workers.push(shop.serve("worker").await.0);
        clicks += 300;
    }

    // A delivery can repeat after a crash, but only as the same batch.
    let arrived = || {
        let events = receiver.received().into_iter().map(|request| request.json());
        let by_event: BTreeMap<_, _> =
            events.map(|event| (text(&event["id"]), event["data"]["events"].clone())).collect();
        by_event
            .values()
            .flat_map(|entries| entries.as_array().unwrap())
            .map(|entry| text(&entry["id"]))
            .collect::<Vec<_>>()
    };
    eventually("every click", async || arrived().len() as u64 >= clicks && shop.stream_ids().await.is_empty()).await;
    for worker in workers {
        worker.stop().await;
    }
    assert_eq!([arrived().len() as u64, arrived().into_iter().collect::<BTreeSet<_>>().len() as u64], [clicks; 2]);
    assert_eq!(shop.stats(&link).await, json!([clicks, 0]));
}
