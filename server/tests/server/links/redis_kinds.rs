//! The kinds of Redis that people run. Links use every command that Carteiro has for it.

use std::{
    env,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
};

use carteiro_store::embedded::{self, Daemon};
use carteiro_testkit::{IdentityFiles, Receiver, eventually, start_daemon};
use redis::{Cmd, aio::MultiplexedConnection, cmd};
use serde_json::json;
use tempfile::TempDir;
use tokio::{
    io,
    net::{TcpListener, TcpStream},
};
use tokio_util::task::AbortOnDropHandle;

use super::{BROWSER, Shop};
use crate::harness::{Deployment, WORKSPACE};

struct Redis {
    port: u16,
    connection: MultiplexedConnection,
    _daemon: Daemon,
    _dir: TempDir,
}

impl Redis {
    async fn start(program: &str, options: &[&str]) -> Self {
        let (port, dir) = (embedded::free_port().unwrap(), TempDir::new().unwrap());
        let usual = ["--port", &port.to_string(), "--bind", "127.0.0.1", "--save", ""];
        let _daemon = start_daemon(program, &[&usual, options].concat(), dir.path(), port).await;
        let patient = redis::AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(None);
        let client = redis::Client::open(embedded::redis_url(port)).unwrap();
        let connection = client.get_multiplexed_async_connection_with_config(&patient).await.unwrap();
        Self { port, connection, _daemon, _dir: dir }
    }

    /// A node of a cluster that has the slots from `first` to `last`. Also returns the port on which nodes meet.
    async fn node(first: u16, last: u16) -> (Self, u16) {
        let bus = embedded::free_port().unwrap();
        let node = Self::start("redis-server", &["--cluster-enabled", "yes", "--cluster-port", &bus.to_string()]).await;
        node.ask(cmd("CLUSTER").arg(("ADDSLOTSRANGE", first, last))).await;
        (node, bus)
    }

    async fn ask(&self, command: &Cmd) -> String {
        format!("{:?}", command.query_async::<redis::Value>(&mut self.connection.clone()).await.unwrap())
    }

    async fn says(&self, command: &Cmd, text: &str) {
        eventually(text, async || self.ask(command).await.contains(text)).await;
    }
}

fn installed(variable: &str) -> String {
    env::var(variable).expect("this test needs other kinds of Redis: run it with `./x test`")
}

/// Has a real server wake its worker, count a click, drop a changed link from its cache, and purge a workspace.
async fn everything_works(redis: &Redis, url: String) {
    let mut deployment = Deployment::new().await;
    deployment.set("REDIS_URL", url);
    deployment.set("CARTEIRO_SOURCES", "links");
    let ((server, api), receiver) = (deployment.serve("all").await, Receiver::start().await);
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    api.endpoint(json!({ "url": receiver.url() })).await;
    let link = api.link(json!({ "key": "first" })).await;
    receiver.wait_for(1).await;
    let wake_ups = cmd("XINFO").arg(("GROUPS", format!("{}:wake", deployment.namespace.name))).clone();
    // Only another process needs Redis to wake the worker.
    let (other_server, other) = deployment.serve("api").await;
    other.try_publish(json!({})).await.expect(202);
    eventually("a wake-up to be read", async || !redis.ask(&wake_ups).await.contains("\"0-0\"")).await;
    other_server.stop().await;

    let visit = async || api.with("User-Agent", BROWSER).get("/r/first").await.header("location").to_owned();
    assert_eq!(visit().await, "https://example.com/page");
    // With two keys, the change has two entries to delete.
    api.patch(&link, json!({ "key": "second", "url": "https://example.com/moved" })).await.expect(200);
    assert_eq!(visit().await, "https://example.com/moved");
    eventually("both clicks", async || api.read(&format!("{link}/stats")).await["clicks"] == 2).await;
    assert!(!server.stderr().contains("WARN"), "{}", server.stderr());
    server.stop().await;
}

#[tokio::test]
async fn redis_6_2_works() {
    let redis = Redis::start(&installed("CARTEIRO_TEST_OLDEST_REDIS"), &[]).await;
    redis.says(&cmd("INFO"), "redis_version:6.2.").await;
    everything_works(&redis, embedded::redis_url(redis.port)).await;
}

#[tokio::test]
async fn valkey_works() {
    let redis = Redis::start(&installed("CARTEIRO_TEST_VALKEY"), &[]).await;
    redis.says(&cmd("INFO"), "server_name:valkey").await;
    everything_works(&redis, embedded::redis_url(redis.port)).await;
}

#[tokio::test]
async fn cluster_mode_with_one_shard_works() {
    let (redis, _) = Redis::node(0, 16_383).await;
    redis.says(cmd("CLUSTER").arg("INFO"), "cluster_state:ok").await;
    everything_works(&redis, embedded::redis_url(redis.port)).await;
}

#[tokio::test]
async fn tls_with_the_authority_of_the_ca_file_works() {
    let (files, port) = (IdentityFiles::default(), embedded::free_port().unwrap().to_string());
    let identity = ["--tls-cert-file", &files.certificate, "--tls-key-file", &files.key];
    let options = [&identity[..], &["--tls-port", &port, "--tls-auth-clients", "no"]].concat();
    everything_works(&Redis::start("redis-server", &options).await, format!("rediss://127.0.0.1:{port}")).await;
}

#[tokio::test]
async fn a_cluster_of_two_shards_is_named_as_unsupported_at_start_up() {
    let ((first, _), (second, bus)) = (Redis::node(0, 8_191).await, Redis::node(8_192, 16_383).await);
    first.ask(cmd("CLUSTER").arg(("MEET", "127.0.0.1", second.port, bus))).await;
    first.says(cmd("CLUSTER").arg("INFO"), "cluster_size:2").await;
    let mut deployment = Deployment::new().await;
    deployment.set("REDIS_URL", embedded::redis_url(first.port));
    let (server, _) = deployment.serve("api").await;
    assert!(server.line_with("REDIS_URL names a cluster of 2 shards").await.contains("use a single shard"));
}

#[tokio::test]
async fn after_a_failover_visits_go_to_the_new_primary() {
    let (old, new) = (Redis::start("redis-server", &[]).await, Redis::start("redis-server", &[]).await);
    // As a provider's address does, this leads new connections to the primary and leaves open ones alone.
    let (address, primary) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(AtomicU16::new(old.port)));
    let (url, target) = (embedded::redis_url(address.local_addr().unwrap().port()), primary.clone());
    let _forwarding = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Ok((mut client, _)) = address.accept().await {
            let mut server = TcpStream::connect(("127.0.0.1", target.load(Ordering::SeqCst))).await.unwrap();
            tokio::spawn(async move { io::copy_bidirectional(&mut client, &mut server).await });
        }
    }));
    let shop = Shop::with(|deployment| deployment.set("REDIS_URL", url)).await;
    let link = shop.api.link(json!({ "key": "k" })).await;
    shop.click("/r/k", 1).await;
    shop.work().await;

    old.ask(cmd("REPLICAOF").arg(("127.0.0.1", new.port))).await;
    primary.store(new.port, Ordering::SeqCst);
    shop.click("/r/k", 2).await;
    shop.work().await;
    assert_eq!(shop.stats(&link).await, json!([3, 0]));
}
