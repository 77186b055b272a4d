use carteiro_model::Role;
use carteiro_testkit::Receiver;
use serde_json::{Value, json};

use super::{Listener, MEMBERS, Organization, WEBHOOKS};
use crate::{
    examples::assert_each_example_has_the_shape_of_its_deliveries,
    harness::{TestApp, WORKSPACE, column, sorted, text},
    sending::is_signed_with,
};

fn names(object: &Value) -> Vec<&String> {
    sorted(object.as_object().unwrap().keys())
}

#[tokio::test]
async fn every_type_fires_from_its_own_change_signed_and_as_documented() {
    let (app, receiver) = (TestApp::start().await, Receiver::start().await);
    let fields = json!({ "profile": "userkit", "contactLimit": 1, "endpoints": [{ "url": receiver.url() }] });
    let created = app.operator.put_workspace("shop", fields).await.expect(201);
    let api = app.operator.with("Carteiro-Workspace", "shop");
    let invited = api.invite("new@example.com", "admin").await.expect(201);
    app.browser().redeem(&text(&invited["url"])).await;
    let member = api.list(MEMBERS).await[0]["id"].clone();
    api.patch(&format!("{MEMBERS}/{}", text(&member)), json!({ "role": "member" })).await.expect(200);
    api.delete(&format!("{MEMBERS}/{}", text(&member))).await.expect(204);
    let (contact, visitor) = (api.contact("live").await, api.visitor("live").await);
    let details = json!({ "method": "magic_link", "ip": "203.0.113.7", "user_agent": "Ação/1.0 \"quoted\"" });
    api.post(&format!("/v1/contacts/{contact}/sessions"), details.clone()).await.expect(201);
    api.merge(&visitor, &contact).await.expect(200);
    app.deliver_due().await;

    let listener = Listener { receiver, path: String::new(), secret: created["endpoints"][0]["secret"].clone() };
    let facts = |event: &Value| {
        json!([
            event["type"],
            event["environment"],
            event["aggregate"]["type"],
            event["aggregate"]["id"],
            event["data"]
        ])
    };
    assert_eq!(
        listener.events().iter().map(facts).collect::<Vec<_>>(),
        [
            json!(["organization.created", null, "organization", "shop", {}]),
            json!(["member.invited", null, "invitation", invited["id"], {}]),
            json!(["member.role_changed", null, "membership", member, {}]),
            json!(["member.removed", null, "membership", member, { "reason": "removed" }]),
            json!(["contact.identified", "live", "contact", contact, {}]),
            json!(["contact.signed_in", "live", "contact", contact, details]),
            json!(["organization.usage_threshold_reached", null, "organization", "shop", { "threshold": 80 }]),
            json!(["organization.usage_threshold_reached", null, "organization", "shop", { "threshold": 100 }]),
            json!(["contact.merged", "live", "contact", visitor, { "into": contact }]),
        ]
    );

    let catalog = api.list(&format!("{WEBHOOKS}/events")).await;
    let mut fired = sorted(listener.types());
    fired.dedup();
    assert_eq!(sorted(column(&catalog, "type").iter().map(text)), fired);
    for request in listener.receiver.received() {
        let event = request.json();
        let entry = catalog.iter().find(|entry| entry["type"] == event["type"]).unwrap();
        assert_eq!(
            (&entry["aggregate"], names(&entry["example"])),
            (&event["aggregate"]["type"], names(&event["data"]))
        );
        assert!(is_signed_with(&request, "UserKit", &listener.secret));
        assert!(!request.text().contains('@'), "an address got into {event}");
    }
    api.post(&format!("{WEBHOOKS}/{}/test", text(&created["endpoints"][0]["id"])), json!({})).await.expect(202);
    app.deliver_due().await;
    assert_each_example_has_the_shape_of_its_deliveries(&app, "userkit", &listener.receiver.received()).await;
}

#[tokio::test]
async fn environments_never_mix_and_the_organization_is_live() {
    let app = Organization::start().await;
    let test = Listener::register(&app.api, json!({ "environment": "test" })).await;
    let narrow = Listener::register(&app.api, json!({ "subscribed_events": ["contact.signed_in"] })).await;
    let (real, rehearsed) = (app.api.contact("live").await, app.api.contact("test").await);
    app.api.sign_in(&rehearsed).await.expect(201);
    app.api.sign_in(&real).await.expect(201);
    app.api.invite("new@example.com", "member").await.expect(201);

    assert_eq!(app.heard().await, ["contact.identified", "contact.signed_in", "member.invited"]);
    assert_eq!(column(&app.live.events(), "environment"), [json!("live"), json!("live"), Value::Null]);
    assert_eq!(test.types(), ["contact.identified", "contact.signed_in"]);
    assert!(test.events().iter().all(|event| event["environment"] == "test" && event["aggregate"]["id"] == rehearsed));
    assert_eq!(narrow.events(), app.live.events()[1..2]);
}

#[tokio::test]
async fn with_no_subscriber_a_change_stores_no_event() {
    let app = TestApp::with_profile("userkit").await;
    let _elsewhere = Listener::register(&app.api, json!({ "environment": "test" })).await;
    app.api.sign_in(&app.api.contact("live").await).await.expect(201);
    app.api.invite("new@example.com", "member").await.expect(201);
    assert_eq!(app.count("outbox").await, 0);
}

/// MongoDB is made to refuse the event, which comes after each change has been written.
#[tokio::test]
async fn a_change_whose_event_cannot_be_stored_does_not_happen() {
    let app = Organization::start().await;
    let (visitor, contact) = (app.api.visitor("live").await, app.api.contact("live").await);
    let member = app.member("admin@example.com", Role::Admin).await;
    let state = async || {
        let lists = ["/v1/contacts", "/v1/contacts/usage", MEMBERS, super::INVITATIONS].map(|path| app.api.get(path));
        let lists = futures_util::future::join_all(lists).await.into_iter().map(|list| list.expect(200));
        (lists.collect::<Vec<_>>(), app.count("contact_sessions").await, app.count("workspaces").await)
    };
    let before = state().await;
    app.break_collection("outbox").await;

    let with_endpoint = json!({ "profile": "userkit", "endpoints": [{ "url": app.live.receiver.url() }] });
    for reply in [
        app.api.identify(&visitor, "new@example.com").await,
        app.api.sign_in(&contact).await,
        app.api.merge(&visitor, &contact).await,
        app.api.invite("new@example.com", "member").await,
        app.api.patch(&member, json!({ "role": "member" })).await,
        app.api.delete(&member).await,
        app.operator.put_workspace("new", with_endpoint).await,
    ] {
        reply.refused(503, "unavailable");
    }
    assert_eq!(state().await, before);
    assert_eq!(app.heard().await, ["contact.identified"]);
}

#[tokio::test]
async fn the_two_types_outside_the_catalog_can_be_neither_subscribed_to_nor_published() {
    let app = Organization::start().await;
    for name in ["webhook.test", "webhook.endpoint_disabled"] {
        let subscribed = app.api.patch(&app.live.path, json!({ "subscribed_events": [name] })).await;
        subscribed.refused_on(422, "unknown_event_type", "subscribed_events");
        let event = json!({ "workspaceId": WORKSPACE, "type": name, "data": {} });
        app.operator.post("/v1/events", event).await.refused_on(422, "unknown_event_type", "type");
    }
}
