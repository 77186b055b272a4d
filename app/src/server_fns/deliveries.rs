//! Asks for deliveries: a test, a redelivery, an early retry or a recovery.

use carteiro_model::{DeliveryId, EndpointId};
use leptos::prelude::*;

#[cfg(feature = "ssr")]
use {
    crate::session::{Session, session},
    carteiro_model::{OnField, Reason, Timestamp, text},
    carteiro_store::idempotency::IdempotencyKey,
};

use crate::{outcome::Outcome, problem::Problem};

#[server(endpoint = "send_test")]
pub async fn send_test(id: EndpointId, key: String) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    let queued = portal.webhooks.send_test(&caller, id, Some(&IdempotencyKey::parse(&key)?)).await?;
    Ok(Outcome::TestQueued(queued.delivery_id))
}

#[server(endpoint = "redeliver")]
pub async fn redeliver(id: EndpointId, delivery: DeliveryId, key: String) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    let queued = portal.webhooks.redeliver(&caller, id, delivery, Some(&IdempotencyKey::parse(&key)?)).await?;
    Ok(Outcome::RedeliveryQueued(queued.delivery_id))
}

#[server(endpoint = "retry_delivery")]
pub async fn retry_delivery(id: EndpointId, delivery: DeliveryId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    Ok(Outcome::RetryQueued(portal.webhooks.retry(&caller, id, delivery).await?.delivery_id))
}

/// `since` is a local time, with or without seconds, in a zone that is `offset` minutes ahead of UTC.
#[server(endpoint = "start_recovery")]
pub async fn start_recovery(id: EndpointId, since: String, offset: i16, key: String) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    let typed = text::given(Some(&since)).ok_or(Reason::Required).on("since")?;
    let as_if_utc: Timestamp = format!("{typed}:00Z").parse().or_else(|_| format!("{typed}Z").parse()).on("since")?;
    let (since, key) = (as_if_utc.shifted(-i32::from(offset)), IdempotencyKey::parse(&key)?);
    Ok(Outcome::RecoveryStarted(portal.webhooks.recover(&caller, id, since, Some(&key)).await?))
}
