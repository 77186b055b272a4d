use bson::doc;
use carteiro_store::embedded;
use carteiro_testkit::eventually;

use super::{
    hurried, kill,
    ledger::Ledger,
    replica_set::{Member, ReplicaSet, SET},
};

#[tokio::test]
async fn killing_the_primary_of_three_loses_nothing() {
    let mut deployment = hurried().await;
    let mut mongodb = ReplicaSet::start(&mut deployment).await;
    let (_api, api) = deployment.serve("api").await;
    let _worker = deployment.serve("worker").await;
    let mut ledger = Ledger::open(&deployment, api).await;

    for _ in 0..2 {
        mongodb.fail_over(ledger.goes_on(50)).await;
    }
    ledger.close().await;
    mongodb.kill().await;
}

#[tokio::test]
async fn it_is_not_ready_while_an_arbiter_keeps_up_a_primary_that_has_no_majority_to_write_to() {
    let mut deployment = hurried().await;
    let (dir, ports) = (deployment.files.path().to_owned(), [(); 3].map(|()| embedded::free_port().unwrap()));
    let start = |at: usize| Member::start(&dir, ports[at]);
    let (first, second, arbiter) = tokio::join!(start(0), start(1), start(2));
    let hosts = ports.map(|port| format!("127.0.0.1:{port}"));
    let members = [
        doc! { "_id": 0, "host": &hosts[0] },
        doc! { "_id": 1, "host": &hosts[1], "priority": 0 },
        doc! { "_id": 2, "host": &hosts[2], "arbiterOnly": true },
    ];
    let settings = doc! { "electionTimeoutMillis": 4_000, "heartbeatIntervalMillis": 500 };
    let initiate = doc! { "replSetInitiate": { "_id": SET, "members": members.to_vec(), "settings": settings } };
    first.client.database("admin").run_command(initiate).await.unwrap();
    eventually("a primary", async || first.is("isWritablePrimary").await && second.is("secondary").await).await;
    deployment.set("MONGODB_URI", format!("mongodb://{}/carteiro?replicaSet={SET}", hosts.join(",")));
    let (_server, api) = deployment.serve("api").await;
    eventually("it to be ready", async || api.get("/readyz").await.is_settled(200)).await;

    kill(second.daemon).await;
    api.get("/readyz").await.refused(503, "unavailable");
    assert!(first.is("isWritablePrimary").await);
    let second = start(1).await;
    eventually("it to be ready again", async || api.get("/readyz").await.is_settled(200)).await;
    for member in [first, second, arbiter] {
        kill(member.daemon).await;
    }
}

#[tokio::test]
async fn stopping_mongodb_and_starting_it_again_loses_nothing() {
    let mut deployment = hurried().await;
    let (mongodb, port) = deployment.use_own_mongodb().await;
    let (_server, api) = deployment.serve("all").await;
    let mut ledger = Ledger::open(&deployment, api.clone()).await;

    mongodb.stop().await.unwrap();
    let (ready, metrics, page) = tokio::join!(api.get("/readyz"), api.get("/metrics"), async {
        api.with("Cookie", "carteiro_session=any").get("/settings/webhooks").await
    });
    assert_eq!((ready.status, page.status), (503, 503));
    assert!(metrics.text.contains("carteiro_storage_up 0") && page.text.contains("Try again in a moment"));

    let mongodb = embedded::mongodb(deployment.files.path(), port).await.unwrap();
    ledger.goes_on(50).await;
    ledger.close().await;
    mongodb.stop().await.unwrap();
}

/// A write takes a millisecond, so a kill at a random moment would seldom fall inside one.
#[tokio::test]
async fn killing_everything_in_the_middle_of_a_write_loses_nothing() {
    let mut deployment = hurried().await;
    let (mongodb, port) = deployment.use_own_mongodb().await;
    let (server, api) = deployment.serve("all").await;
    let mut ledger = Ledger::open(&deployment, api).await;

    let admin = mongodb::Client::with_uri_str(embedded::mongodb_uri(port, "admin")).await.unwrap().database("admin");
    let catches_a_write = async || {
        admin.run_command(doc! { "fsync": 1, "lock": true }).await.unwrap();
        for _ in 0..100 {
            let waiting = doc! { "currentOp": 1, "ns": { "$regex": r"\.events$" }, "waitingForLock": true };
            if !admin.run_command(waiting).await.unwrap().get_array("inprog").unwrap().is_empty() {
                return true;
            }
        }
        // The lock can also stop publishing at another step, such as the wait for the journal.
        admin.run_command(doc! { "fsyncUnlock": 1 }).await.unwrap();
        ledger.acknowledges(20).await;
        false
    };
    eventually("a publication to wait for the lock", catches_a_write).await;
    drop(server);
    kill(mongodb).await;

    let mongodb = embedded::mongodb(deployment.files.path(), port).await.unwrap();
    let (_server, api) = deployment.serve("all").await;
    ledger.publish_to(api);
    ledger.goes_on(20).await;
    ledger.close().await;
    kill(mongodb).await;
}
