//! What this process cannot read now is left for later, or for another process. It is never dropped.

use std::time::Duration;

use bson::doc;
use carteiro_model::profile::Profiles;
use carteiro_outbox::{EventInput, NewEvent, Receipt};
use carteiro_webhooks::Timing;
use serde_json::json;

use crate::harness::{DAY, Engine, WORKSPACE, column, sorted};

/// A process with the profile of its workspace, and one that was started without it.
async fn with_and_without_the_profile(engine: impl AsyncFnOnce(Engine) -> Engine) -> (Engine, Engine) {
    let profiles = Profiles::built_in().with_file("[profiles.acme]\nextends = 'shortn'").unwrap();
    let with = engine(Engine::configured("acme", |config| config.profiles = profiles).await).await;
    let without = with.another(|config| config.profiles = Profiles::built_in()).await;
    (with, without)
}

#[tokio::test]
async fn a_delivery_whose_body_is_not_found_stays_pending_holds_up_no_other_and_is_sent_when_it_is() {
    for count in [3, 20] {
        let api = Engine::start().await;
        let (receiver, endpoint) = api.endpoint_answering([204]).await;
        let ids = api.publish_many("link.created", count).await;
        let events = api.collection("events");
        let body = events.find_one_and_delete(doc! {}).sort(doc! { "_id": 1 }).await.unwrap().unwrap();
        let worker = api.another(|_| {}).await;
        worker.deliver_due().await;
        worker.deliver_after(40 * DAY).await;
        let pending = api.with_status(endpoint, "pending").await;
        assert_eq!([column(&pending, "eventId"), column(&pending, "attempts")], [[json!(ids[0])], [json!(0)]]);
        assert_eq!(sorted(receiver.event_ids()), ids[1..]);

        events.insert_one(body).await.unwrap();
        worker.deliver_after(Duration::from_mins(10)).await;
        assert_eq!(sorted(receiver.event_ids()), ids);
    }
}

#[tokio::test]
async fn the_wait_for_a_body_is_not_taken_from_the_retry_window() {
    let api = Engine::start().await;
    let (receiver, endpoint) = api.endpoint_answering([500, 204]).await;
    api.publish().await;
    api.deliver_due().await;
    let body = api.collection("events").find_one_and_delete(doc! {}).await.unwrap().unwrap();
    let worker = api.another(|_| {}).await;
    worker.deliver_after(DAY - Duration::from_secs(1)).await;
    api.collection("events").insert_one(body).await.unwrap();
    worker.deliver_after(Duration::from_mins(10)).await;
    assert_eq!((receiver.count(), &api.newest(endpoint).await["status"]), (2, &json!("succeeded")));
}

#[tokio::test]
async fn a_worker_that_lacks_the_profile_leaves_the_switch_off_mail_to_one_that_has_it() {
    let mut mailpit = None;
    let (with, without) = with_and_without_the_profile(async |engine| {
        let (engine, started) = engine.with_mail().await;
        mailpit = Some(started);
        engine
    })
    .await;
    let (_receiver, endpoint) = with.endpoint_answering([500]).await;
    with.publish().await;
    with.deliver_due().await;
    // The endpoint is switched off, and its notice stays on it.
    with.break_collection("mails").await;
    with.clock.advance(3 * DAY);
    with.fail_to_deliver().await;
    with.allow_only("mails", doc! {}).await;
    assert_eq!(with.disabled_reason(endpoint).await, "failing");

    without.deliver_due().await;
    with.deliver_due().await;
    assert_eq!(mailpit.unwrap().mails().await.len(), 1);
}

#[tokio::test]
async fn a_process_that_lacks_the_profile_refuses_receipts_instead_of_dropping_them() {
    let (with, without) = with_and_without_the_profile(async |engine| engine).await;
    with.subscriber(&["link.clicked"]).await;
    let id = with.clock.new_id();
    let receipts = || {
        let input = json!({ "workspaceId": WORKSPACE, "type": "link.clicked", "data": {} }).to_string();
        let event = NewEvent::parse(serde_json::from_str::<EventInput>(&input).unwrap()).unwrap();
        vec![Receipt { id, entry_id: "1".into(), time: with.clock.now(), event }]
    };
    assert!(without.outbox.record_receipts(receipts()).await.unwrap_err().to_string().contains("lacks the profile"));
    with.outbox.record_receipts(receipts()).await.unwrap();
    assert_eq!(with.count("receipts").await, 1);
}

#[tokio::test]
async fn a_worker_that_lacks_a_profile_which_is_in_use_gives_its_partitions_to_one_that_has_it() {
    let (with, without) = with_and_without_the_profile(async |engine| engine).await;
    let (receiver, _) = with.endpoint_answering([204]).await;
    let _first = without.spawn_worker(Timing::default());
    with.workers_have(&[256]).await;
    with.record("link.created").await;
    let _newcomer = with.spawn_worker(Timing::default());
    receiver.wait_for(1).await;
    with.workers_have(&[0, 256]).await;
}

#[tokio::test]
async fn it_keeps_its_share_until_the_profile_that_it_lacks_is_in_use() {
    let without = Engine::start().await;
    let profiles = Profiles::built_in().with_file("[profiles.acme]\nextends = 'shortn'").unwrap();
    let with = without.another(|config| config.profiles = profiles).await;
    let _first = without.spawn_worker(Timing::default());
    with.workers_have(&[256]).await;
    let _newcomer = with.spawn_worker(Timing::default());
    with.workers_have(&[128, 128]).await;
    with.put_workspace("new", json!({ "profile": "acme" })).await;
    with.workers_have(&[0, 256]).await;
}
