use std::time::Duration;

use carteiro_model::{Role, Scope};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Organization;
use crate::harness::{Api, Reply, TestApp, WORKSPACE, column, merged, sorted, text};

/// The routes that name a contact come last.
async fn every_route(api: &Api, contact: &str, other: &str) -> [Reply; 8] {
    [
        api.get("/v1/contacts").await,
        api.get("/v1/contacts/usage").await,
        api.post("/v1/contacts", json!({})).await,
        api.get(&format!("/v1/contacts/{contact}")).await,
        api.get(&format!("/v1/contacts/{contact}/sessions")).await,
        api.identify(contact, "new@example.com").await,
        api.sign_in(contact).await,
        api.merge(contact, other).await,
    ]
}

#[tokio::test]
async fn a_visitor_is_identified_once_however_its_address_is_typed() {
    let app = Organization::start().await;
    let visitor = app.api.post("/v1/contacts", json!({})).await.expect(201);
    let id = text(&visitor["id"]);
    let expected = json!({
        "id": id, "environment": "live", "email": null, "merged_into": null, "last_signed_in_at": null,
        "created_at": app.clock.now(),
    });
    assert_eq!((&visitor, app.heard().await.len()), (&expected, 0));

    let spellings = ["ana@example.com", " Ana@Example.COM ", "ANA@EXAMPLE.COM", "ana@example.com\t"];
    for reply in join_all(spellings.map(|email| app.api.identify(&id, email))).await {
        assert_eq!(reply.expect(200), merged(expected.clone(), json!({ "email": "ana@example.com" })));
    }
    app.api.identify(&id, "other@example.com").await.refused_on(409, "conflict", "email");
    app.api.identify(&id, "nobody").await.invalid("email");
    assert_eq!(app.heard().await, ["contact.identified"]);
}

#[tokio::test]
async fn contacts_are_listed_by_environment_and_address() {
    let app = Organization::start().await;
    let (first, rehearsed, last) =
        (app.api.contact("live").await, app.api.contact(" TEST ").await, app.api.visitor("live").await);
    let found =
        async |query: &str| column(&app.api.pages(&format!("/v1/contacts?limit=1&{query}")).await.concat(), "id");
    assert_eq!(found("").await, [last.as_str(), &rehearsed, &first]);
    assert_eq!(found("environment=live").await, [last.as_str(), &first]);
    assert_eq!(found(&format!("email=+{}@EXAMPLE.com", rehearsed.to_uppercase())).await, [rehearsed]);
    app.api.get("/v1/contacts?environment=staging").await.invalid("environment");
    app.api.post("/v1/contacts", json!({ "environment": "staging" })).await.invalid("environment");
}

#[tokio::test]
async fn only_an_identified_contact_signs_in_and_each_sign_in_is_an_event() {
    let app = Organization::start().await;
    assert!(
        app.api.sign_in(&app.api.visitor("live").await).await.refused(409, "conflict").contains("identify it first")
    );
    let contact = app.api.contact("live").await;
    let sessions = format!("/v1/contacts/{contact}/sessions");
    for (field, value) in [
        ("method", json!(" ")),
        ("ip", json!("somewhere")),
        ("user_agent", json!("x".repeat(2_049))),
        ("user_agent", json!("a\nb")),
    ] {
        app.api.post(&sessions, merged(json!({ "method": "password" }), json!({ field: value }))).await.invalid(field);
    }
    let bare = app.api.sign_in(&contact).await.expect(201);
    let full = app
        .api
        .post(&sessions, json!({ "method": " oauth ", "ip": " 2001:DB8::1", "user_agent": "Agent/1" }))
        .await
        .expect(201);
    let details = json!({ "method": "oauth", "ip": "2001:db8::1", "user_agent": "Agent/1" });
    assert_eq!(
        full,
        merged(details.clone(), json!({ "id": full["id"], "contact_id": contact, "created_at": app.clock.now() }))
    );
    assert_eq!(app.api.list(&sessions).await, [full, bare]);

    assert_eq!(app.heard().await, ["contact.identified", "contact.signed_in", "contact.signed_in"]);
    assert_eq!(
        column(&app.live.events()[1..], "data"),
        [json!({ "method": "password", "ip": null, "user_agent": null }), details]
    );
    app.clock.advance(Duration::from_hours(30 * 24));
    assert!(app.api.list(&sessions).await.is_empty());
}

