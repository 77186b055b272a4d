//! Checks a group of publications against their workspaces, and writes those that pass.

use std::sync::Arc;

use carteiro_model::{EventId, Reason, Refusal};
use carteiro_outbox::{NewEvent, workspaces_of};
use carteiro_store::Result;

use super::{
    Destination, Publication, Waiting,
    audience::{Audience, Reading},
    keyed,
    write::EXTRA_DELIVERIES,
};

/// A publication that passed its checks.
pub(super) struct Accepted {
    pub(super) waiting: Waiting,
    /// One for each event.
    pub(super) plans: Vec<Plan>,
}

pub(super) struct Plan {
    pub(super) id: EventId,
    pub(super) shown_id: String,
    pub(super) reading: Arc<Reading>,
}

impl Accepted {
    pub(super) fn events(&self) -> impl Iterator<Item = (&Plan, &NewEvent)> {
        self.plans.iter().zip(&self.waiting.publication.events)
    }

    pub(super) fn answer(self, answer: Result<Vec<String>>) {
        let _ = self.waiting.caller.send(answer);
    }
}

/// Answers those that do not pass.
pub(super) async fn check(to: &Destination, audience: &mut Audience, group: Vec<Waiting>) -> Vec<Accepted> {
    let workspaces = workspaces_of(group.iter().flat_map(|waiting| &waiting.publication.events));
    let refreshed = audience.refresh(&to.store, &to.accounts, workspaces).await;
    let mut accepted = Vec::new();
    for waiting in group {
        match refreshed.clone().and_then(|()| Ok(plan(to, audience, &waiting.publication)?)) {
            Ok(plans) => accepted.push(Accepted { waiting, plans }),
            Err(error) => drop(waiting.caller.send(Err(error))),
        }
    }
    accepted
}

pub(super) async fn commit(to: Destination, group: Vec<Accepted>) {
    let (plain, with_keys) = group.into_iter().partition(|it| it.waiting.publication.claims().next().is_none());
    tokio::join!(commit_plain(&to, plain), keyed::commit(&to, with_keys));
}

fn plan(to: &Destination, audience: &Audience, publication: &Publication) -> Result<Vec<Plan>, Refusal> {
    let plan_one = |event: &NewEvent| {
        let reading = audience.of(&event.workspace).ok_or_else(|| Reason::not_found("workspace").on("workspaceId"))?;
        event.check(&reading.workspace.profile)?;
        let id = to.store.clock().new_id();
        Ok(Plan { id, shown_id: reading.workspace.profile.show_event_id(id), reading: reading.clone() })
    };
    let events = publication.events.iter().enumerate();
    events.map(|(index, event)| plan_one(event).map_err(|refusal| publication.at(index, refusal))).collect()
}

/// With no key to remember, no transaction is needed: a write that fails midway is acknowledged to nobody.
async fn commit_plain(to: &Destination, group: Vec<Accepted>) {
    let events: Vec<_> = group.iter().flat_map(Accepted::events).collect();
    let written = async { to.write(&mut to.store.client().start_session().await?, &events, EXTRA_DELIVERIES).await };
    let outcome = written.await.map(|written| to.announce(written));
    for mut accepted in group {
        let ids = accepted.plans.drain(..).map(|plan| plan.shown_id).collect();
        accepted.answer(outcome.clone().map(|()| ids));
    }
}
