//! Who may call what.

use carteiro_model::{Role, Scope};
use serde_json::json;

use crate::harness::{Api, OPERATOR_KEY, Reply, TestApp, WORKSPACE, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    Change,
    Delete,
}

pub struct Route {
    pub kind: Kind,
    method: &'static str,
    pub path: String,
    body: &'static str,
    /// Its status when it is allowed.
    pub success: u16,
}

impl Route {
    pub async fn call(&self, api: &Api) -> Reply {
        api.send(self.method, &self.path, self.body).await
    }
}

/// Every webhook route of a workspace but the one that reads a secret, in both families, with each deletion last.
pub async fn every_route(app: &TestApp, event_type: &str) -> Vec<Route> {
    let mut routes = routes_of_an_endpoint(app, event_type, "subscribed_events").await;
    for route in &mut routes {
        route.path = route.path.replace("/v1/", "/v1/organization/").replace("/redeliver", "/replay");
    }
    routes.retain(|route| !route.path.ends_with("/retry"));
    routes.extend(routes_of_an_endpoint(app, event_type, "events").await);
    routes
}

async fn routes_of_an_endpoint(app: &TestApp, event_type: &str, events_field: &str) -> Vec<Route> {
    let endpoint = app.api.endpoint(json!({ "events": [event_type] })).await;
    app.api.post(&format!("{endpoint}/test"), json!({})).await.expect(202);
    let delivery = app.newest_delivery(&endpoint).await;
    let new = json!({ "name": "New", "url": "https://hooks.test/", events_field: [event_type] }).to_string().leak();
    let since = r#"{"since":"2026-01-01T00:00:00Z"}"#;
    let recovery = text(&app.api.send("POST", &format!("{endpoint}/recover"), since).await.expect(202)["recoveryId"]);
    let route = |kind, method, path: String, body, success| Route { kind, method, path, body, success };
    vec![
        route(Kind::Read, "GET", "/v1/webhooks".into(), "", 200),
        route(Kind::Read, "GET", "/v1/webhooks/events".into(), "", 200),
        route(Kind::Change, "POST", "/v1/webhooks".into(), &*new, 201),
        route(Kind::Read, "GET", endpoint.clone(), "", 200),
        route(Kind::Read, "GET", format!("{endpoint}/deliveries"), "", 200),
        route(Kind::Read, "GET", delivery.clone(), "", 200),
        route(Kind::Read, "GET", format!("{endpoint}/recoveries/{recovery}"), "", 200),
        route(Kind::Change, "POST", format!("{endpoint}/recover"), since, 202),
        route(Kind::Change, "PATCH", endpoint.clone(), r#"{"name":"Changed"}"#, 200),
        route(Kind::Change, "POST", format!("{endpoint}/test"), "", 202),
        route(Kind::Change, "POST", format!("{endpoint}/secret/rotate"), "", 200),
        route(Kind::Change, "POST", format!("{delivery}/redeliver"), "", 202),
        route(Kind::Change, "POST", format!("{delivery}/retry"), "", 202),
        route(Kind::Delete, "DELETE", endpoint, "", 204),
    ]
}

async fn with_scope(app: &TestApp, scope: Scope) -> Api {
    app.anonymous.with_key(&app.new_key(WORKSPACE, "admin@example.com", Role::Admin, &[scope]).await)
}

#[tokio::test]
async fn another_workspaces_ids_do_not_exist() {
    let app = TestApp::start().await;
    let routes = every_route(&app, "link.created").await;
    let stranger = app.other_workspace("other", "shortn").await;
    for api in [&stranger, &app.operator.with("Carteiro-Workspace", "other")] {
        for route in routes.iter().filter(|route| route.path.contains("/ep_")) {
            route.call(api).await.refused(404, "not_found");
        }
        assert!(api.list("/v1/webhooks").await.is_empty());
    }

    let theirs = stranger.endpoint(json!({})).await;
    let ours = &routes.last().unwrap().path;
    let our_delivery_under_theirs = app.newest_delivery(ours).await.replace(ours, &theirs);
    stranger.get(&our_delivery_under_theirs).await.refused(404, "not_found");
    stranger.post(&format!("{our_delivery_under_theirs}/redeliver"), json!({})).await.refused(404, "not_found");
    assert_eq!(app.api.get(ours).await.expect(200)["name"], "Orders");
    assert_eq!(app.log(ours).await.len(), 1);
}

#[tokio::test]
async fn each_route_needs_its_scope() {
    let app = TestApp::start().await;
    let (reader, writer) = (with_scope(&app, Scope::WebhooksRead).await, with_scope(&app, Scope::WebhooksWrite).await);
    for route in every_route(&app, "link.created").await {
        let (allowed, refused, scope) = match route.kind {
            Kind::Read => (&reader, &writer, "webhooks:read"),
            _ => (&writer, &reader, "webhooks:write"),
        };
        assert!(route.call(refused).await.refused(403, "forbidden").contains(scope));
        route.call(allowed).await.expect(route.success);
    }
    let manager = with_scope(&app, Scope::WebhooksManage).await;
    for route in every_route(&app, "link.created").await {
        route.call(&manager).await.expect(route.success);
    }
}

#[tokio::test]
async fn a_profile_can_require_manage_even_to_read() {
    let app = TestApp::with_profile("userkit").await;
    let both = [Scope::WebhooksRead, Scope::WebhooksWrite];
    let partial = app.anonymous.with_key(&app.new_key(WORKSPACE, "admin@example.com", Role::Admin, &both).await);
    let manager = with_scope(&app, Scope::WebhooksManage).await;
    for route in every_route(&app, "contact.merged").await {
        assert!(route.call(&partial).await.refused(403, "forbidden").contains("webhooks:manage"));
        route.call(&manager).await.expect(route.success);
    }
}

#[tokio::test]
async fn a_key_stops_working_while_its_creator_is_demoted() {
    let app = TestApp::start().await;
    let (routes, admin) = (every_route(&app, "link.created").await, with_scope(&app, Scope::WebhooksManage).await);
    app.set_role(WORKSPACE, "admin@example.com", Role::Member).await;
    for route in &routes {
        route.call(&admin).await.refused(403, "forbidden");
    }
    app.set_role(WORKSPACE, "admin@example.com", Role::Admin).await;
    admin.get("/v1/webhooks").await.expect(200);
}

#[tokio::test]
async fn a_readable_secret_is_guarded_like_the_rest() {
    let app = TestApp::with_profile("userkit").await;
    let secret = format!("{}/secret", app.api.endpoint(json!({ "events": [] })).await);
    app.other_workspace("other", "userkit").await.get(&secret).await.refused(404, "not_found");
    with_scope(&app, Scope::WebhooksRead).await.get(&secret).await.refused(403, "forbidden");
    let admin = with_scope(&app, Scope::WebhooksManage).await;
    admin.get(&secret).await.expect(200);
    app.set_role(WORKSPACE, "admin@example.com", Role::Member).await;
    admin.get(&secret).await.refused(403, "forbidden");
}

#[tokio::test]
async fn a_missing_or_unknown_key_is_unauthorized() {
    let app = TestApp::start().await;
    let routes = every_route(&app, "link.created").await;
    let basic = app.anonymous.with("Authorization", &format!("Basic {OPERATOR_KEY}"));
    for api in [&app.anonymous, &app.anonymous.with_key("ck_unknown"), &app.anonymous.with_key(""), &basic] {
        for route in &routes {
            route.call(api).await.refused(401, "unauthorized");
        }
        api.put_workspace("new", json!({})).await.refused(401, "unauthorized");
        let reply = api.try_publish(json!({})).await;
        reply.refused(401, "unauthorized");
        assert_eq!(reply.headers["www-authenticate"], "Bearer");
    }
}

#[tokio::test]
async fn the_operator_acts_in_the_workspace_that_a_header_names() {
    let app = TestApp::start().await;
    let acting = app.operator.with("Carteiro-Workspace", WORKSPACE);
    for route in every_route(&app, "link.created").await {
        route.call(&app.operator).await.invalid("Carteiro-Workspace");
        route.call(&acting).await.expect(route.success);
    }
    app.operator.with("Carteiro-Workspace", "missing").get("/v1/webhooks").await.refused(404, "not_found");

    app.other_workspace("other", "shortn").await;
    app.api.with("Carteiro-Workspace", "other").get("/v1/webhooks").await.refused(403, "forbidden");
}

#[tokio::test]
async fn only_the_operator_provisions_and_the_publish_key_only_publishes() {
    let app = TestApp::start().await.restart_with("CARTEIRO_PUBLISH_KEY", "publish-only").await;
    let publisher = app.anonymous.with_key("publish-only");
    publisher.try_publish(json!({})).await.expect(202);
    publisher.with("Carteiro-Workspace", WORKSPACE).get("/v1/webhooks").await.refused(403, "forbidden");
    app.api.try_publish(json!({})).await.refused(403, "forbidden");
    app.api.post("/v1/events/batch", json!({ "events": [] })).await.refused(403, "forbidden");
    for api in [&publisher, &app.api] {
        api.put_workspace("new", json!({})).await.refused(403, "forbidden");
    }
}

#[tokio::test]
async fn with_no_operator_key_its_routes_refuse_everyone() {
    let app = TestApp::start().await.restart_with("CARTEIRO_OPERATOR_KEY", "").await;
    for api in [&app.operator, &app.anonymous.with("Authorization", "Bearer  ")] {
        api.try_publish(json!({})).await.refused(401, "unauthorized");
        api.put_workspace("new", json!({})).await.refused(401, "unauthorized");
    }
}

#[tokio::test]
async fn only_a_hash_of_a_key_is_stored() {
    let app = TestApp::start().await;
    let key = app.new_key(WORKSPACE, "admin@example.com", Role::Admin, Scope::ALL).await;
    assert_eq!(app.collections_holding("admin@example.com").await, ["api_keys", "audit_log", "members"]);
    assert_eq!(app.collections_holding(&key[3..]).await, [""; 0]);
}
