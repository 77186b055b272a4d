//! A bad setting stops start-up with one line that names it.

use std::fs;

use bson::doc;
use carteiro_store::embedded;
use carteiro_testkit::{IdentityFiles, eventually};
use futures_util::{StreamExt, stream};
use tokio::net::TcpListener;

use crate::harness::Deployment;

#[tokio::test]
async fn each_bad_setting_is_named() {
    let mut deployment = Deployment::new().await;
    let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
    fs::write(deployment.files.path().join("empty.pem"), "").unwrap();
    let closed = embedded::mongodb_uri(embedded::free_port().unwrap(), "carteiro") + "&serverSelectionTimeoutMS=100";
    deployment.set("CARTEIRO_SMTP_URL", "smtp://127.0.0.1:1");
    deployment.set("CARTEIRO_MAIL_FROM", "webhooks@example.com");
    let good = deployment.variables.clone();
    for (name, value) in [
        ("MONGODB_URI", ""),
        ("MONGODB_URI", "postgres://telltale@127.0.0.1/"),
        ("MONGODB_URI", &closed.replace("://", "://user:telltale@")),
        ("REDIS_URL", ""),
        ("REDIS_URL", "telltale"),
        ("WEBHOOK_SECRET_KEY", "telltale"),
        ("WEBHOOK_SECRET_KEY_PREVIOUS", "telltale"),
        ("CARTEIRO_PUBLIC_URL", "hooks.example.com"),
        ("CARTEIRO_PUBLIC_URL", "https://example.com/hooks?a=1"),
        ("CARTEIRO_PUBLIC_URL", "https://example.com/{hooks}"),
        ("CARTEIRO_SMTP_URL", "imap://user:telltale@127.0.0.1"),
        ("CARTEIRO_MAIL_FROM", ""),
        ("CARTEIRO_MAIL_ALLOWLIST", "example.com"),
        ("CARTEIRO_MAIL_IDEMPOTENCY_HEADER", "two words"),
        ("CARTEIRO_DEFAULT_PROFILE", "stripe"),
        ("CARTEIRO_API_DOCS", "private"),
        ("CARTEIRO_SOURCES", "contacts,orders"),
        ("CARTEIRO_BLOCKLIST_FILE", "missing.txt"),
        ("CARTEIRO_TRUSTED_PROXIES", "proxy"),
        ("CARTEIRO_DOMAIN_TLS_PORT", "0"),
        ("CARTEIRO_TEST_SPEEDUP", "0"),
        ("PLATFORM_WEBHOOKS_ENABLED", "maybe"),
        ("CARTEIRO_ROLLOUT_PERCENT", "101"),
        ("CARTEIRO_LISTEN", "3000"),
        ("CARTEIRO_LISTEN", &taken.local_addr().unwrap().to_string()),
        ("CARTEIRO_ALLOW_NETWORKS", "127.0.0.1/33"),
        ("CARTEIRO_DENY_NETWORKS", "internal"),
        ("CARTEIRO_DNS_SERVERS", "names.test"),
        ("CARTEIRO_PROXY_URL", "socks5://user:telltale@127.0.0.1:1080"),
        ("CARTEIRO_PROXY_URL", "127.0.0.1:3128"),
        ("CARTEIRO_EGRESS_ADDRESSES", "proxy.example.com"),
        ("CARTEIRO_CA_FILE", "missing.pem"),
        ("CARTEIRO_CA_FILE", "empty.pem"),
        ("CARTEIRO_LOG", "carteiro=loud"),
        ("CARTEIRO_LOG_FORMAT", "xml"),
    ] {
        deployment.variables = good.clone();
        deployment.set(name, value);
        let complaint = deployment.run(&["serve"]).complaint().await;
        assert!(complaint.starts_with(&format!("carteiro: {name} ")) && !complaint.contains("telltale"), "{complaint}");
    }
}

#[tokio::test]
async fn a_standalone_mongodb_is_reported_as_such() {
    let mut deployment = Deployment::new().await;
    let port = embedded::free_port().unwrap();
    let mongodb = embedded::standalone_or_member(deployment.files.path(), port, &[]).await.unwrap();
    deployment.set("MONGODB_URI", embedded::mongodb_uri(port, "carteiro"));
    // Many times, since it exits while the driver's tasks are busy, and they must never add a line of their own.
    let complaints = stream::iter(0..200).map(|_| deployment.run(&["serve"]).complaint()).buffer_unordered(4);
    for complaint in complaints.collect::<Vec<_>>().await {
        assert!(complaint.contains("standalone") && complaint.contains("--replSet"), "{complaint}");
    }
    mongodb.stop().await.unwrap();
}

#[tokio::test]
async fn the_format_version_is_stored_and_a_newer_one_is_refused() {
    let deployment = Deployment::new().await;
    deployment.serve("all").await.0.stop().await;
    let newer = doc! { "$set": { "version": 3 } };
    let stored = deployment.collection("meta").find_one_and_update(doc! {}, newer).await.unwrap();
    assert_eq!(stored, Some(doc! { "_id": "format", "version": 2, "migrations": [1, 2, 4, 5, 6, 7] }));
    assert!(deployment.run(&["serve"]).complaint().await.contains("format 3"));
}

#[tokio::test]
async fn serve_never_reads_the_local_settings_file() {
    let mut deployment = Deployment::new().await;
    let dir = deployment.files.path().join(".carteiro");
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join("env"), format!("MONGODB_URI={}\n", deployment.namespace.mongodb_uri)).unwrap();
    deployment.variables.remove("MONGODB_URI");
    assert!(deployment.run(&["serve"]).complaint().await.contains("MONGODB_URI is not set"));
    deployment.run(&["workspace", "create", "--name", "Shop", "--owner", "a@example.com"]).output().await;
}

#[tokio::test]
async fn mongodb_over_tls_is_trusted_through_the_ca_file() {
    let (mut deployment, files, port) =
        (Deployment::new().await, IdentityFiles::default(), embedded::free_port().unwrap());
    let identity = ["--tlsCertificateKeyFile", &files.certificate_and_key, "--tlsCAFile", &files.authority];
    let mode = ["--replSet", "one", "--tlsMode", "allowTLS", "--tlsAllowConnectionsWithoutCertificates"];
    let mongodb =
        embedded::standalone_or_member(files.dir.path(), port, &[identity.as_slice(), &mode].concat()).await.unwrap();
    let plain = mongodb::Client::with_uri_str(embedded::mongodb_uri(port, "admin")).await.unwrap().database("admin");
    plain.run_command(bson::doc! { "replSetInitiate": {} }).await.unwrap();
    let is_primary =
        async || plain.run_command(bson::doc! { "hello": 1 }).await.unwrap().get_bool("isWritablePrimary").unwrap();
    eventually("a primary", is_primary).await;

    let uri = format!("{}&tls=true", embedded::mongodb_uri(port, "carteiro"));
    deployment.set("MONGODB_URI", &uri);
    let (server, api) = deployment.serve("all").await;
    api.get("/readyz").await.expect(200);
    server.stop().await;

    deployment.set("CARTEIRO_CA_FILE", "");
    deployment.set("MONGODB_URI", format!("{uri}&serverSelectionTimeoutMS=1000"));
    assert!(deployment.run(&["serve"]).complaint().await.contains("UnknownIssuer"));
    mongodb.stop().await.unwrap();
}
