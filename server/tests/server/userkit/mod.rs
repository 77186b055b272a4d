//! The `userkit` profile, its routes, and the organization and contacts whose changes are its events.

mod catalog;
mod contacts;
mod delivery;
mod ended;
mod invitations;
mod members;
mod provisioning;
mod routes;
mod sequence;
mod usage;

use std::ops::Deref;

use carteiro_model::{Role, Scope};
use carteiro_testkit::{Received, Receiver};
use serde_json::{Value, json};

use crate::harness::{Api, Reply, TestApp, WORKSPACE, merged, text};

const WEBHOOKS: &str = "/v1/organization/webhooks";
const MEMBERS: &str = "/v1/organization/members";
const INVITATIONS: &str = "/v1/organization/invitations";

/// An endpoint and the receiver behind it.
struct Listener {
    receiver: Receiver,
    path: String,
    secret: Value,
}

impl Listener {
    /// It is live and subscribed to everything, except as `fields` say otherwise.
    async fn register(api: &Api, fields: Value) -> Self {
        let receiver = Receiver::start().await;
        let created = api.post(WEBHOOKS, merged(json!({ "url": receiver.url() }), fields)).await.expect(201);
        Self { receiver, path: format!("{WEBHOOKS}/{}", text(&created["id"])), secret: created["secret"].clone() }
    }

    /// The bodies that have arrived, in the order of their `sequence`.
    fn events(&self) -> Vec<Value> {
        let mut events: Vec<_> = self.receiver.received().iter().map(Received::json).collect();
        events.sort_by_key(|event| event["sequence"].as_i64().unwrap());
        events
    }

    fn types(&self) -> Vec<String> {
        self.events().iter().map(|event| text(&event["type"])).collect()
    }
}

/// A `userkit` workspace with a live endpoint that hears everything.
struct Organization {
    app: TestApp,
    live: Listener,
}

impl Organization {
    async fn start() -> Self {
        Self::of(TestApp::with_profile("userkit").await).await
    }

    async fn of(app: TestApp) -> Self {
        Self { live: Listener::register(&app.api, json!({})).await, app }
    }

    /// The types of all that the live endpoint has heard, once everything has been sent.
    async fn heard(&self) -> Vec<String> {
        self.deliver_due().await;
        self.live.types()
    }

    /// Adds a member, and returns their path.
    async fn member(&self, email: &str, role: Role) -> String {
        format!("{MEMBERS}/{}", self.set_role(WORKSPACE, email, role).await.id)
    }

    /// A client with a key of theirs that manages members.
    async fn acting_as(&self, email: &str, role: Role) -> Api {
        self.anonymous.with_key(&self.new_key(WORKSPACE, email, role, &[Scope::MembersWrite]).await)
    }
}

impl Deref for Organization {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.app
    }
}

impl Api {
    /// Makes a visitor, and returns its id.
    async fn visitor(&self, environment: &str) -> String {
        text(&self.post("/v1/contacts", json!({ "environment": environment })).await.expect(201)["id"])
    }

    async fn identify(&self, contact: &str, email: &str) -> Reply {
        self.post(&format!("/v1/contacts/{contact}/identify"), json!({ "email": email })).await
    }

    /// Makes an identified contact, and returns its id.
    async fn contact(&self, environment: &str) -> String {
        let contact = self.visitor(environment).await;
        self.identify(&contact, &format!("{contact}@example.com")).await.expect(200);
        contact
    }

    async fn sign_in(&self, contact: &str) -> Reply {
        self.post(&format!("/v1/contacts/{contact}/sessions"), json!({ "method": "password" })).await
    }

    async fn merge(&self, contact: &str, into: &str) -> Reply {
        self.post(&format!("/v1/contacts/{contact}/merge"), json!({ "into": into })).await
    }

    async fn invite(&self, email: &str, role: &str) -> Reply {
        self.post(INVITATIONS, json!({ "email": email, "role": role })).await
    }
}
