//! The `standard` profile, and the keys with which a profile gives deliveries another sender's form.

mod limits;
mod plain_http;
mod requests;
mod sequences;

use serde_json::json;

use crate::{event_types, harness::TestApp};

/// With a profile `acme` that is `standard`, except as `keys` say otherwise, and that has the type `invoice.paid`.
async fn start(keys: &str) -> TestApp {
    let app = event_types::start(keys).await;
    app.register("invoice.paid", json!({})).await;
    app
}

impl TestApp {
    async fn pay(&self) -> String {
        let id = self.publish_type("invoice.paid").await;
        self.deliver_due().await;
        id
    }
}
