//! Creates, changes and deletes endpoints.

use carteiro_model::EndpointId;
use leptos::prelude::*;

#[cfg(feature = "ssr")]
use {
    super::endpoint_input::{CheckedForm, clashing_fields, opened_template},
    crate::{
        outcome::{SecretKind, ShownSecret},
        problem::unreadable,
        session::{Session, session},
    },
    carteiro_model::{Endpoint, EndpointInput, Reason},
    carteiro_store::idempotency::IdempotencyKey,
};

use crate::{endpoint_fields::EndpointFields, outcome::Outcome, problem::Problem};

#[server(endpoint = "create_endpoint")]
pub async fn create_endpoint(endpoint: EndpointFields, key: String) -> Result<Outcome, Problem> {
    let session = session()?;
    let input = CheckedForm::new(&endpoint).accept(&session, None).await?;
    let (Session { portal, caller, .. }, key) = (session, IdempotencyKey::parse(&key)?.without_replay());
    let created = portal.webhooks.create_endpoint(&caller, &input, Some(&key)).await?;
    let kind = SecretKind::Created { is_readable: caller.workspace.profile.secret_readable };
    Ok(Outcome::EndpointCreated(created.endpoint.id, ShownSecret { value: created.secret, kind }))
}

/// Saves only the fields that differ from `opened`, which is the JSON of the endpoint as the form first showed it.
///
/// A field that someone else has changed too is refused, unless it is among the `overrides`: those whose clash the page
/// has reported while it showed the current `revision`.
#[server(endpoint = "update_endpoint")]
pub async fn update_endpoint(
    endpoint: EndpointFields,
    opened: String,
    #[server(default)] overrides: Vec<String>,
    revision: i32,
) -> Result<Outcome, Problem> {
    let session = session()?;
    let (webhooks, caller) = (&session.portal.webhooks, &session.caller);
    let mut opened: Endpoint = serde_json::from_str(&opened).map_err(|_| unreadable())?;
    let current = webhooks.endpoint(caller, opened.id).await?;
    opened.template = opened.template.map(|digest| opened_template(digest, &endpoint, &current));
    let form = CheckedForm::new(&endpoint).changes_since(&EndpointFields::from(&opened), &current);
    let clashing = clashing_fields(&form.input, &opened, &current);
    let is_overridden = |field: &&str| revision == current.revision && overrides.iter().any(|it| it == field);
    // Any refusal repeats every clash, since the page overrides only those that it is showing.
    let clashes = || clashing.iter().map(|field| Reason::StaleRevision.on(*field));
    let input = match form.accept(&session, Some(&current)).await {
        Ok(input) if clashing.iter().all(is_overridden) => input,
        Ok(_) => return Err(Problem::Refused(clashes().collect())),
        Err(Problem::Refused(mistakes)) => return Err(Problem::Refused(clashes().chain(mistakes).collect())),
        Err(problem) => return Err(problem),
    };
    let input = EndpointInput { revision: Some(current.revision.into()), ..input };
    match webhooks.update_endpoint(caller, opened.id, &input).await.map_err(Problem::from) {
        // The form has no field of that name to show it at.
        Err(problem) if problem.reason() == Some(&Reason::StaleRevision) => Err(Reason::StaleRevision.into()),
        saved => saved.map(|_| Outcome::EndpointSaved),
    }
}

#[server(endpoint = "pause_endpoint")]
pub async fn pause_endpoint(id: EndpointId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.webhooks.update_endpoint(&caller, id, &EndpointInput { enabled: Some(false), ..Default::default() }).await?;
    Ok(Outcome::EndpointPaused)
}

#[server(endpoint = "enable_endpoint")]
pub async fn enable_endpoint(id: EndpointId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    // Enabling it forgets the failure.
    let failure = portal.webhooks.health(&caller, &[id]).await?.remove(&id).and_then(|health| health.failure);
    portal.webhooks.update_endpoint(&caller, id, &EndpointInput { enabled: Some(true), ..Default::default() }).await?;
    Ok(Outcome::EndpointEnabled { failing_since: failure.map(|failure| failure.since) })
}

#[server(endpoint = "delete_endpoint")]
pub async fn delete_endpoint(id: EndpointId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.webhooks.delete_endpoint(&caller, id).await?;
    Ok(Outcome::EndpointDeleted)
}
