use std::time::Duration;

use carteiro_model::{Role, limits};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{INVITATIONS, MEMBERS, Organization};
use crate::harness::{TestApp, WORKSPACE, column, merged, path_of, sorted, text};

const WEEK: Duration = Duration::from_hours(7 * 24);

impl Organization {
    /// The status of an invitation's page, which is 410 once its link is no good.
    async fn opens(&self, invited: &Value) -> u16 {
        self.anonymous.get(&path_of(&text(&invited["url"]))).await.status
    }
}

#[tokio::test]
async fn the_mailed_link_survives_being_opened_and_makes_one_member() {
    let (app, mailpit) = TestApp::with_profile("userkit").await.with_mail().await;
    let app = Organization::of(app).await;
    let typed = json!({ "email": " Nova@Example.COM ", "role": "admin", "locale": "pt-BR" });
    let invited = app.api.post(INVITATIONS, typed).await.expect(201);
    let (now, link) = (app.clock.now(), text(&invited["url"]));
    let listed = json!({ "id": invited["id"], "email": "nova@example.com", "role": "admin", "created_at": now, "expires_at": now + WEEK });
    assert_eq!(invited, merged(listed.clone(), json!({ "url": link })));
    let open = merged(listed.clone(), json!({ "status": "open", "membership_id": null, "ended_at": null }));
    assert_eq!(app.api.get(&format!("{INVITATIONS}/{}", text(&invited["id"]))).await.expect(200), open);
    assert_eq!(app.api.list(INVITATIONS).await, [listed]);
    assert_eq!(app.collections_holding(link.rsplit('/').next().unwrap()).await, [""; 0]);

    let mail = &mailpit.wait_for(1).await[0];
    assert_eq!([&mail.to, &mail.subject], ["nova@example.com", "Você recebeu um convite para Acme"]);
    assert!(mail.text.contains(&link) && mail.text.contains("Administrador"), "{}", mail.text);
    assert!(app.anonymous.get(&path_of(&mail.text)).await.text.contains("Aceitar convite"));
    assert_eq!(app.api.list(MEMBERS).await.len(), 1);

    let (browser, path) = (app.browser(), path_of(&link));
    let tries = join_all((0..4).map(|_| browser.0.send("POST", &path, ""))).await;
    assert_eq!(sorted(tries.iter().map(|reply| reply.status)), [303, 410, 410, 410]);
    assert_eq!(column(&app.api.list(MEMBERS).await, "role"), ["admin", "owner"]);
    assert_eq!((app.api.list(INVITATIONS).await.len(), app.heard().await), (0, vec!["member.invited".into()]));
}

#[tokio::test]
async fn it_lasts_seven_days_and_a_plain_member_lands_among_the_members() {
    let app = Organization::start().await;
    let (timely, late) = (
        app.api.invite("a@example.com", "member").await.expect(201),
        app.api.invite("b@example.com", "member").await.expect(201),
    );
    app.clock.advance(WEEK - Duration::from_millis(1));
    let member = app.browser().redeem_to(&text(&timely["url"]), "/settings/members").await;
    assert_eq!((member.0.get("/settings/members").await.status, member.status().await), (200, 403));
    app.clock.advance(Duration::from_millis(1));
    assert_eq!(app.browser().0.send("POST", &path_of(&text(&late["url"])), "").await.status, 410);
    assert!(app.api.list(INVITATIONS).await.is_empty());
    assert_ne!(app.api.invite("b@example.com", "member").await.expect(201)["id"], late["id"]);
    assert_eq!(app.heard().await, ["member.invited"; 3]);
}

#[tokio::test]
async fn inviting_again_renews_the_link_and_is_an_event_only_for_another_role() {
    let (app, mailpit) = TestApp::with_profile("userkit").await.with_mail().await;
    let app = Organization::of(app).await;
    let keyed = app.api.with("Idempotency-Key", "once");
    let first = keyed.invite("new@example.com", "member").await.expect(201);
    assert_eq!(keyed.invite("new@example.com", "member").await.expect(201), first);
    let renewed = app.api.invite(" NEW@example.com", "member").await.expect(201);
    assert_eq!((&renewed["id"], app.opens(&first).await, app.opens(&renewed).await), (&first["id"], 410, 200));
    assert_eq!(app.heard().await, ["member.invited"]);

    let raised = app.api.invite("new@example.com", "owner").await.expect(201);
    assert_eq!((app.opens(&renewed).await, app.heard().await.len(), mailpit.wait_for(3).await.len()), (410, 2, 3));
    let (admin, path) =
        (app.acting_as("admin@example.com", Role::Admin).await, format!("{INVITATIONS}/{}", text(&raised["id"])));
    admin.invite("new@example.com", "member").await.refused(403, "forbidden");
    admin.delete(&path).await.refused(403, "forbidden");
    assert_eq!(app.opens(&raised).await, 200);
    app.api.delete(&path).await.expect(204);
    assert_eq!(app.opens(&raised).await, 410);
}

#[tokio::test]
async fn it_ends_when_its_maker_loses_the_right_or_its_guest_joins_another_way() {
    let app = Organization::start().await;
    let maker = app.acting_as("maker@example.com", Role::Owner).await;
    let mut invited = Vec::new();
    for (email, role) in [("a@example.com", "owner"), ("b@example.com", "admin"), ("c@example.com", "member")] {
        invited.push(maker.invite(email, role).await.expect(201));
    }
    let others = app.api.invite("d@example.com", "owner").await.expect(201);
    let maker = app.member("maker@example.com", Role::Admin).await;
    app.set_role(WORKSPACE, "c@example.com", Role::Admin).await;
    assert_eq!(join_all(invited.iter().map(|invited| app.opens(invited))).await, [410, 200, 410]);
    app.api.delete(&maker).await.expect(204);
    assert_eq!((app.opens(&invited[1]).await, app.opens(&others).await), (410, 200));
}

#[tokio::test]
async fn a_bad_invitation_is_refused_and_emits_nothing() {
    let app = Organization::start().await;
    app.api.invite("  OWNER@Example.com ", "member").await.refused_on(409, "conflict", "email");
    let valid = json!({ "email": "new@example.com", "role": "member" });
    for (field, value) in [
        ("email", json!("nobody")),
        ("email", Value::Null),
        ("role", json!("boss")),
        ("role", Value::Null),
        ("locale", json!("xx")),
    ] {
        app.api.post(INVITATIONS, merged(valid.clone(), json!({ field: value }))).await.invalid(field);
    }
    assert_eq!(app.heard().await, [""; 0]);

    app.api.post(INVITATIONS, valid.clone()).await.expect(201);
    let stored = app.collection("invitations").find_one(bson::doc! {}).await.unwrap().unwrap();
    let copies = (1..limits::INVITATIONS as i32).map(|number| {
        let mut copy = stored.clone();
        copy.extend(bson::doc! { "_id": number, "hash": number, "email": number });
        copy
    });
    app.collection("invitations").insert_many(copies).await.unwrap();
    assert!(app.api.invite("more@example.com", "member").await.refused(409, "limit_reached").contains("1000"));
    app.api.post(INVITATIONS, valid).await.expect(201);
}
