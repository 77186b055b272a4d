//! The work of an erasure. Every step is safe to repeat, so one that was cut short starts again from the first.

use bson::{Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::EventId;
use carteiro_outbox::erase_waiting;
use carteiro_store::{Result, Store, all};
use mongodb::options::Hint;

use super::ErasureRow;
use crate::{
    deliveries::Ending,
    events::{self, Routed, search_key_order},
    queue::{self, lookup::OfEvents},
};

/// Each can have a hundred deliveries.
const EVENTS_IN_A_PAGE: i64 = 200;
const CANCELLED_AT_ONCE: i64 = 1_000;

impl ErasureRow {
    pub(super) async fn run(&self, store: &Store, workspace: &Workspace) -> Result<()> {
        let waiting = erase_waiting(store, &workspace.id, &self.target, self.stamp).await?;
        self.note_progress(store, waiting).await?;
        if self.target.event_id().is_none() {
            events::upgrade::catch_up(store).await?;
        }

        let mut after = EventId::MIN;
        while let Some(page) = self.next_events(store, &mut after).await? {
            let ids = Vec::from_iter(page.iter().map(|event| event.id));
            let (events, erase) = (events::rows(store), events::erasing());
            let unerased = store.narrowed(doc! { "_id": { "$in": ids }, "erased": { "$ne": true } }, [&workspace.id]);
            let erased = events.update_many(unerased, erase).await?;
            self.note_progress(store, erased.modified_count).await?;
        }

        // After this, no request starts with one of these bodies, so no new response can follow the ones removed below.
        Workspace::note_cancellations(store, &workspace.id).await?;

        let mut after = EventId::MIN;
        while let Some(page) = self.next_events(store, &mut after).await? {
            let mut deliveries = OfEvents::default();
            page.iter().for_each(|event| deliveries.add(event.id, &event.endpoints));
            erase_deliveries(store, &deliveries, workspace).await?;
            self.note_progress(store, 0).await?;
        }
        self.complete(store).await
    }

    /// The next page of its events, if there is one. An event that is named by its own id is a page by itself.
    async fn next_events(&self, store: &Store, after: &mut EventId) -> Result<Option<Vec<Routed>>> {
        let (events, fields) = (events::rows(store).clone_with_type::<Routed>(), doc! { "endpoints": 1 });
        let earlier = |mut filter: Document| {
            filter.extend(doc! { "workspaceId": &self.workspace_id, "stamp": { "$not": { "$gt": self.stamp.0 } } });
            filter
        };
        let by_key = earlier(doc! { "searchKeys": self.target.search_key(), "_id": { "$gt": *after } });
        let by_key = events.find(by_key).hint(Hint::Keys(search_key_order())).sort(doc! { "_id": 1 });
        let mut page = all(by_key.projection(fields.clone()).limit(EVENTS_IN_A_PAGE)).await?;
        if let Some(id) = self.target.event_id().filter(|id| page.is_empty() && id > after) {
            page.extend(events.find_one(earlier(doc! { "_id": id })).projection(fields).await?);
        }
        Ok(page.last().map(|last| *after = last.id).map(|()| page))
    }
}

async fn erase_deliveries(store: &Store, deliveries: &OfEvents, workspace: &Workspace) -> Result<()> {
    loop {
        let queued = deliveries.queued(store, CANCELLED_AT_ONCE).await?;
        if queued.is_empty() {
            break;
        }
        queue::cancel(store, queued, Ending::ERASED, workspace).await?;
    }
    let mut with_responses = store.narrowed(deliveries.query(), [&workspace.id]);
    with_responses.insert("responses", doc! { "$exists": true });
    for rows in queue::queue_then_log(store) {
        rows.update_many(with_responses.clone(), doc! { "$unset": { "responses": "" } }).await?;
    }
    Ok(())
}
