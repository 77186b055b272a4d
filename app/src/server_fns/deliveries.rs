//! Asks for deliveries: a test, a redelivery or an early retry.

use carteiro_model::{DeliveryId, EndpointId};
use leptos::prelude::*;

#[cfg(feature = "ssr")]
use {
    crate::session::{Session, session},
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
