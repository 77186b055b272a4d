//! Finds out who gets each event of a request.

use carteiro_outbox::{NewEvent, routing::Stage};

use super::group::{Accepted, Checked};
use crate::{queue::Recipient, workspace_cache::CachedWorkspace};

/// The size of an event's data, times that of its workspace's filters, bounds the work of applying them. A request
/// with up to this much takes a few milliseconds at worst, and is routed with its group.
const QUICK_WORK: usize = 4 * 1024 * 1024;

#[derive(Default)]
pub(super) struct Routed {
    pub recipients: Vec<Recipient>,
    /// It goes to the outbox, and fan-out routes it again. Its recipients are then only the possible ones.
    pub must_wait: bool,
}

impl Routed {
    fn new(event: &NewEvent, CachedWorkspace { workspace, subscribers, .. }: &CachedWorkspace) -> Self {
        let profile = &workspace.profile;
        // This calls `route` for each of the workspace's endpoints, and leaves out those that it skips.
        let possible = subscribers.possible_recipients(event, Stage::Publishing, profile);
        let mut recipients: Vec<_> = possible.map(Recipient::from).collect();
        // It must wait for its gate to open, for its `sequence`, for its batch, or for its position in an order.
        let must_wait = !workspace.is_open
            || profile.is_sequenced()
            || profile.is_batched(&event.event_type)
            || recipients.iter().any(Recipient::is_ordered);
        if !must_wait && subscribers.filter_bytes(&workspace.id) > 0 {
            let matching = subscribers.recipients(event, Stage::Publishing, profile);
            recipients = matching.into_iter().map(Recipient::from).collect();
        }
        Self { recipients, must_wait }
    }
}

impl Accepted {
    pub fn is_quick_to_route(&self) -> bool {
        let work = |(checked, event): (&Checked, &NewEvent)| {
            checked.cached.subscribers.filter_bytes(&event.workspace) * event.data.get().len()
        };
        self.events().map(work).sum::<usize>() <= QUICK_WORK
    }

    pub fn routed(mut self) -> Self {
        for (checked, event) in self.checked.iter_mut().zip(&self.request.publication.events) {
            checked.routed = Routed::new(event, &checked.cached);
        }
        self
    }
}
