use carteiro_model::{Role, Scope};
use serde_json::json;

use super::{INVITATIONS, MEMBERS, Organization};
use crate::harness::{TestApp, WORKSPACE, column, merged, sorted};

#[tokio::test]
async fn a_role_changes_with_one_event_by_whatever_route() {
    let app = Organization::start().await;
    let member = app.member("dev@example.com", Role::Member).await;
    for _ in 0..2 {
        let changed = app.api.patch(&member, json!({ "role": " Admin " })).await.expect(200);
        let id = member.rsplit('/').next();
        assert_eq!(
            changed,
            json!({ "id": id, "email": "dev@example.com", "role": "admin", "created_at": app.clock.now() })
        );
        let read = merged(changed, json!({ "status": "active", "ended_at": null }));
        assert_eq!(app.api.get(&member).await.expect(200), read);
    }
    for role in ["admin", "member", "member"] {
        app.portal_link(json!({ "email": " DEV@example.com", "role": role })).await;
    }
    app.operator.put_workspace(WORKSPACE, json!({ "ownerEmail": "Dev@Example.com" })).await.expect(200);
    assert_eq!(app.heard().await, ["member.role_changed"; 3]);
    let pages = app.api.pages(&format!("{MEMBERS}?limit=1")).await;
    assert_eq!(column(&pages.concat(), "email"), ["dev@example.com", "owner@example.com"]);
}

#[tokio::test]
async fn the_event_says_whether_a_member_was_removed_or_left() {
    let app = Organization::start().await;
    let removed = app.member("admin@example.com", Role::Admin).await;
    let (session, key) = (app.signed_in(json!({})).await, app.acting_as("admin@example.com", Role::Admin).await);
    app.api.delete(&removed).await.expect(204);
    app.api.delete(&removed).await.refused(404, "not_found");
    assert_eq!((session.status().await, key.get(MEMBERS).await.status), (401, 403));

    let leaving = app.member("leaving@example.com", Role::Admin).await;
    app.acting_as("leaving@example.com", Role::Admin).await.delete(&leaving).await.expect(204);
    let plain = app.signed_in(json!({ "email": "plain@example.com", "role": "member" })).await;
    assert_eq!(
        plain.submit("/settings/members", "leave_workspace", "").await.header("location"),
        format!("/sign-in?as={}&done=done-left&lang=en", plain.account())
    );

    assert_eq!(app.heard().await, ["member.removed"; 3]);
    assert_eq!(
        column(&app.live.events(), "data"),
        ["removed", "left", "left"].map(|reason| json!({ "reason": reason }))
    );
}

#[tokio::test]
async fn the_last_owner_stays_and_only_an_owner_changes_an_owner() {
    let app = Organization::start().await;
    let (owner, member) =
        (app.member("owner@example.com", Role::Owner).await, app.member("dev@example.com", Role::Member).await);
    for api in [&app.api, &app.operator.with("Carteiro-Workspace", WORKSPACE)] {
        for reply in [api.delete(&owner).await, api.patch(&owner, json!({ "role": "admin" })).await] {
            assert!(reply.refused(409, "conflict").contains("at least one owner"));
        }
    }
    app.member("second@example.com", Role::Owner).await;
    let admin = app.acting_as("admin@example.com", Role::Admin).await;
    for reply in [
        admin.delete(&owner).await,
        admin.patch(&owner, json!({ "role": "admin" })).await,
        admin.patch(&member, json!({ "role": "owner" })).await,
        admin.invite("new@example.com", "owner").await,
    ] {
        assert!(reply.refused(403, "forbidden").contains("Only an owner"));
    }
    for body in [json!({}), json!({ "role": "boss" })] {
        admin.patch(&member, body).await.invalid("role");
    }
    assert_eq!(app.heard().await, [""; 0]);
    admin.patch(&member, json!({ "role": "admin" })).await.expect(200);
    admin.delete(&member).await.expect(204);
}

#[tokio::test]
async fn of_two_who_remove_each_other_or_leave_at_once_only_one_goes() {
    for (role, leaves) in [(Role::Admin, false), (Role::Owner, true)] {
        let app = Organization::start().await;
        let emails = [if leaves { "owner@example.com" } else { "first@example.com" }, "second@example.com"];
        let (first, second) = (app.acting_as(emails[0], role).await, app.acting_as(emails[1], role).await);
        let paths = [app.member(emails[0], role).await, app.member(emails[1], role).await];
        let (one, other) =
            tokio::join!(first.delete(&paths[usize::from(!leaves)]), second.delete(&paths[usize::from(leaves)]));
        assert_eq!(sorted([one.status, other.status]), [204, if leaves { 409 } else { 403 }]);
        assert_eq!(app.heard().await, ["member.removed"]);
    }
}

#[tokio::test]
async fn members_and_invitations_need_their_scope_and_stay_in_their_workspace() {
    let app = Organization::start().await;
    let member = app.member("dev@example.com", Role::Member).await;
    let invitation = app.api.invite("new@example.com", "member").await.expect(201)["id"]
        .as_str()
        .map(|id| format!("{INVITATIONS}/{id}"))
        .unwrap();
    let unscoped =
        app.new_key(WORKSPACE, "owner@example.com", Role::Owner, &[Scope::WebhooksManage, Scope::ContactsWrite]).await;
    let (unscoped, stranger) = (app.anonymous.with_key(&unscoped), app.other_workspace("other", "userkit").await);
    let role = r#"{"role":"admin"}"#;
    let by_id = [
        ("GET", &member, ""),
        ("PATCH", &member, role),
        ("DELETE", &member, ""),
        ("GET", &invitation, ""),
        ("DELETE", &invitation, ""),
    ];
    for (method, path, body) in by_id {
        assert!(unscoped.send(method, path, body).await.refused(403, "forbidden").contains("members:write"));
        stranger.send(method, path, body).await.refused(404, "not_found");
    }
    for (method, path) in [("GET", MEMBERS), ("GET", INVITATIONS), ("POST", INVITATIONS)] {
        unscoped.send(method, path, "").await.refused(403, "forbidden");
    }
    assert_eq!((stranger.list(MEMBERS).await.len(), stranger.list(INVITATIONS).await.len()), (1, 0));
    assert_eq!(app.heard().await, ["member.invited"]);
}

#[tokio::test]
async fn a_plain_member_sees_who_belongs_but_no_invitations() {
    let app = Organization::start().await;
    app.api.invite("invited@example.com", "member").await.expect(201);
    let page = app.signed_in(json!({ "role": "member" })).await.0.get("/settings/members").await;
    assert!(page.status == 200 && page.text.contains("owner@example.com"));
    assert!(!page.text.contains("invited@example.com") && !page.text.contains("panel=invite"));
    assert_eq!(app.anonymous.get("/settings/members").await.status, 401);
}

#[tokio::test]
async fn a_workspace_whose_catalog_lacks_these_events_manages_its_members_without_them() {
    let app = TestApp::start().await;
    app.api.endpoint(json!({})).await;
    app.api.invite("new@example.com", "member").await.expect(201);
    let member = format!("{MEMBERS}/{}", app.set_role(WORKSPACE, "dev@example.com", Role::Member).await.id);
    app.api.patch(&member, json!({ "role": "admin" })).await.expect(200);
    app.api.delete(&member).await.expect(204);
    assert_eq!(app.count("outbox").await, 0);
}
