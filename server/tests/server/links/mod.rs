//! The `links` source: which change emits which event.

mod access;
mod atomicity;
mod bio_pages;
mod blocked_codes;
mod campaigns;
mod catalog;
mod domains;
mod imports;
mod large_deletions;
mod link;
mod model;
mod purging;
mod qr_codes;
mod redirects;
mod redis_kinds;
mod report_form;
mod safety;
mod tags;
mod variants;
mod visit_faults;
mod visits;

use std::{
    ops::Deref,
    sync::atomic::{AtomicUsize, Ordering},
};

use bson::doc;
use carteiro_testkit::{Received, Receiver, authority};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::harness::{Api, Deployment, Reply, TestApp, WORKSPACE, merged, sorted, text};

const HOST: &str = "go.example.test";
const DEFAULT_HOST: &str = "short.example.test";
const TYPES: [&str; 6] =
    ["link.created", "link.updated", "link.deleted", "bio.published", "domain.verified", "import.completed"];
const LINK_FIELDS: [&str; 6] = ["deletedAt", "domain", "id", "key", "title", "url"];
const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
const NOTHING: [(&str, &str); 0] = [];

/// A workspace with custom domains, and an endpoint that hears every mutation.
struct Shop {
    app: TestApp,
    receiver: Receiver,
    /// What answers at [`HOST`].
    _front: Receiver,
    heard: AtomicUsize,
}

impl Shop {
    async fn start() -> Self {
        Self::with(|_| {}).await
    }

    /// Cache entries to invalidate then stay in their queue, where a test can read them.
    async fn without_redis() -> Self {
        Self::with(|deployment| deployment.set("REDIS_URL", "")).await
    }

    async fn with(prepare: impl FnOnce(&mut Deployment)) -> Self {
        let mut deployment = Deployment::new().await;
        deployment.set("CARTEIRO_TRUSTED_PROXIES", "127.0.0.1");
        prepare(&mut deployment);
        Self::on(deployment).await
    }

    async fn on(mut deployment: Deployment) -> Self {
        let receiver = Receiver::start().await;
        let front = Receiver::with_identity(&authority().issue(&[HOST]).unwrap()).await;
        deployment.set("CARTEIRO_SOURCES", "links");
        deployment.set("CARTEIRO_PUBLIC_URL", format!("https://{DEFAULT_HOST}"));
        deployment.set("CARTEIRO_DOMAIN_TLS_PORT", front.port);
        let shop =
            Self { app: TestApp::on(deployment, "shortn").await, receiver, _front: front, heard: AtomicUsize::new(0) };
        shop.set_plan(json!({})).await;
        shop.api.endpoint(json!({ "url": shop.receiver.url(), "events": TYPES })).await;
        shop
    }

    async fn set_plan(&self, fields: Value) {
        self.operator.put_workspace(WORKSPACE, merged(json!({ "customDomains": true }), fields)).await.expect(200);
    }

    /// Does the links' background work that is due.
    async fn work(&self) {
        self.try_work().await.unwrap();
    }

    async fn try_work(&self) -> carteiro_store::Result<()> {
        self.services.links.as_ref().unwrap().drain(self.services.settings.links.blocklist.as_ref()).await
    }

    /// The events since the last call, oldest first. Every link's `data` must have exactly the contract's fields.
    async fn events(&self) -> Vec<Value> {
        self.deliver_due().await;
        let all = self.receiver.received();
        let mut events: Vec<_> =
            all[self.heard.swap(all.len(), Ordering::SeqCst)..].iter().map(Received::json).collect();
        events.sort_by_key(|event| text(&event["id"]));
        for event in events.iter().filter(|event| text(&event["type"]).starts_with("link.")) {
            assert_eq!(sorted(event["data"].as_object().unwrap().keys()), LINK_FIELDS);
        }
        events
    }

