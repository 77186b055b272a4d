//! Checks a group of publications against their workspaces, and writes those that pass.

use carteiro_model::{EventId, Reason, Refusal};
use carteiro_store::{Result, Stamp};
use mongodb::ClientSession;

use super::{Publication, Waiting, keyed};
use crate::{NewEvent, Outbox, audience::Audience, floor, workspaces_of};

/// A publication that passed its checks.
pub(super) struct Accepted {
    pub(super) waiting: Waiting,
    /// One for each event.
    pub(super) plans: Vec<Plan>,
}

pub(super) struct Plan {
    id: EventId,
    pub(super) shown_id: String,
    has_subscriber: bool,
}

impl Plan {
    pub(super) fn row<'a>(&self, event: &'a NewEvent) -> Option<(EventId, &'a NewEvent)> {
        self.has_subscriber.then_some((self.id, event))
    }
}

impl Accepted {
    pub(super) fn answer(self, answer: Result<Vec<String>>) {
        let _ = self.waiting.caller.send(answer);
    }
}

pub(super) async fn commit(outbox: &Outbox, group: Vec<Waiting>) {
    let workspaces = workspaces_of(group.iter().flat_map(|waiting| &waiting.publication.events));
    let (audience, mut session) = match outbox.audience(&workspaces).await {
        Ok(read) => read,
        Err(error) => return group.into_iter().for_each(|waiting| drop(waiting.caller.send(Err(error.clone())))),
    };
    let (mut plain, mut with_keys) = (Vec::new(), Vec::new());
    for waiting in group {
        match plan(outbox, &audience, &waiting.publication) {
            Ok(plans) if waiting.publication.claims().next().is_none() => plain.push(Accepted { waiting, plans }),
            Ok(plans) => with_keys.push(Accepted { waiting, plans }),
            Err(refusal) => drop(waiting.caller.send(Err(refusal.into()))),
        }
    }
    let floor = floor(&session);
    tokio::join!(commit_plain(outbox, &mut session, plain, floor), keyed::commit(outbox, with_keys, floor));
}

fn plan(outbox: &Outbox, audience: &Audience, publication: &Publication) -> Result<Vec<Plan>, Refusal> {
    let plan_one = |event: &NewEvent| {
        let profile =
            audience.profiles.get(&event.workspace).ok_or_else(|| Reason::not_found("workspace").on("workspaceId"))?;
        event.check(profile)?;
        let id = outbox.store.clock().new_id();
        let has_subscriber = audience.subscribers.of(event, profile).next().is_some();
        Ok(Plan { id, shown_id: profile.show_event_id(id), has_subscriber })
    };
    let events = publication.events.iter().enumerate();
    events.map(|(index, event)| plan_one(event).map_err(|refusal| publication.at(index, refusal))).collect()
}

/// With no key to remember, one insert does it, and no transaction is needed.
async fn commit_plain(outbox: &Outbox, session: &mut ClientSession, group: Vec<Accepted>, floor: Stamp) {
    let events = group.iter().flat_map(|accepted| accepted.plans.iter().zip(&accepted.waiting.publication.events));
    let rows: Vec<_> = events.filter_map(|(plan, event)| plan.row(event)).collect();
    let inserted = outbox.insert(session, &rows, floor).await;
    let outcome = inserted.map(|wake| wake.into_iter().for_each(|wake| outbox.store.wakeups().announce(wake)));
    for mut accepted in group {
        let ids = accepted.plans.drain(..).map(|plan| plan.shown_id).collect();
        accepted.answer(outcome.clone().map(|()| ids));
    }
}
