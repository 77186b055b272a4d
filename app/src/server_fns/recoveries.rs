//! Plans, starts and cancels recoveries.

use carteiro_model::{EndpointId, Include, RecoveryId};
use leptos::prelude::*;

#[cfg(feature = "ssr")]
use {
    crate::{
        problem::unreadable,
        session::{Session, session},
        typed_time::TypedTime,
    },
    carteiro_model::{Reason, RecoveryPlan, Refusals},
    carteiro_store::idempotency::IdempotencyKey,
};

use crate::{outcome::Outcome, problem::Problem};

/// Checks the form. The page that follows counts what the plan would send.
#[server(endpoint = "plan_recovery")]
pub async fn plan_recovery(
    id: EndpointId,
    since: Option<String>,
    since_offset: Option<String>,
    until: Option<String>,
    until_offset: Option<String>,
    #[server(default)] types: Vec<String>,
    #[server(default)] include: Include,
) -> Result<Outcome, Problem> {
    let (Session { portal, caller, .. }, mut refusals) = (session()?, Refusals::default());
    let since = TypedTime::new(&since, &since_offset).first_instant().and_then(|since| since.ok_or(Reason::Required));
    let since = refusals.check("since", since).unwrap_or_default();
    let until = refusals.check("until", TypedTime::new(&until, &until_offset).last_instant()).flatten();
    Problem::if_any(refusals.0)?;
    let plan = RecoveryPlan { since, until, event_types: types, include };
    portal.webhooks.check_recovery(&caller, id, &plan).await?;
    Ok(Outcome::RecoveryPlanned(plan))
}

/// `plan` is the JSON of the plan that was counted.
#[server(endpoint = "start_recovery")]
pub async fn start_recovery(id: EndpointId, plan: String, key: String) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    let (plan, key) = (serde_json::from_str(&plan).map_err(|_| unreadable())?, IdempotencyKey::parse(&key)?);
    Ok(Outcome::RecoveryStarted(portal.webhooks.start_recovery(&caller, id, &plan, Some(&key)).await?))
}

#[server(endpoint = "cancel_recovery")]
pub async fn cancel_recovery(id: EndpointId, recovery: RecoveryId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.webhooks.cancel_recovery(&caller, id, recovery).await?;
    Ok(Outcome::RecoveryCancelled(recovery))
}
