//! What a profile turns off is refused as well as hidden.

use carteiro_model::Role;
use serde_json::json;

use super::{KEYS, LIST, MEMBERS, profile_with, start_with};
use crate::harness::{WORKSPACE, path_of, text};

#[tokio::test]
async fn with_members_off_only_the_operator_manages_them() {
    let app = start_with("").await;
    let invitation = json!({ "email": "a@example.com", "role": "admin" });
    let link =
        path_of(&text(&app.api.post("/v1/organization/invitations", invitation.clone()).await.expect(201)["url"]));
    let member = app.set_role(WORKSPACE, "b@example.com", Role::Member).await.id;
    let app = app.reconfigured(&profile_with("members = false")).await;
    let admin = app.signed_in(json!({})).await;

    let key_form = admin.0.get(&format!("{KEYS}?panel=new")).await.text;
    assert!(
        !key_form.contains(MEMBERS)
            && !key_form.contains(r#"value="members:write""#)
            && key_form.contains("webhooks:read")
    );
    assert_eq!(admin.0.get(MEMBERS).await.status, 403);
    for (function, fields) in [
        ("invite_member", "email=c@example.com&role=member&locale=en".into()),
        ("change_role", format!("id={member}&role=admin")),
        ("remove_member", format!("id={member}")),
        ("leave_workspace", String::new()),
    ] {
        assert_eq!(admin.call(function, &fields).await.status, 403, "{function}");
    }
    assert!(app.api.get("/v1/organization/members").await.refused(403, "forbidden").contains("portal.members = false"));
    app.api.post("/v1/organization/invitations", invitation).await.refused(403, "forbidden");
    assert_eq!([app.anonymous.get(&link).await.status, app.browser().0.send("POST", &link, "").await.status], [410; 2]);

    let operator = app.operator.with("Carteiro-Workspace", WORKSPACE);
    operator.delete(&format!("/v1/organization/members/{member}")).await.expect(204);
    assert_eq!(app.count("members").await, 2);
}

#[tokio::test]
async fn with_api_keys_off_only_the_operator_manages_them() {
    let app = start_with("api_keys = false").await;
    let (admin, keys) = (app.signed_in(json!({})).await, format!("/v1/admin/workspaces/{WORKSPACE}/api-keys"));
    let issued = app.operator.post(&keys, json!({ "scopes": ["webhooks:read"] })).await.expect(201);
    assert!(!admin.0.get(LIST).await.text.contains(KEYS));
    assert_eq!(admin.0.get(KEYS).await.status, 403);
    assert_eq!(admin.call("create_key", "scopes[]=webhooks:read").await.status, 403);
    assert_eq!(admin.call("revoke_key", &format!("id={}", text(&issued["id"]))).await.status, 403);
    app.anonymous.with_key(&text(&issued["key"])).get("/v1/webhooks").await.expect(200);
    assert_eq!(app.operator.list(&keys).await.len(), 2);
}

#[tokio::test]
async fn with_mail_sign_in_off_no_link_to_its_workspaces_is_mailed() {
    let (app, mailpit) = start_with("mail_sign_in = false").await.with_mail().await;
    assert!(!app.anonymous.get("/sign-in").await.text.contains("<form"));
    assert_eq!(app.browser().0.send("POST", "/sign-in", "email=owner@example.com").await.status, 403);

    app.operator.put_workspace("other", json!({ "name": "Other", "profile": "shortn" })).await.expect(201);
    assert!(
        app.anonymous
            .get("/sign-in?profile=shortn")
            .await
            .text
            .contains(r#"action="/sign-in?lang=en&amp;profile=shortn""#)
    );
    app.browser().0.send("POST", "/sign-in?profile=shortn", "email=owner@example.com").await;
    let mail = mailpit.wait_for(1).await.remove(0).text;
    assert!(mail.matches("/sign-in/").count() == 1 && mail.contains("Other"), "{mail}");
}