/// With no encryption key the gate is closed, so the events wait in the outbox.
#[tokio::test]
async fn an_idempotency_key_makes_one_contact_and_one_sign_in_even_with_no_encryption_key() {
    let Organization { app, .. } = Organization::start().await;
    let app = app.restart_with("WEBHOOK_SECRET_KEY", "").await;
    let keyed = app.api.with("Idempotency-Key", "once");
    let contacts = join_all((0..4).map(|_| keyed.contact("live"))).await;
    assert_eq!(contacts, [contacts[0].as_str(); 4]);
    let sessions = join_all((0..4).map(|_| keyed.sign_in(&contacts[0]))).await;
    assert!(sessions.iter().all(|session| session.expect(201) == sessions[0].expect(201)));
    keyed.post("/v1/contacts", json!({ "environment": "test" })).await.refused(409, "idempotency_conflict");
    assert_eq!(
        [app.count("contacts").await, app.count("contact_sessions").await, app.count("outbox").await],
        [1, 1, 2]
    );
}

#[tokio::test]
async fn a_merged_contact_points_to_its_survivor_and_changes_no_more() {
    let app = Organization::start().await;
    let (absorbed, survivor, third) =
        (app.api.contact("live").await, app.api.contact("live").await, app.api.visitor("live").await);
    for _ in 0..2 {
        assert_eq!(app.api.merge(&absorbed, &format!(" {survivor} ")).await.expect(200)["merged_into"], survivor);
    }
    assert_eq!(app.api.get(&format!("/v1/contacts/{survivor}")).await.expect(200)["merged_into"], Value::Null);
    for reply in [
        app.api.sign_in(&absorbed).await,
        app.api.identify(&absorbed, "new@example.com").await,
        app.api.merge(&absorbed, &third).await,
        app.api.merge(&third, &absorbed).await,
    ] {
        assert!(reply.refused(409, "conflict").contains(&format!("merged into {survivor}")));
    }
    assert_eq!(app.heard().await[2..], ["contact.merged"]);
}

#[tokio::test]
async fn the_survivor_takes_the_sessions_and_an_address_if_it_has_none() {
    let app = Organization::start().await;
    let (first, visitor, last) =
        (app.api.contact("live").await, app.api.visitor("live").await, app.api.contact("live").await);
    let read = async |path: &str| app.api.get(&format!("/v1/contacts/{path}")).await.expect(200);
    let sessions_of = async |contact| column(&app.api.list(&format!("/v1/contacts/{contact}/sessions")).await, "id");
    let mut sessions = vec![app.api.sign_in(&first).await.expect(201)["id"].clone()];
    let heard = app.heard().await.len();

    for _ in 0..2 {
        app.api.merge(&first, &visitor).await.expect(200);
    }
    let survivor = read(&visitor).await;
    assert_eq!(
        json!([survivor["email"], survivor["last_signed_in_at"]]),
        json!([format!("{first}@example.com"), app.clock.now()])
    );
    assert_eq!(app.heard().await[heard..], ["contact.merged", "contact.identified"]);
    assert_eq!(app.live.events()[heard + 1]["aggregate"]["id"], visitor);
    for contact in [&visitor, &last] {
        sessions.insert(0, app.api.sign_in(contact).await.expect(201)["id"].clone());
    }

    app.api.merge(&visitor, &last).await.expect(200);
    assert_eq!(read(&last).await["email"], format!("{last}@example.com"));
    assert_eq!(
        [sessions_of(&first).await, sessions_of(&visitor).await, sessions_of(&last).await],
        [vec![], vec![], sessions]
    );
    assert_eq!(app.heard().await[heard + 4..], ["contact.merged"]);
    assert_eq!(read("usage").await["active_contacts"], 1);
}

