//! Webhooks about webhooks: the events that the operator's own endpoints get.
//!
//! Each goes through the outbox of the operator's workspace, and none is lost or made twice:
//!
//! - A new endpoint and a row that is set aside are written in a transaction, which records their event too.
//! - No transaction may write an endpoint. A change to one leaves its entry of the audit log in the endpoint's document,
//!   and the transaction that moves that entry records its event.
//! - What a worker sees while it sends is an [`Observation`], which it adds to that document too. [`report_all`] turns
//!   those into events, and decides how few of them will do.

mod allowance;
mod observation;
mod report;
mod set_aside;
mod spell;
mod topic;

use std::slice;

pub(crate) use allowance::EVENTS_IN_A_PERIOD;
use carteiro_accounts::AuditRecord;
use carteiro_model::{
    AuditAction, EndpointId, WorkspaceId,
    profile::{Aggregate, operator_profile},
};
use carteiro_outbox::{NewEvent, OUTBOX, Row, Subscribers, routing::Stage, stamp_lower_bound};
use carteiro_store::{Result, Store, Transaction, wakeups::Wake};
use mongodb::ClientSession;
pub(crate) use observation::{Exhausted, Observation, by_observation, has_observations};
pub(crate) use report::{forget_endpoint, report, report_all};
use serde_json::{Value, json};
pub(crate) use set_aside::record_set_aside;
pub(crate) use topic::table;

/// The events of one transaction.
pub(crate) struct OperatorEvents {
    subscribers: Subscribers,
    events: Vec<NewEvent>,
}

impl OperatorEvents {
    /// `None` if the operator has no endpoint, so that there is nothing more to do.
    pub async fn if_wanted(store: &Store, session: &mut ClientSession) -> Result<Option<Self>> {
        let workspace = WorkspaceId::of_operator();
        let subscribers = Subscribers::read(store, session, slice::from_ref(&workspace)).await?;
        Ok((!subscribers.in_workspace(&workspace).is_empty()).then_some(Self { subscribers, events: Vec::new() }))
    }

    /// Its subject is the endpoint or the row that `data` names, so an ordered endpoint gets each one's events in order.
    fn add(&mut self, event_type: &str, data: &Value) -> Result<()> {
        // An endpoint of the operator's that fails would otherwise be sent more and more about itself.
        if data["workspaceId"] == WorkspaceId::OPERATOR {
            return Ok(());
        }
        let subject = match data["endpointId"].as_str() {
            Some(endpoint) => Aggregate::new("endpoint", endpoint),
            None => Aggregate::new("outbox_row", data["rowId"].as_str().unwrap_or_default()),
        };
        let event = NewEvent::about(&WorkspaceId::of_operator(), event_type, subject, data)?;
        if self.subscribers.possible_recipients(&event, Stage::Publishing, operator_profile()).next().is_some() {
            self.events.push(event);
        }
        Ok(())
    }

    /// For an entry of the audit log that is about `endpoint`.
    pub fn add_change(&mut self, endpoint: EndpointId, entry: &AuditRecord) -> Result<()> {
        let (event_type, more) = match entry.action {
            AuditAction::EndpointCreated => ("endpoint.created", json!({})),
            AuditAction::EndpointUpdated | AuditAction::SecretRotated => {
                ("endpoint.updated", json!({ "changes": entry.changes }))
            }
            AuditAction::EndpointDeleted => ("endpoint.deleted", json!({})),
            AuditAction::EndpointDisabled => ("endpoint.disabled", json!({ "reason": entry.details.get("reason") })),
            _ => return Ok(()),
        };
        self.add(event_type, &about_endpoint(entry.workspace_id.as_ref(), endpoint, more))
    }

    /// Returns what to announce once the session's transaction has committed.
    async fn insert(self, store: &Store, session: &mut ClientSession) -> Result<Option<Wake>> {
        if self.events.is_empty() {
            return Ok(None);
        }
        let wake = Wake::outbox(vec![WorkspaceId::of_operator()], stamp_lower_bound(session));
        let rows = self.events.iter().map(|event| Row::new(store.clock().new_id(), event));
        store.collection::<Row<'_>>(OUTBOX).insert_many(rows).session(session).await?;
        Ok(Some(wake))
    }

    pub async fn write(self, store: &Store, transaction: &mut Transaction) -> Result<()> {
        let wake = self.insert(store, transaction.session()).await?;
        wake.into_iter().for_each(|wake| transaction.announce(wake));
        Ok(())
    }
}

/// The two ids, and then the members of `more`.
fn about_endpoint(workspace: Option<&WorkspaceId>, endpoint: EndpointId, more: Value) -> Value {
    let mut data = json!({ "workspaceId": workspace, "endpointId": endpoint });
    if let (Value::Object(data), Value::Object(more)) = (&mut data, more) {
        data.extend(more);
    }
    data
}
