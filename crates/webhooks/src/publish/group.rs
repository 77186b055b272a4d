//! Checks a group of requests against their workspaces.

use std::sync::Arc;

use carteiro_model::{EventId, Reason, Refusal, profile::Profile};
use carteiro_outbox::{NewEvent, Registered, Registration, SearchKey, workspaces_of};
use carteiro_store::Result;

use super::{EventAnswer, Publication, Request, Writer, recipients::Routed};
use crate::workspace_cache::{CachedWorkspace, CachedWorkspaces};

/// A request that passed its checks, but for that of a schema.
pub(super) struct Accepted {
    pub request: Request,
    /// One for each of its events.
    pub checked: Vec<Checked>,
}

/// What checking an event found.
pub(super) struct Checked {
    pub id: EventId,
    /// The id as the workspace's profile shows it.
    pub shown_id: String,
    pub search_keys: Vec<SearchKey>,
    pub traceparent: Option<String>,
    pub cached: Arc<CachedWorkspace>,
    /// Its type, if that has a schema which its data has yet to be validated against.
    pub to_validate: Option<Arc<Registration>>,
    /// Why it may not be published. Only a request with an idempotency key goes on with this set: if it is a repeat, it
    /// gets its first answer, even though its type has been changed or archived since.
    pub refusal: Option<Refusal>,
    /// Filled by [`Accepted::routed`].
    pub routed: Routed,
}

impl Accepted {
    pub fn events(&self) -> impl Iterator<Item = (&Checked, &NewEvent)> {
        self.checked.iter().zip(&self.request.publication.events)
    }

    pub fn answer(self, answer: Result<Vec<EventAnswer>>) {
        let _ = self.request.caller.send(answer);
    }
}

impl Writer {
    /// Answers those that do not pass, and returns the rest.
    pub(super) async fn check(&self, group: Vec<Request>) -> Vec<Accepted> {
        let found = async {
            let wanted = workspaces_of(group.iter().flat_map(|request| &request.publication.events));
            let workspaces = self.workspaces.get(&wanted).await?;
            Result::<_>::Ok((self.event_types.look_up(types_in(&group, &workspaces)).await?, workspaces))
        };
        let (found, mut accepted) = (found.await, Vec::new());
        for request in group {
            let found = found.as_ref().map_err(Clone::clone);
            match found
                .and_then(|(registered, cache)| Ok(self.check_events(cache, registered, &request.publication)?))
            {
                Ok(checked) => accepted.push(Accepted { request, checked }),
                Err(error) => drop(request.caller.send(Err(error))),
            }
        }
        accepted
    }

    fn check_events(
        &self,
        cache: &CachedWorkspaces,
        registered: &Registered,
        publication: &Publication,
    ) -> Result<Vec<Checked>, Refusal> {
        let check = |index: usize, event: &NewEvent| {
            let cached = cache.get(&event.workspace).filter(|cached| publication.is_meant_for(&cached.workspace));
            let cached = cached.ok_or_else(|| Reason::not_found("workspace").on("workspaceId"))?;
            let (to_validate, refusal) = match event.check_without_schema(&cached.workspace.profile, registered, None) {
                Ok(to_validate) => (to_validate.cloned(), None),
                Err(refusal) if publication.has_key() => (None, Some(refusal)),
                Err(refusal) => return Err(refusal),
            };
            let id = self.store.clock().new_id();
            let (shown_id, search_keys) =
                (cached.workspace.profile.show_event_id(id), publication.search_keys[index].clone());
            Ok(Checked {
                id,
                shown_id,
                search_keys,
                traceparent: publication.traceparent(index).map(str::to_owned),
                cached: cached.clone(),
                to_validate,
                refusal,
                routed: Routed::default(),
            })
        };
        let events = publication.events.iter().enumerate();
        events.map(|(index, event)| check(index, event).map_err(|refusal| publication.at(index, refusal))).collect()
    }
}

fn types_in<'a>(group: &'a [Request], cache: &'a CachedWorkspaces) -> Vec<(&'a Profile, &'a str)> {
    let with_profile =
        |event: &'a NewEvent| Some((&*cache.get(&event.workspace)?.workspace.profile, &*event.event_type));
    group.iter().flat_map(|request| &request.publication.events).filter_map(with_profile).collect()
}
