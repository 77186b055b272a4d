use super::{cluster::Cluster, ledger::Ledger, ordering::OrderedLedger};
use crate::harness::Deployment;

#[tokio::test]
async fn moving_every_chunk_and_killing_a_shards_primary_lose_nothing_and_keep_the_order() {
    // At full length, since a deadline that a busy machine misses is a lost response, which may repeat.
    let mut deployment = Deployment::new().await;
    OrderedLedger::configure(&mut deployment);
    let mut cluster = Cluster::start(&mut deployment, 3).await;
    cluster.add_shard(1).await;
    deployment.run(&["shard"]).output().await;
    let ((_all, api), _worker) = tokio::join!(deployment.serve("all"), deployment.serve("worker"));
    let mut ledger = Ledger::open(&deployment, api.clone()).await;
    let ordered = OrderedLedger::open(&deployment, [api.clone(), api]).await;

    // One at a time, so that a workspace's rows are on both shards for most of this.
    for collection in ["outbox", "queue", "endpoints", "events", "counters", "deliveries", "idempotency"] {
        cluster.swap_chunks(collection).await;
        tokio::join!(ledger.acknowledges(5), ordered.commits(3));
    }
    ledger.goes_on(5).await;
    assert_eq!(ledger.duplicates(), 0);

    cluster.shards[0].fail_over(async { tokio::join!(ledger.goes_on(20), ordered.commits(10)) }).await;
    tokio::join!(ledger.close(), ordered.close());
    cluster.kill().await;
}
