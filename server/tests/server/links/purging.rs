//! Deleting a workspace. It is here because links leave the most behind, in MongoDB and in Redis.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bson::{Document, Timestamp, doc};
use carteiro_accounts::{Guest, WorkspaceChange};
use carteiro_model::{GuestAccess, LinkId, Role, TagId};
use carteiro_operator::Operator;
use carteiro_testkit::{Receiver, eventually};
use carteiro_webhooks::Timing;
use futures_util::TryStreamExt;
use serde_json::json;

use super::{DEFAULT_HOST, HOST, Shop, TYPES, id};
use crate::harness::{Api, Browser, Deployment, TestApp, WORKSPACE, text};

const ADMIN: &str = "/v1/admin/workspaces/acme";
const SETTLING: Duration = Duration::from_secs(15);
/// The collections whose rows belong to no workspace.
const SHARED: [&str; 11] = [
    "catalogs",
    "console_links",
    "console_sessions",
    "counters",
    "event_types",
    "leaders",
    "meta",
    "operator_keys",
    "rates",
    "uptime",
    "workers",
];

type Rows = BTreeMap<(String, String), Document>;

async fn all_rows(app: &TestApp) -> Rows {
    let mut all = Rows::new();
    for name in app.database.list_collection_names().await.unwrap() {
        let rows: Vec<_> = app.collection(&name).find(doc! {}).await.unwrap().try_collect().await.unwrap();
        // The counts of all endpoints' attempts are beside each endpoint's own, under ids that begin with zeros.
        let is_total = |row: &Document| row.get_binary_generic("_id").is_ok_and(|id| id.starts_with(&[0; 15]));
        let owned =
            rows.into_iter().filter(|row| !(SHARED.contains(&name.as_str()) || name == "tallies" && is_total(row)));
        all.extend(owned.map(|row| ((name.clone(), row.get("_id").unwrap().to_string()), row)));
    }
    all
}

/// Checks the operator's record of the deletion, which is all that a purge leaves, and removes it.
async fn take_audit_entry(app: &TestApp) {
    let entry = app.operator.list("/v1/admin/audit-log").await.remove(0);
    let told = ["action", "target", "targetName", "details"].map(|field| &entry[field]);
    assert_eq!(json!(told), json!(["workspace.deleted", WORKSPACE, null, {}]));
    let removed = app.collection("audit_log").delete_many(doc! { "action": "workspace.deleted" }).await;
    assert_eq!(removed.unwrap().deleted_count, 1);
}

/// Each key of this test, with what it holds.
async fn all_of_redis(app: &TestApp) -> String {
    let mut redis = app.redis().await;
    let keys: Vec<String> =
        redis::cmd("KEYS").arg(format!("{}:*", app.namespace.name)).query_async(&mut redis).await.unwrap();
    let mut all = String::new();
    for key in keys {
        let value: redis::Value = match redis::cmd("GET").arg(&key).query_async(&mut redis).await {
            Ok(value) => value,
            Err(_) => redis::cmd("XRANGE").arg((&key, "-", "+")).query_async(&mut redis).await.unwrap(),
        };
        all += &format!("{key} {value:?}\n");
    }
    all
}

/// A shop whose default profile's workspaces can use both sources.
async fn shop_with_both_sources() -> Shop {
    let others = ["contact.identified", "contact.merged", "contact.signed_in", "organization.usage_threshold_reached"];
    let events = TYPES.iter().chain(&others).map(|name| format!("[profiles.both.events.'{name}']\n"));
    let profile = "[profiles.both]\nextends = 'shortn'\ndisable_on_gone = true\nevents.'link.clicked'.batched = true\n";
    let mut shop =
        Shop::with(|deployment| drop(deployment.configure(&events.fold(profile.to_owned(), |all, one| all + &one))))
            .await;
    shop.app = shop.app.restart_with("CARTEIRO_SOURCES", "links,contacts").await;
    shop.collection("workspaces").update_one(doc! {}, doc! { "$set": { "profile": "both" } }).await.unwrap();
    shop
}

