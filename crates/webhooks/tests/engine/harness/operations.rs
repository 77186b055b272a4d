//! The engine's operations, with their input and their answers as JSON so that a test reads like the manual.

use std::time::Duration;

use carteiro_accounts::{Caller, WorkspaceInput};
use carteiro_model::{DeliveryFilter, EndpointId, PageRequest, RecoveryId, Role, Timestamp, text::Email};
use carteiro_operator::Operator;
use carteiro_store::Result;
use carteiro_testkit::Receiver;
use carteiro_webhooks::Publication;
use serde_json::{Value, from_value, json};

use super::{Engine, WORKSPACE, merged, text};

/// An endpoint of [`WORKSPACE`].
pub type Endpoint = EndpointId;

#[track_caller]
pub fn refusal_code<T>(outcome: Result<T>) -> &'static str {
    outcome.err().expect("it was not refused").into_refusal().reason.status_and_code().1
}

impl Engine {
    /// Creates or updates a workspace, which is valid except as `fields` say otherwise.
    pub async fn put_workspace(&self, id: &str, fields: Value) {
        let fields = merged(json!({ "name": "Acme", "ownerEmail": "owner@example.com" }), fields);
        let (id, input): (_, WorkspaceInput) = (id.parse().unwrap(), from_value(fields).unwrap());
        let mut transaction = self.store.transaction().await.unwrap();
        self.accounts.save_workspace(&mut transaction, &Operator::of_this_process(), &id, &input).await.unwrap();
        transaction.commit().await.unwrap();
    }

    pub async fn set_gate(&self, is_open: bool) {
        self.put_workspace(WORKSPACE, json!({ "webhooksEnabled": is_open })).await;
    }

    pub async fn set_role(&self, email: &str, role: Role) {
        let (workspace, email) = (WORKSPACE.parse().unwrap(), Email::parse(Some(email)).unwrap());
        self.accounts.set_member(&workspace, &email, role, None).await.unwrap();
    }

    pub async fn caller(&self) -> Caller {
        self.accounts.caller_in(&Operator::of_this_process(), &WORKSPACE.parse().unwrap()).await.unwrap()
    }

    /// Creates an endpoint that subscribes to `link.created`, except as `fields` say otherwise. It has its secret.
    pub async fn create_in(&self, workspace: &str, fields: Value) -> Value {
        let valid = json!({ "name": "Orders", "url": "https://hooks.test/orders", "events": ["link.created"] });
        let caller = self.accounts.caller_in(&Operator::of_this_process(), &workspace.parse().unwrap()).await.unwrap();
        json!(self.webhooks.create_endpoint(&caller, &from_value(merged(valid, fields)).unwrap(), None).await.unwrap())
    }

    pub async fn endpoint(&self, fields: Value) -> Endpoint {
        text(&self.create_in(WORKSPACE, fields).await["id"]).parse().unwrap()
    }

    /// A receiver, and an endpoint that sends it `link.created`.
    pub async fn endpoint_answering(&self, statuses: impl IntoIterator<Item = u16>) -> (Receiver, Endpoint) {
        let (receiver, endpoint) = self.subscriber(&["link.created"]).await;
        receiver.answer(statuses);
        (receiver, endpoint)
    }

    pub async fn subscriber(&self, events: &[&str]) -> (Receiver, Endpoint) {
        let receiver = Receiver::start().await;
        let endpoint = self.endpoint(json!({ "url": receiver.url(), "events": events })).await;
        (receiver, endpoint)
    }

    pub async fn show(&self, endpoint: Endpoint) -> Value {
        json!(self.webhooks.endpoint(&self.caller().await, endpoint).await.unwrap())
    }

    pub async fn try_change(&self, endpoint: Endpoint, fields: Value) -> Result<Value> {
        Ok(json!(self.webhooks.update_endpoint(&self.caller().await, endpoint, &from_value(fields).unwrap()).await?))
    }

    pub async fn change(&self, endpoint: Endpoint, fields: Value) -> Value {
        self.try_change(endpoint, fields).await.unwrap()
    }

    pub async fn pause_and_enable(&self, endpoint: Endpoint) {
        for enabled in [false, true] {
            self.change(endpoint, json!({ "enabled": enabled })).await;
        }
    }

    pub async fn delete(&self, endpoint: Endpoint) {
        self.webhooks.delete_endpoint(&self.caller().await, endpoint).await.unwrap();
    }

    /// Publishes events that are given as JSON text, and returns their ids.
    pub async fn publish_texts(&self, events: impl IntoIterator<Item = String>) -> Vec<String> {
        let inputs = events.into_iter().map(|event| serde_json::from_str(&event).unwrap()).collect();
        self.publisher.publish(Publication::batch(inputs, None).unwrap()).await.unwrap()
    }

