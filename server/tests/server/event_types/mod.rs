//! Event types that are registered at run time.

mod documents;
mod managing;
mod publishing;
mod subscribing;

use bson::{Document, Timestamp, doc};
use carteiro_testkit::Receiver;
use serde_json::Value;

use crate::harness::{TestApp, WORKSPACE, sorted, text};

const TYPES: &str = "/v1/admin/profiles/acme/event-types";

/// With a profile `acme` that is `standard`, except as `keys` say otherwise.
pub async fn start(keys: &str) -> TestApp {
    TestApp::with_file(&format!("[profiles.acme]\nextends = 'standard'\n{keys}")).await
}

impl TestApp {
    pub async fn register(&self, name: &str, fields: Value) -> Value {
        let reply = self.operator.put(&format!("{TYPES}/{name}"), fields).await;
        reply.expect(if reply.status == 200 { 200 } else { 201 })
    }

    async fn archive(&self, name: &str) {
        self.operator.delete(&format!("{TYPES}/{name}")).await.expect(204);
    }

    /// As another program does, so that nothing has checked it.
    async fn insert_row(&self, event_type: &str, data: &str) {
        let stamp = Timestamp { time: 0, increment: 0 };
        let row: Document = doc! { "workspaceId": WORKSPACE, "type": event_type, "data": data, "stamp": stamp };
        self.collection("outbox").insert_one(row).await.unwrap();
    }
}

fn types_of(receiver: &Receiver) -> Vec<String> {
    sorted(receiver.received().iter().map(|request| text(&request.json()["type"])))
}
