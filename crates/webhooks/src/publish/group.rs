//! Checks a group of requests against their workspaces.

use std::sync::Arc;

use carteiro_model::{EventId, Reason, Refusal};
use carteiro_outbox::{NewEvent, SearchKey, workspaces_of};
use carteiro_store::Result;

use super::{
    Publication, Request, Writer,
    cache::{CachedWorkspace, WorkspaceCache},
};

/// A request that passed its checks.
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
    pub cached: Arc<CachedWorkspace>,
}

impl Accepted {
    pub fn events(&self) -> impl Iterator<Item = (&Checked, &NewEvent)> {
        self.checked.iter().zip(&self.request.publication.events)
    }

    pub fn answer(self, answer: Result<Vec<String>>) {
        let _ = self.request.caller.send(answer);
    }
}

impl Writer {
    /// Answers those that do not pass, and returns the rest.
    pub(super) async fn check(&self, cache: &mut WorkspaceCache, group: Vec<Request>) -> Vec<Accepted> {
        let workspaces = workspaces_of(group.iter().flat_map(|request| &request.publication.events));
        let refreshed = cache.refresh(&self.store, &self.accounts, workspaces).await;
        let mut accepted = Vec::new();
        for request in group {
            match refreshed.clone().and_then(|()| Ok(self.check_events(cache, &request.publication)?)) {
                Ok(checked) => accepted.push(Accepted { request, checked }),
                Err(error) => drop(request.caller.send(Err(error))),
            }
        }
        accepted
    }

    fn check_events(&self, cache: &WorkspaceCache, publication: &Publication) -> Result<Vec<Checked>, Refusal> {
        let check = |index: usize, event: &NewEvent| {
            let cached = cache.get(&event.workspace).ok_or_else(|| Reason::not_found("workspace").on("workspaceId"))?;
            event.check(&cached.workspace.profile)?;
            let id = self.store.clock().new_id();
            let (shown_id, search_keys) =
                (cached.workspace.profile.show_event_id(id), publication.search_keys[index].clone());
            Ok(Checked { id, shown_id, search_keys, cached: cached.clone() })
        };
        let events = publication.events.iter().enumerate();
        events.map(|(index, event)| check(index, event).map_err(|refusal| publication.at(index, refusal))).collect()
    }
}