    /// The events since the last call must be these, in any order: each a type, and the thing that it is about.
    async fn emitted<About: AsRef<str>>(
        &self,
        expected: impl IntoIterator<Item = (&'static str, About)>,
    ) -> Vec<Value> {
        let events = self.events().await;
        let heard = events.iter().map(|event| (text(&event["type"]), text(&event["data"]["id"])));
        let expected = expected.into_iter().map(|(name, about)| (name.to_owned(), id(about.as_ref()).to_owned()));
        assert_eq!(sorted(heard), sorted(expected));
        events
    }

    /// Adds [`HOST`] and makes it pass its check. Returns its path.
    async fn active_domain(&self) -> String {
        let domain = self.api.make("/v1/domains", json!({ "hostname": HOST })).await;
        self.publish_records(&domain).await;
        assert_eq!(self.api.post(&format!("{domain}/verify"), json!({})).await.expect(200)["status"], "active");
        domain
    }

    async fn publish_records(&self, domain: &str) {
        let domain = self.api.read(domain).await;
        self.names.set(&text(&domain["hostname"]), &["127.0.0.1"]);
        self.names.set_texts(
            &text(&domain["verification"]["name"]),
            &["v=spf1 -all", &text(&domain["verification"]["value"])],
        );
    }

    /// Runs an import to its end, and returns it.
    async fn import(&self, body: Value) -> Value {
        let started = self.api.post("/v1/imports", body).await.expect(202);
        self.work().await;
        self.api.read(&format!("/v1/imports/{}", text(&started["id"]))).await
    }

    /// Follows no redirect. A `place` is a path on the default host, or a host and a path.
    async fn visit(&self, place: &str) -> Reply {
        let (host, path) = place.split_at(place.find('/').unwrap());
        let host = if host.is_empty() { DEFAULT_HOST } else { host };
        self.anonymous.with("User-Agent", BROWSER).with("Host", host).get(path).await
    }

    async fn report(&self, key: &str, from: &str) -> Reply {
        let report = json!({ "domain": DEFAULT_HOST, "key": key, "reason": "A telltale reason" });
        self.anonymous.with("X-Forwarded-For", from).post("/v1/reports", report).await
    }

    async fn scan_result(&self, link: &str, url: &str, risk: &str) -> Reply {
        self.operator
            .post(&format!("/v1/admin/links/{}/scan-results", id(link)), json!({ "url": url, "risk": risk }))
            .await
    }

    /// Empties the queue of cache entries to invalidate, and returns them.
    async fn invalidated(&self) -> Vec<String> {
        let queue = self.collection("invalidations");
        let rows: Vec<_> = queue.find(doc! {}).await.unwrap().try_collect().await.unwrap();
        queue.delete_many(doc! {}).await.unwrap();
        sorted(
            rows.iter()
                .flat_map(|row| row.get_array("entries").unwrap())
                .map(|entry| entry.as_str().unwrap().to_owned()),
        )
    }
}

impl Deref for Shop {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.app
    }
}

/// The id at the end of a path.
fn id(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

fn link_at(id: &Value) -> String {
    format!("/v1/links/{}", text(id))
}

impl Api {
    /// Creates something, and returns its path.
    async fn make(&self, collection: &str, fields: Value) -> String {
        format!("{collection}/{}", text(&self.post(collection, fields).await.expect(201)["id"]))
    }

    async fn read(&self, path: &str) -> Value {
        self.get(path).await.expect(200)
    }

    async fn try_link(&self, fields: Value) -> Reply {
        self.post("/v1/links", merged(json!({ "url": "https://example.com/page" }), fields)).await
    }

    async fn link(&self, fields: Value) -> String {
        link_at(&self.try_link(fields).await.expect(201)["id"])
    }

    async fn tag(&self, name: &str) -> String {
        self.make("/v1/tags", json!({ "name": name })).await
    }

    async fn assign(&self, link: &str, domain: &str) -> Reply {
        self.put(&format!("{link}/domain"), json!({ "domain": id(domain) })).await
    }

    /// Replaces whatever variants the link has.
    async fn set_variants(&self, link: &str, variants: Value) -> Reply {
        let expected = self.read(link).await["variants"].clone();
        self.put(&format!("{link}/utm"), json!({ "variants": variants, "expected": expected })).await
    }
}