/// Leaves something of the workspace wherever anything can be left.
async fn fill(shop: &Shop, workspace: &str, api: &Api) -> Receiver {
    let (gone, operator) = (Receiver::start().await, shop.operator.with("Idempotency-Key", workspace));
    gone.answer([410]);
    api.endpoint(json!({ "url": gone.url() })).await;
    let deleted = api.endpoint(json!({ "url": shop.receiver.url() })).await;
    let kept = api.endpoint(json!({ "url": shop.receiver.url(), "events": ["link.created", "link.clicked"] })).await;
    let closed = format!("https://127.0.0.1:{}/", carteiro_store::embedded::free_port().unwrap());
    api.endpoint(json!({ "url": closed, "ordering": "strict", "template": "[]" })).await;
    let accounts = &shop.services.accounts;
    let (id_of_workspace, process) = (workspace.parse().unwrap(), Operator::of_this_process());
    let limit = WorkspaceChange { rate_limit: Some(Some(1_000)), ..WorkspaceChange::default() };
    accounts.change_workspace(&process, &id_of_workspace, &limit).await.unwrap();
    let guest = Guest { name: "Guest".into(), access: GuestAccess::Read, feature_flags: Vec::new() };
    accounts
        .create_guest_credentials(&process, &id_of_workspace, (&guest, Duration::from_hours(1)), None)
        .await
        .unwrap();
    let tag = api.with("Idempotency-Key", "tag").tag("Print").await;
    let link = api.link(json!({ "key": workspace, "tags": [id(&tag)] })).await;
    api.set_variants(&link, json!([{ "campaign": "Spring" }])).await.expect(200);
    api.make("/v1/domains", json!({ "hostname": format!("{workspace}.example.test") })).await;
    let page =
        api.make("/v1/bio-pages", json!({ "handle": workspace, "title": workspace, "linkIds": [id(&link)] })).await;
    api.post(&format!("{page}/publish"), json!({})).await.expect(200);
    let codes = json!([{ "attachedKey": workspace, "scans": ["2025-06-01T12:00:00Z"] }]);
    for _ in 0..2 {
        api.post("/v1/imports", json!({ "links": [], "qrCodes": codes })).await.expect(202);
    }
    shop.visit(&format!("/r/{workspace}")).await;
    shop.report(workspace, "198.51.100.1").await.expect(202);
    let contact = api.make("/v1/contacts", json!({})).await;
    api.post(&format!("{contact}/identify"), json!({ "email": "a@example.com" })).await.expect(200);
    api.post(&format!("{contact}/sessions"), json!({ "method": "password" })).await.expect(201);
    api.post("/v1/organization/invitations", json!({ "email": "b@example.com", "role": "admin" })).await.expect(201);
    let member = shop.set_role(workspace, "c@example.com", Role::Member).await;
    api.delete(&format!("/v1/organization/members/{}", member.id)).await.expect(204);
    let owner = shop.set_role(workspace, "owner@example.com", Role::Owner).await;
    let browser = Browser(shop.anonymous.with("Origin", &format!("https://{DEFAULT_HOST}")));
    browser.redeem(shop.services.accounts.sign_in_link(&owner).await.unwrap().expose()).await;
    let malformed = doc! { "workspaceId": workspace, "stamp": Timestamp { time: 0, increment: 0 } };
    shop.collection("outbox").insert_one(malformed).await.unwrap();
    operator.try_publish(json!({ "workspaceId": workspace })).await.expect(202);
    for endpoint in [&deleted, &kept] {
        api.post(&format!("{endpoint}/recover"), json!({ "since": shop.clock.now() })).await.expect(202);
    }
    api.post("/v1/erasures", json!({ "subject": "nobody" })).await.expect(202);
    shop.work().await;
    shop.deliver_due().await;
    api.delete(&deleted).await.expect(204);
    api.delete(&format!("/v1/qr-codes/{}", text(&api.list("/v1/qr-codes").await[0]["id"]))).await.expect(204);
    shop.deliver_due().await;
    gone
}

/// Work that no worker has got to.
async fn leave_undone(shop: &Shop, workspace: &str, api: &Api) {
    shop.visit(&format!("/r/{workspace}")).await;
    shop.visit(&format!("/@{workspace}")).await;
    shop.operator.try_publish(json!({ "workspaceId": workspace })).await.expect(202);
    shop.operator.try_publish(json!({ "workspaceId": workspace, "type": "link.clicked" })).await.expect(202);
    let endpoint = text(&api.list("/v1/webhooks").await[0]["id"]);
    api.post(&format!("/v1/webhooks/{endpoint}/test"), json!({})).await.expect(202);
    shop.collection("operator_topics").insert_one(doc! { "_id": endpoint }).await.unwrap();
    api.post("/v1/imports", json!({ "links": [{ "url": "https://example.com/" }] })).await.expect(202);
    let tag: TagId = shop.clock.new_id();
    let large_deletion = doc! { "_id": tag, "workspaceId": workspace, "deleted": { "tag": tag }, "after": LinkId::MIN };
    shop.collection("detachments").insert_one(large_deletion).await.unwrap();
}