    /// Publishes events that are a `link.created` of [`WORKSPACE`], except as their fields say otherwise.
    pub async fn publish_all(&self, events: impl IntoIterator<Item = Value>) -> Vec<String> {
        let valid = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": {} });
        self.publish_texts(events.into_iter().map(|fields| merged(valid.clone(), fields).to_string())).await
    }

    pub async fn publish_with(&self, fields: Value) -> String {
        self.publish_all([fields]).await.remove(0)
    }

    pub async fn publish(&self) -> String {
        self.publish_with(json!({})).await
    }

    pub async fn publish_many(&self, event_type: &str, count: usize) -> Vec<String> {
        self.publish_all(vec![json!({ "type": event_type }); count]).await
    }

    /// The whole log, newest first.
    pub async fn log(&self, endpoint: Endpoint) -> Vec<Value> {
        self.filtered_log(endpoint, json!({ "limit": "200" })).await
    }

    pub async fn with_status(&self, endpoint: Endpoint, status: &str) -> Vec<Value> {
        self.filtered_log(endpoint, json!({ "status": status })).await
    }

    /// Every page of the log, for a query such as REST takes.
    pub async fn filtered_log(&self, endpoint: Endpoint, query: Value) -> Vec<Value> {
        let [status, event_type, event, limit] =
            ["status", "eventType", "eventId", "limit"].map(|it| query[it].as_str());
        let (filter, caller) = (DeliveryFilter::parse(status, event_type, event).unwrap(), self.caller().await);
        let (mut deliveries, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let request = PageRequest::parse(Some(&after), limit).unwrap();
            let page = self.webhooks.deliveries(&caller, endpoint, &filter, request).await.unwrap();
            deliveries.extend(page.data.iter().map(|delivery| json!(delivery)));
            cursor = page.next_cursor;
        }
        deliveries
    }

    /// A row of the log, with its body and its history.
    pub async fn try_detail(&self, endpoint: Endpoint, delivery: &Value) -> Result<Value> {
        let id = text(&delivery["id"]).parse().unwrap();
        Ok(json!(self.webhooks.delivery(&self.caller().await, endpoint, id).await?))
    }

    pub async fn detail(&self, endpoint: Endpoint, delivery: &Value) -> Value {
        self.try_detail(endpoint, delivery).await.unwrap()
    }

    pub async fn newest(&self, endpoint: Endpoint) -> Value {
        self.detail(endpoint, &self.log(endpoint).await[0]).await
    }

    pub async fn try_redeliver(&self, endpoint: Endpoint, delivery: &Value) -> Result<Value> {
        let id = text(&delivery["id"]).parse().unwrap();
        Ok(json!(self.webhooks.redeliver(&self.caller().await, endpoint, id, None).await?))
    }

    pub async fn redeliver(&self, endpoint: Endpoint, delivery: &Value) -> Value {
        self.try_redeliver(endpoint, delivery).await.unwrap()
    }

    pub async fn try_test(&self, endpoint: Endpoint) -> Result<Value> {
        Ok(json!(self.webhooks.send_test(&self.caller().await, endpoint, None).await?))
    }

    pub async fn send_test(&self, endpoint: Endpoint) -> Value {
        self.try_test(endpoint).await.unwrap()
    }

    pub async fn recover(&self, endpoint: Endpoint, since: Timestamp) -> (Endpoint, RecoveryId) {
        (endpoint, self.webhooks.recover(&self.caller().await, endpoint, since, None).await.unwrap())
    }

    /// A recovery's `status`, `total`, `examined`, `redelivered` and `hastened`.
    pub async fn progress(&self, (endpoint, recovery): (Endpoint, RecoveryId)) -> Value {
        let shown = json!(self.webhooks.recovery(&self.caller().await, endpoint, recovery).await.unwrap());
        json!(["status", "total", "examined", "redelivered", "hastened"].map(|field| &shown[field]))
    }

    /// Moves the clock to the next attempt of the endpoint's newest delivery and makes it. Returns the wait.
    pub async fn retry(&self, endpoint: Endpoint) -> Option<Duration> {
        let next: Timestamp = self.log(endpoint).await[0]["nextAttemptAt"].as_str()?.parse().unwrap();
        let wait = next.since(self.clock.now());
        self.deliver_after(wait).await;
        Some(wait)
    }

    /// Why the endpoint is off, or null.
    pub async fn disabled_reason(&self, endpoint: Endpoint) -> Value {
        let shown = self.show(endpoint).await;
        assert_eq!(shown["enabled"], shown["disabledReason"].is_null());
        shown["disabledReason"].clone()
    }

    /// The value of a gauge of the backlog.
    pub async fn gauge(&self, series: &str) -> i64 {
        let (mut registry, mut shown) = (prometheus_client::registry::Registry::default(), String::new());
        carteiro_webhooks::register_backlog(&self.store, &self.accounts, &mut registry).await.unwrap();
        prometheus_client::encoding::text::encode(&mut shown, &registry).unwrap();
        shown.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).unwrap()
    }
}
