//! Asks for deliveries: a test, a redelivery or an early retry. Or else skips one.

use carteiro_model::{DeliveryId, EndpointId};
use leptos::prelude::*;

#[cfg(feature = "ssr")]
use {
    crate::session::{Session, session},
    carteiro_store::idempotency::IdempotencyKey,
};

use crate::{outcome::Outcome, problem::Problem};

/// `example` is the type whose example to send.
#[server(endpoint = "send_test")]
pub async fn send_test(id: EndpointId, example: Option<String>, key: String) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    match portal.webhooks.send_test_of(&caller, id, example.as_deref(), Some(&IdempotencyKey::parse(&key)?)).await {
        // The form has no room for a message, so the page shows it.
        Err(error) => Err(error.into_refusal().reason.into()),
        Ok(queued) => Ok(Outcome::TestQueued(queued.delivery_id)),
    }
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

#[server(endpoint = "skip_delivery")]
pub async fn skip_delivery(id: EndpointId, delivery: DeliveryId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.webhooks.skip(&caller, id, delivery).await?;
    Ok(Outcome::DeliverySkipped)
}
