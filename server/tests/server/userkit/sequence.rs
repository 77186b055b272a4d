use std::{
    collections::{HashMap, HashSet},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use bson::doc;
use carteiro_model::profile::Aggregate;
use carteiro_outbox::NewEvent;
use carteiro_testkit::eventually;
use carteiro_webhooks::Timing;
use futures_util::{StreamExt, TryStreamExt, future::join_all};
use serde_json::{Value, json};

use super::{Listener, Organization};
use crate::harness::{Deployment, WORKSPACE, column, text};

const WRITERS: usize = 16;
const EACH: usize = 12;

/// The order of the commits is read from MongoDB's own change stream. Each sign-in is known by its `method`.
#[tokio::test(flavor = "multi_thread")]
async fn it_is_unique_and_in_each_contacts_commit_order_across_two_processes_and_a_restart() {
    let mut deployment = Deployment::new().await;
    deployment.set("CARTEIRO_TEST_SPEEDUP", 4);
    // The first is alone at the start, so it is the one that leads fan-out when it stops.
    let (first, api) = deployment.serve("all").await;
    api.put_workspace(WORKSPACE, json!({ "profile": "userkit" })).await.expect(201);
    let contacts = &join_all((0..4).map(|_| api.contact("live"))).await;
    let listener = Listener::register(&api, json!({})).await;
    let (second, other_api) = deployment.serve("all").await;
    let commits = deployment.collection("contact_sessions").watch().await.unwrap();

    let (apis, written) = (&Mutex::new([api, other_api]), &AtomicUsize::new(0));
    let has_restarted = &tokio::sync::watch::Sender::new(false);
    let write = async |writer: usize| {
        for number in 0..EACH {
            if number == EACH * 2 / 3 {
                has_restarted.subscribe().wait_for(|has| *has).await.unwrap();
            }
            let (name, contact) = (format!("{writer}.{number}"), &contacts[(writer / 2 + number) % contacts.len()]);
            let (path, body) = (format!("/v1/contacts/{contact}/sessions"), json!({ "method": name }).to_string());
            let is_written = async || {
                let api = apis.lock().unwrap()[writer % 2].with("Idempotency-Key", &name);
                api.try_send("POST", &path, body.clone()).await.is_ok_and(|reply| reply.is_settled(201))
            };
            eventually("a sign-in", is_written).await;
            written.fetch_add(1, Ordering::SeqCst);
        }
    };
    let restart = async {
        eventually("a third of the writes", async || written.load(Ordering::SeqCst) >= WRITERS * EACH / 3).await;
        first.stop().await;
        let (restarted, api) = deployment.serve("all").await;
        apis.lock().unwrap()[0] = api;
        has_restarted.send_replace(true);
        restarted
    };
    let (_, restarted) = tokio::join!(join_all((0..WRITERS).map(write)), restart);
    eventually("every event", async || {
        listener.receiver.event_ids().into_iter().collect::<HashSet<_>>().len() == WRITERS * EACH
    })
    .await;
    tokio::join!(second.stop(), restarted.stop());

    let mut events = listener.events();
    // A request that timed out is sent again, whole.
    events.dedup();
    let sequences: HashSet<_> = column(&events, "sequence").into_iter().collect();
    assert_eq!((events.len(), sequences.len()), (WRITERS * EACH, WRITERS * EACH));
    assert_eq!(deployment.count("contact_sessions").await, (WRITERS * EACH) as u64);
    let commits: Vec<_> = commits.take(WRITERS * EACH).try_collect().await.unwrap();
    let name = |session: bson::Document| session.get_document("details").unwrap().get_str("method").unwrap().to_owned();
    let places: HashMap<_, _> =
        commits.into_iter().map(|commit| name(commit.full_document.unwrap())).zip(0..).collect();
    for contact in contacts {
        let theirs = events.iter().filter(|event| event["aggregate"]["id"] == *contact);
        let places: Vec<usize> = theirs.map(|event| places[&text(&event["data"]["method"])]).collect();
        assert!(places.len() == WRITERS * EACH / contacts.len() && places.is_sorted(), "{places:?}");
    }
}

#[tokio::test]
async fn a_slow_transaction_holds_nobody_up_and_is_not_skipped() {
    let app = Organization::start().await;
    let (services, workspace) = (&app.services, WORKSPACE.parse().unwrap());
    let event = |id| NewEvent::about(&workspace, "contact.merged", Aggregate::new("contact", id), &json!({})).unwrap();
    let mut slow = services.store.transaction().await.unwrap();
    let profile = services.accounts.profiles().get("userkit").unwrap();
    services.outbox.record(&mut slow, profile, &[event("slow 1"), event("slow 2")]).await.unwrap();

    let quick = app.api.contact("live").await;
    assert_eq!(app.heard().await, ["contact.identified"]);
    slow.commit().await.unwrap();
    app.api.sign_in(&quick).await.expect(201);
    app.deliver_due().await;
    let numbered: Vec<Value> =
        app.live.events().iter().map(|event| json!([event["sequence"], event["aggregate"]["id"]])).collect();
    assert_eq!(json!(numbered), json!([[1, quick], [2, "slow 1"], [3, "slow 2"], [4, quick]]));
}

#[tokio::test]
async fn a_row_that_no_wake_up_announced_is_still_numbered_before_later_ones() {
    let app = Organization::start().await;
    app.operator.publish_many("contact.identified", 1).await;
    let _worker = app.spawn_worker(Timing { sweep: Duration::from_hours(1), ..Timing::default() });
    eventually("its only sweep", async || app.count("events").await == 1).await;

    let stamp = bson::Timestamp { time: 0, increment: 0 };
    let row = doc! { "workspaceId": WORKSPACE, "type": "contact.merged", "data": "{}", "stamp": stamp };
    app.collection("outbox").insert_one(row).await.unwrap();
    // A wake-up names the last write before its own, so one must come between.
    app.api.visitor("live").await;
    app.operator.publish_many("contact.signed_in", 1).await;
    eventually("the later event", async || app.live.types().contains(&"contact.signed_in".into())).await;
    assert_eq!(app.live.events().last().unwrap()["sequence"], 3);
}

#[tokio::test]
async fn a_change_commits_while_the_counter_is_locked() {
    let app = Organization::start().await;
    let mut holder = app.services.store.transaction().await.unwrap();
    let counters = app.services.store.collection::<bson::Document>("counters");
    let take = counters.update_one(doc! { "_id": "sequence" }, doc! { "$inc": { "last": 1_i64 } }).upsert(true);
    take.session(holder.session()).await.unwrap();
    app.api.sign_in(&app.api.contact("live").await).await.expect(201);
    app.operator.publish_many("contact.merged", 1).await;
    holder.commit().await.unwrap();
    app.deliver_due().await;
    assert_eq!(column(&app.live.events(), "sequence"), [2, 3, 4]);
}