#[tokio::test]
async fn a_sign_in_during_a_merge_is_refused_or_goes_to_the_survivor() {
    let app = Organization::start().await;
    let (absorbed, survivor) = (app.api.contact("live").await, app.api.visitor("live").await);
    let (sign_ins, merge) =
        tokio::join!(join_all((0..6).map(|_| app.api.sign_in(&absorbed))), app.api.merge(&absorbed, &survivor));
    merge.expect(200);
    let accepted = sign_ins.iter().filter(|reply| reply.status == 201).count();
    assert!(sign_ins.iter().all(|reply| [201, 409].contains(&reply.status)));
    assert_eq!(app.api.list(&format!("/v1/contacts/{survivor}/sessions")).await.len(), accepted);
}

#[tokio::test]
async fn a_merge_into_itself_another_environment_or_another_workspace_is_refused() {
    let app = Organization::start().await;
    let (live, test) = (app.api.visitor("live").await, app.api.visitor("test").await);
    let foreign = app.other_workspace("other", "userkit").await.visitor("live").await;
    assert!(app.api.merge(&live, &live).await.invalid("into").contains("another contact"));
    for (contact, into) in [(&live, &test), (&test, &live)] {
        assert!(app.api.merge(contact, into).await.invalid("into").contains("same environment"));
    }
    for into in ["", "ep_1"] {
        app.api.merge(&live, into).await.invalid("into");
    }
    app.api.merge(&live, &foreign).await.refused_on(404, "not_found", "into");
    assert_eq!(column(&app.api.list("/v1/contacts").await, "merged_into"), [Value::Null, Value::Null]);
    assert_eq!(app.heard().await, [""; 0]);
}

#[tokio::test]
async fn two_contacts_merged_into_each_other_at_once_leave_one() {
    let app = Organization::start().await;
    let (one, other) = (app.api.visitor("live").await, app.api.visitor("live").await);
    let (there, back) = tokio::join!(app.api.merge(&one, &other), app.api.merge(&other, &one));
    assert_eq!((sorted([there.status, back.status]), app.heard().await.len()), (vec![200, 409], 1));
}

#[tokio::test]
async fn contacts_need_their_source_their_scope_and_a_profile_with_their_events() {
    let app = TestApp::with_profile("userkit").await;
    let (contact, other) = (app.api.visitor("live").await, app.api.visitor("live").await);
    let unscoped =
        app.new_key(WORKSPACE, "owner@example.com", Role::Owner, &[Scope::WebhooksManage, Scope::MembersWrite]).await;
    for (api, cause) in [
        (app.anonymous.with_key(&unscoped), "contacts:write"),
        (app.other_workspace("links", "shortn").await, "profile"),
    ] {
        for reply in every_route(&api, &contact, &other).await {
            assert!(reply.refused(403, "forbidden").contains(cause));
        }
    }
    let strangers = every_route(&app.other_workspace("other", "userkit").await, &contact, &other).await;
    assert_eq!(strangers[0].expect(200)["data"], json!([]));
    assert_eq!(strangers.map(|reply| reply.status)[3..], [404; 5]);

    let app = app.restart_with("CARTEIRO_SOURCES", "links").await;
    assert_eq!(every_route(&app.api, &contact, &other).await.map(|reply| reply.status), [404; 8]);
    app.api.invite("new@example.com", "member").await.expect(201);
    let app = app.restart_with("CARTEIRO_SOURCES", " links, Contacts ").await;
    assert_eq!(
        every_route(&app.api, &contact, &other).await.map(|reply| reply.status),
        [200, 200, 201, 200, 200, 200, 201, 200]
    );
}
