use carteiro_model::{Role, text::Email};
use serde_json::{Value, json};

use crate::harness::{TestApp, WORKSPACE, text};

#[tokio::test]
async fn a_workspace_is_created_and_then_updated_under_the_applications_id() {
    let app = TestApp::start().await;
    let typed = json!({ "name": " Café ", "ownerEmail": " Dona@Example.COM ", "ownerLocale": "pt-BR" });
    let created = app.operator.put_workspace("Team_7-b", typed).await.expect(201);
    let expected = json!({
        "id": "Team_7-b", "name": "Café", "profile": "shortn", "ownerEmail": "dona@example.com", "ownerLocale": "pt",
        "notifyEmails": [], "uid": null, "metadata": {}, "rateLimit": null,
        "webhooksEnabled": true, "contactLimit": null, "customDomains": false, "qrQuota": 1000, "retentionDays": null, "createdAt": app.clock.now(),
    });
    assert_eq!(created, expected);

    let change = json!({ "name": "Bar", "ownerEmail": "dona@example.com", "webhooksEnabled": false, "contactLimit": 5, "customDomains": true, "qrQuota": 0 });
    let updated = app.operator.put_workspace("Team_7-b", change.clone()).await.expect(200);
    assert_eq!(updated, crate::harness::merged(expected, change));
    assert_eq!(app.count("members").await, 2);
}

#[tokio::test]
async fn a_workspace_needs_no_owner() {
    let app = TestApp::with_profile("userkit").await;
    let (path, fields) = ("/v1/admin/workspaces/new", json!({ "name": "New", "profile": "userkit" }));
    for status in [201, 200] {
        assert_eq!(app.operator.put(path, fields.clone()).await.expect(status)["ownerEmail"], Value::Null);
    }
    assert_eq!((app.operator.get(path).await.status, app.count("members").await), (200, 1));
    app.operator
        .post(&format!("{path}/api-keys"), json!({ "scopes": ["webhooks:manage"] }))
        .await
        .invalid("creatorEmail");

    app.operator.put(&format!("/v1/admin/workspaces/{WORKSPACE}"), json!({ "name": "Renamed" })).await.expect(200);
    assert_eq!(app.api.list("/v1/organization/members").await[0]["role"], "owner");
}

#[tokio::test]
async fn the_profile_is_fixed_at_creation() {
    let app = TestApp::with_profile("userkit").await;
    let other = app.operator.put_workspace(WORKSPACE, json!({ "profile": "shortn" })).await;
    other.refused_on(409, "conflict", "profile");
    assert_eq!(app.operator.put_workspace(WORKSPACE, json!({})).await.expect(200)["profile"], "userkit");
}

#[tokio::test]
async fn a_bad_workspace_is_refused_by_field() {
    let app = TestApp::start().await;
    for (field, value) in [
        ("name", json!("")),
        ("name", json!("a\0b")),
        ("name", json!("x".repeat(201))),
        ("profile", json!("other")),
        ("ownerEmail", json!("nobody")),
        ("notifyEmails", json!("a@example.com")),
        ("notifyEmails", json!(vec!["a@example.com"; 21])),
        ("ownerLocale", json!("xx")),
        ("webhooksEnabled", json!("yes")),
        ("contactLimit", json!(0)),
        ("contactLimit", json!(1.5)),
        ("customDomains", json!(1)),
        ("qrQuota", json!(-1)),
        ("endpoints", json!({})),
    ] {
        app.operator.put_workspace("new", json!({ field: value })).await.invalid(field);
    }
    for id in ["a%00b", "a.b", "%FF", &"x".repeat(65)] {
        app.operator.put_workspace(id, json!({})).await.invalid("id");
    }
    app.operator.put_workspace("new", json!({ "plan": "pro" })).await.refused_on(422, "unknown_field", "plan");
    assert_eq!((app.count("workspaces").await, app.count("members").await), (1, 1));
}

#[tokio::test]
async fn concurrent_puts_make_one_workspace() {
    let app = TestApp::start().await;
    let replies = futures_util::future::join_all((0..8).map(|_| app.operator.put_workspace("new", json!({})))).await;
    assert_eq!(
        crate::harness::sorted(replies.iter().map(|reply| reply.status)),
        [200, 200, 200, 200, 200, 200, 200, 201]
    );
    assert_eq!(app.count("members").await, 2);
}

#[tokio::test]
async fn the_last_owner_cannot_step_down() {
    let app = TestApp::start().await;
    let (workspace, owner) = (WORKSPACE.parse().unwrap(), Email::parse(Some("owner@example.com")).unwrap());
    let refusal = app.services.accounts.set_member(&workspace, &owner, Role::Admin, None).await.unwrap_err();
    assert_eq!(refusal.to_string(), "A workspace must keep at least one owner.");
}

#[tokio::test]
async fn the_command_line_creates_a_workspace_with_a_working_key() {
    let app = TestApp::start().await;
    let create = |more: &[&str]| app.run(&[&["workspace", "create", "--name", "Shop", "--owner"], more].concat());

    let printed = create(&["a@example.com", "--id", "shop", "--profile", "userkit", "--json"]).output().await;
    let printed: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(printed["workspaceId"], "shop");
    app.anonymous.with_key(&text(&printed["apiKey"])).try_endpoint(json!({ "events": [] })).await.expect(201);

    let printed = create(&["a@example.com"]).output().await;
    let key = printed.lines().find_map(|line| line.strip_prefix("apiKey: ")).unwrap();
    app.anonymous.with_key(key).try_endpoint(json!({})).await.expect(201);

    assert!(create(&["a@example.com", "--id", "shop"]).complaint().await.contains("`--id` is already taken"));
    assert!(create(&["nobody"]).complaint().await.contains("`--owner` must be an email address"));
    assert!(create(&["a@example.com", "--profile", "x"]).complaint().await.contains("shortn, userkit"));
}
