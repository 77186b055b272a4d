//! What an event names can be read back, also when that has ended.

use std::time::Duration;

use carteiro_model::{Role, Scope};
use serde_json::{Value, json};

use super::{INVITATIONS, MEMBERS, Organization};
use crate::harness::{WORKSPACE, column, merged, text};

const DAY: Duration = Duration::from_hours(24);
const MOMENT: Duration = Duration::from_millis(1);

impl Organization {
    /// Reads what has ended, which must be 404 unless that is asked for.
    async fn ended(&self, path: &str) -> Value {
        for query in ["", "?include_ended=false"] {
            self.api.get(&format!("{path}{query}")).await.refused(404, "not_found");
        }
        self.api.get(&format!("{path}?include_ended=true")).await.expect(200)
    }
}

fn path_of(invited: &Value) -> String {
    format!("{INVITATIONS}/{}", text(&invited["id"]))
}

#[tokio::test]
async fn a_receiver_learns_who_was_removed_or_left_for_as_long_as_the_log_can_hold_the_event() {
    let app = Organization::start().await;
    let (removed, left) =
        (app.member("a@example.com", Role::Member).await, app.member("b@example.com", Role::Admin).await);
    let active = app.api.get(&format!("{removed}?include_ended=+TRUE")).await.expect(200);
    assert_eq!([&active["status"], &active["ended_at"]], [&json!("active"), &Value::Null]);
    app.clock.advance(DAY);
    app.api.delete(&removed).await.expect(204);
    app.acting_as("b@example.com", Role::Admin).await.delete(&left).await.expect(204);
    let again = app.member("a@example.com", Role::Admin).await;

    assert_eq!(app.heard().await, ["member.removed"; 2]);
    let named = app.live.events().into_iter().map(|event| format!("{MEMBERS}/{}", text(&event["aggregate"]["id"])));
    assert_eq!(named.collect::<Vec<_>>(), [removed.as_str(), &left]);
    assert_eq!(app.ended(&removed).await, merged(active, json!({ "status": "removed", "ended_at": app.clock.now() })));
    assert_eq!(column(&[app.ended(&left).await, app.api.get(&again).await.expect(200)], "status"), ["left", "active"]);
    assert_eq!(app.api.list(MEMBERS).await.len(), 2);

    let path = format!("{removed}?include_ended=true");
    app.other_workspace("other", "userkit").await.get(&path).await.refused(404, "not_found");
    let unscoped = app.new_key(WORKSPACE, "owner@example.com", Role::Owner, &[Scope::WebhooksManage]).await;
    app.anonymous.with_key(&unscoped).get(&path).await.refused(403, "forbidden");
    app.api.get(&format!("{removed}?include_ended=yes")).await.invalid("include_ended");
    app.api.patch(&removed, json!({ "role": "owner" })).await.refused(404, "not_found");
    app.clock.advance(31 * DAY - MOMENT);
    app.ended(&removed).await;
    app.clock.advance(MOMENT);
    app.api.get(&path).await.refused(404, "not_found");
}

#[tokio::test]
async fn an_invitation_says_how_it_ended_and_names_the_membership_that_it_became() {
    let app = Organization::start().await;
    let invite = async |email| app.api.invite(email, "admin").await.expect(201);
    let (accepted, revoked, replaced, overtaken) = (
        invite("a@example.com").await,
        invite("b@example.com").await,
        invite("c@example.com").await,
        invite("d@example.com").await,
    );
    let maker = app.acting_as("maker@example.com", Role::Admin).await;
    let withdrawn = maker.invite("e@example.com", "admin").await.expect(201);
    let open = app.api.get(&format!("{}?include_ended=true", path_of(&accepted))).await.expect(200);
    assert_eq!(open["status"], "open");

    app.clock.advance(DAY);
    app.browser().redeem(&text(&accepted["url"])).await;
    let joined = app.api.list(MEMBERS).await[0]["id"].clone();
    app.api.delete(&path_of(&revoked)).await.expect(204);
    app.api.invite("c@example.com", "member").await.expect(201);
    let added = app.set_role(WORKSPACE, "d@example.com", Role::Member).await.id;
    app.set_role(WORKSPACE, "maker@example.com", Role::Member).await;

    let ending = json!({ "status": "accepted", "membership_id": joined, "ended_at": app.clock.now() });
    assert_eq!(app.ended(&path_of(&accepted)).await, merged(open, ending));
    for (invited, ending) in [
        (&revoked, json!(["revoked", null])),
        (&withdrawn, json!(["revoked", null])),
        (&replaced, json!(["replaced", null])),
        (&overtaken, json!(["replaced", added])),
    ] {
        let ended = app.ended(&path_of(invited)).await;
        assert_eq!(json!([ended["status"], ended["membership_id"]]), ending, "{}", invited["email"]);
    }
    let path = format!("{}?include_ended=true", path_of(&accepted));
    app.other_workspace("other", "userkit").await.get(&path).await.refused(404, "not_found");
    app.clock.advance(31 * DAY);
    app.api.get(&path).await.refused(404, "not_found");
}

#[tokio::test]
async fn an_expired_invitation_is_still_read_after_mongodb_has_removed_it() {
    let app = Organization::start().await;
    let path = path_of(&app.api.invite("a@example.com", "admin").await.expect(201));
    app.clock.advance(DAY);
    let renewed = app.api.invite("a@example.com", "admin").await.expect(201);
    app.clock.advance(8 * DAY);
    app.set_role(WORKSPACE, "a@example.com", Role::Member).await;
    app.collection("invitations").delete_many(bson::doc! {}).await.unwrap();
    let ended = app.ended(&path).await;
    assert_eq!(
        json!([ended["status"], ended["ended_at"], ended["membership_id"]]),
        json!(["expired", renewed["expires_at"], null])
    );
}

#[tokio::test]
async fn any_key_reads_its_own_organization() {
    let app = Organization::start().await;
    app.operator.put_workspace(WORKSPACE, json!({ "name": "Ação", "contactLimit": 500 })).await.expect(200);
    let api =
        app.anonymous.with_key(&app.new_key(WORKSPACE, "a@example.com", Role::Admin, &[Scope::ContactsWrite]).await);
    assert_eq!(
        api.get("/v1/organization").await.expect(200),
        json!({ "id": WORKSPACE, "name": "Ação", "contact_limit": 500, "created_at": app.clock.now() })
    );
    assert_eq!(app.other_workspace("other", "shortn").await.get("/v1/organization").await.expect(200)["id"], "other");
    app.set_role(WORKSPACE, "a@example.com", Role::Member).await;
    api.get("/v1/organization").await.refused(403, "forbidden");
}
