//! Publishes many events of which any may be bad, as a relay has them.

use std::collections::HashMap;

use carteiro_model::{OnField, Reason, Refusal, WorkspaceId};
use carteiro_outbox::{EventInput, workspaces_of};
use carteiro_store::{Error, Result};

use super::{EventAnswer, Publication, Publisher, publication::parse};

pub struct IndependentEvent {
    /// It must have an `idempotency_key`.
    pub input: EventInput,
    pub traceparent: Option<String>,
}

impl Publisher {
    /// Stores those of `events` that are valid, in their order and in one write, and answers for each. After an error,
    /// any of them may have been stored, and repeating the call is safe.
    pub async fn publish_each(&self, events: Vec<Result<IndependentEvent, Refusal>>) -> Result<Vec<EventAnswer>> {
        let parse = |event: Result<IndependentEvent, Refusal>| {
            let IndependentEvent { input, traceparent } = event?;
            let (event, key) = parse(input)?;
            Ok::<_, Refusal>((event, key.ok_or(Reason::Required).on("idempotencyKey")?, traceparent))
        };
        let parsed: Vec<_> = events.into_iter().map(parse).collect();
        let named = workspaces_of(parsed.iter().flatten().map(|(event, ..)| event));
        let workspaces = self.accounts.workspaces(&named).await?;
        let unknown = Vec::from_iter(named.iter().filter(|id| !workspaces.contains_key(id)));
        let lacked = if unknown.is_empty() { HashMap::new() } else { self.accounts.profile_names(&unknown).await? };
        let why_unknown = |workspace: &WorkspaceId| match lacked.get(workspace) {
            Some(name) => Reason::Malformed { detail: format!("its profile, {name}, is not in this process's file") },
            None => Reason::not_found("workspace"),
        };
        let (mut valid, mut refusals) = (Vec::new(), Vec::new());
        for event in parsed {
            refusals.push(match event {
                Ok(event) if workspaces.contains_key(&event.0.workspace) => {
                    valid.push(event);
                    None
                }
                Ok((event, ..)) => Some(why_unknown(&event.workspace).on("workspaceId")),
                Err(refusal) => Some(refusal),
            });
        }
        let mut answers = match valid.is_empty() {
            true => Vec::new().into_iter(),
            false => self.publish_traced(Publication::independent(valid)?).await?.into_iter(),
        };
        let answers = refusals.into_iter().map(|refusal| refusal.map(Err).or_else(|| answers.next()));
        answers.collect::<Option<_>>().ok_or_else(|| Error::fault("an event got no answer"))
    }
}