#[tokio::test]
async fn deleting_a_workspace_leaves_nothing_of_it_and_everything_of_the_others() {
    let shop = shop_with_both_sources().await;
    let domain = shop.active_domain().await;
    shop.api.link(json!({ "key": "k", "domain": id(&domain) })).await;
    assert_eq!(shop.visit(&format!("{HOST}/k")).await.status, 302);
    let _gone = fill(&shop, WORKSPACE, &shop.api).await;
    let theirs = all_rows(&shop).await;
    // Its id begins with the other's, as a careless range would take it to.
    shop.operator.put_workspace("acme-2", json!({ "profile": "both", "customDomains": true })).await.expect(201);
    let other = shop.operator.with("Carteiro-Workspace", "acme-2");
    let _gone = fill(&shop, "acme-2", &other).await;
    leave_undone(&shop, "acme-2", &other).await;
    let mut others = all_rows(&shop).await;
    others.retain(|key, _| !theirs.contains_key(key));
    leave_undone(&shop, WORKSPACE, &shop.api).await;

    // A collection that is added later fails here until `fill` uses it.
    let used: BTreeSet<_> =
        all_rows(&shop).await.into_keys().filter(|key| !others.contains_key(key)).map(|key| key.0).collect();
    let mut unused = shop.database.list_collection_names().await.unwrap();
    unused.retain(|name| !used.contains(name) && !SHARED.contains(&name.as_str()));
    assert_eq!(crate::harness::sorted(unused), ["invalidations", "retired_workspaces"]);
    let names_it = |redis: &str| redis.replace("acme-2", "").contains(WORKSPACE) || redis.contains(HOST);
    assert!(names_it(&all_of_redis(&shop).await));

    shop.operator.delete(ADMIN).await.expect(204);
    // By a server with no sources, which must still know of their data.
    let app = shop.app.restart_with("CARTEIRO_SOURCES", "").await;
    app.clock.advance(SETTLING);
    app.purge().await;
    take_audit_entry(&app).await;
    let left = all_rows(&app).await;
    assert_eq!(left.keys().find(|key| !others.contains_key(key)), None);
    assert!(left == others);
    let redis = all_of_redis(&app).await;
    assert!(
        !names_it(&redis) && ["link:/acme-2", "bio:acme-2", "visitId"].iter().all(|kept| redis.contains(kept)),
        "{redis}"
    );
}

#[tokio::test]
async fn a_deleted_workspace_is_shut_at_once_and_its_id_is_free_only_after_the_purge() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    let admin = app.signed_in(json!({})).await;
    let invited =
        app.api.post("/v1/organization/invitations", json!({ "email": "b@example.com", "role": "admin" })).await;
    app.publish().await;
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);

    app.operator.delete(ADMIN).await.expect(204);
    app.deliver_due().await;
    assert_eq!((receiver.count(), app.count("outbox_set_aside").await), (0, 0));
    app.api.get("/v1/webhooks").await.refused(401, "unauthorized");
    assert_ne!(admin.status().await, 200);
    let invitation = crate::harness::path_of(&text(&invited.expect(201)["url"]));
    assert_eq!(app.browser().0.send("POST", &invitation, "").await.status, 410);
    for reply in
        [app.operator.try_publish(json!({})).await, app.operator.get(ADMIN).await, app.operator.delete(ADMIN).await]
    {
        reply.refused(404, "not_found");
    }

    app.purge().await;
    app.operator.put_workspace(WORKSPACE, json!({})).await.refused(409, "conflict");
    // As a request that was under way would.
    app.collection("api_keys").insert_one(doc! { "workspaceId": WORKSPACE }).await.unwrap();
    let stalled = app.services.store.purges().await.unwrap().remove(0);
    app.clock.advance(SETTLING);
    app.purge().await;
    take_audit_entry(&app).await;
    assert_eq!(app.collections_holding(WORKSPACE).await, [""; 0]);

    let anew = app.other_workspace(WORKSPACE, "userkit").await;
    assert!(!stalled.remove_pages(carteiro_accounts::tables()).await.unwrap());
    assert!(anew.list("/v1/webhooks").await.is_empty());
}

#[tokio::test]
async fn a_purge_takes_many_pages_and_outwaits_a_request_that_is_under_way() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    for _ in 0..3 {
        app.operator.publish_many("link.created", 800).await;
    }
    app.deliver_due().await;
    receiver.hold(true);
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    let _worker = app.spawn_worker(Timing {
        request_deadline: Duration::from_mins(5),
        lease: Duration::from_mins(10),
        linger: Duration::ZERO,
        ..Timing::default()
    });
    receiver.wait_for(2_401).await;

    app.operator.delete(ADMIN).await.expect(204);
    app.clock.advance(SETTLING);
    app.purge().await;
    take_audit_entry(&app).await;
    assert_eq!(app.collections_holding(WORKSPACE).await, ["deliveries", "endpoints", "queue", "retired_workspaces"]);
    receiver.hold(false);
    eventually("the purge", async || {
        app.purge().await;
        app.count("retired_workspaces").await == 0
    })
    .await;
    assert_eq!(all_rows(&app).await.len(), 0);
}

#[tokio::test]
async fn a_running_worker_purges_by_itself() {
    let deployment = Deployment::new().await;
    let (server, api) = deployment.serve("all").await;
    api.put_workspace(WORKSPACE, json!({})).await.expect(201);
    api.delete(ADMIN).await.expect(204);
    eventually("its members to go", async || deployment.count("members").await == 0).await;
    server.stop().await;
}
