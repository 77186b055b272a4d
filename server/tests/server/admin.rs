//! The operator's routes for workspaces, keys and members.

use std::time::Duration;

use carteiro_model::Role;
use serde_json::json;

use crate::harness::{TestApp, WORKSPACE, column, text};

const ALL: &str = "/v1/admin/workspaces";
const KEYS: &str = "/v1/admin/workspaces/acme/api-keys";
const MEMBERS: &str = "/v1/admin/workspaces/acme/members";

#[tokio::test]
async fn workspaces_are_listed_newest_first_in_pages_also_when_made_at_the_same_time() {
    let app = TestApp::start().await;
    app.clock.advance(Duration::from_secs(1));
    for id in ["a1", "a3", "a2"] {
        app.operator.put_workspace(id, json!({ "webhooksEnabled": false })).await.expect(201);
    }
    let pages = app.operator.pages(&format!("{ALL}?limit=2")).await;
    assert_eq!(pages.iter().map(|page| column(page, "id")).collect::<Vec<_>>(), [["a3", "a2"], ["a1", WORKSPACE]]);
    assert_eq!(column(&pages[1], "sending"), [false, true]);
    assert_eq!(app.operator.get(&format!("{ALL}/a1")).await.expect(200), pages[1][0]);
    app.operator.get(&format!("{ALL}/nobody")).await.refused(404, "not_found");
    app.operator.get(&format!("{ALL}?cursor=a1")).await.invalid("cursor");
}

#[tokio::test]
async fn a_key_is_shown_once_has_its_scopes_and_stops_when_revoked() {
    let app = TestApp::start().await;
    let (once, asked) = (app.operator.with("Idempotency-Key", "one"), json!({ "scopes": ["webhooks:read"] }));
    let created = once.post(KEYS, asked.clone()).await.expect(201);
    assert_eq!(once.post(KEYS, asked).await.expect(201), created);
    let reader = app.anonymous.with_key(&text(&created["key"]));
    reader.get("/v1/webhooks").await.expect(200);
    reader.try_endpoint(json!({})).await.refused(403, "forbidden");

    let listed = app.operator.get(KEYS).await;
    assert_eq!(column(&app.operator.list(KEYS).await, "creatorEmail"), ["owner@example.com"; 2]);
    assert!(listed.text.contains(&text(&created["id"])) && !listed.text.contains(&text(&created["key"])));
    app.other_workspace("other", "shortn").await;
    let path = format!("{KEYS}/{}", text(&created["id"]));
    app.operator.delete(&path.replace(WORKSPACE, "other")).await.refused(404, "not_found");
    app.operator.delete(&path).await.expect(204);
    reader.get("/v1/webhooks").await.refused(401, "unauthorized");
}

#[tokio::test]
async fn a_keys_scopes_and_creator_are_checked() {
    let app = TestApp::start().await;
    app.set_role(WORKSPACE, "plain@example.com", Role::Member).await;
    for scopes in [json!(null), json!([]), json!(["everything"])] {
        app.operator.post(KEYS, json!({ "scopes": scopes })).await.invalid("scopes");
    }
    for creator in ["plain@example.com", "stranger@example.com", "nonsense"] {
        app.operator
            .post(KEYS, json!({ "scopes": ["webhooks:read"], "creatorEmail": creator }))
            .await
            .invalid("creatorEmail");
    }
    app.operator
        .post(&KEYS.replace(WORKSPACE, "nobody"), json!({ "scopes": ["webhooks:read"] }))
        .await
        .refused(404, "not_found");
}

#[tokio::test]
async fn removing_a_member_ends_their_session_and_keys_but_the_last_owner_stays() {
    let app = TestApp::start().await;
    let admin = app.signed_in(json!({})).await;
    let asked = json!({ "scopes": ["webhooks:manage"], "creatorEmail": " Admin@Example.com " });
    let key = app.anonymous.with_key(&text(&app.operator.post(KEYS, asked).await.expect(201)["key"]));
    let members = app.operator.list(MEMBERS).await;
    assert_eq!(column(&members, "role"), ["admin", "owner"]);
    assert_eq!(members[0]["createdAt"], json!(app.clock.now()));

    app.operator.delete(&format!("{MEMBERS}/{}", text(&members[0]["id"]))).await.expect(204);
    app.operator.delete(&format!("{MEMBERS}/{}", text(&members[1]["id"]))).await.refused(409, "conflict");
    key.get("/v1/webhooks").await.refused(403, "forbidden");
    assert_ne!(admin.status().await, 200);
}
