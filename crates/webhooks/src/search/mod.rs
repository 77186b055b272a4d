//! What the search box of either log means. An id is found by index. Any other text is looked for by a bounded scan.

mod scan;
mod text;

use std::ops::Range;

use bson::{Document, doc};
use carteiro_model::{DeliveryId, EventId, Search, WorkspaceId};
use carteiro_outbox::SearchKey;
use carteiro_store::{RequestScope, Result, Store};
use mongodb::options::Hint;
pub(crate) use scan::{Examined, Order, Scan};
use serde::Deserialize;
pub(crate) use text::Text;

use crate::{
    deliveries::request_order,
    events::{self, EventRow, Routed, search_key_order},
    queue,
};

pub(crate) enum Query {
    Keys(Keys),
    Text(Text),
}

/// The events that an id finds.
pub(crate) struct Keys {
    /// The one whose own id it is, or one of whose deliveries' it is.
    event: Option<EventId>,
    search_keys: Vec<SearchKey>,
    /// Those in which `search_keys` find an event.
    workspaces: Vec<WorkspaceId>,
}

/// Whose events are searched. Only the operator may search without a workspace.
#[derive(Clone, Copy)]
pub(crate) struct Searcher<'a> {
    pub store: &'a Store,
    pub request: &'a RequestScope,
    pub workspace: Option<&'a WorkspaceId>,
}

impl Searcher<'_> {
    /// Adds the workspace to `filter`.
    pub fn own(self, mut filter: Document) -> Document {
        filter.extend(self.workspace.map(|id| ("workspaceId".to_owned(), id.clone().into())));
        filter
    }

    /// It is text unless it is the id of something that is stored.
    pub async fn query(self, search: &Search) -> Result<Query> {
        let mut search_keys = Vec::from(SearchKey::of_each_kind(search.as_id()));
        if search.as_typed() != search.as_id() {
            search_keys.extend(SearchKey::of_each_kind(search.as_typed()));
        }
        let event = self.event_named(search.as_id()).await?;
        let keys = Keys { event, workspaces: self.workspaces_with(&search_keys).await?, search_keys };
        if keys.event.is_some() || !keys.workspaces.is_empty() {
            Ok(Query::Keys(keys))
        } else {
            Ok(Query::Text(Text::new(search.as_text()?)?))
        }
    }

    /// The first `limit` events among `ids` that `keys` find, without their bodies.
    pub async fn events(self, keys: &Keys, ids: Range<EventId>, order: Order, limit: i64) -> Result<Vec<EventRow>> {
        let (events, no_body) = (events::rows(self.store), doc! { "body": 0, "searchKeys": 0 });
        let mut found = Vec::new();
        if let Some(id) = keys.event.filter(|id| ids.contains(id)) {
            found.extend(events.find_one(doc! { "_id": id }).projection(no_body.clone()).await?);
        }
        if !keys.workspaces.is_empty() {
            let filter = doc! {
                "searchKeys": { "$in": &keys.search_keys },
                "workspaceId": { "$in": &keys.workspaces },
                "_id": { "$gte": ids.start, "$lt": ids.end },
            };
            let query = events.find(filter).hint(Hint::Keys(search_key_order())).projection(no_body);
            found.extend(self.request.all(query.sort(order.by_key()).limit(limit)).await?);
        }
        found.sort_by_key(|event| event.id);
        found.dedup_by_key(|event| event.id);
        order.arrange(&mut found);
        found.truncate(limit as usize);
        Ok(found)
    }

    /// Those of `ids` that `keys` find.
    pub async fn among(self, keys: &Keys, ids: Vec<EventId>) -> Result<Vec<EventId>> {
        let is_found = [doc! { "_id": keys.event }, doc! { "searchKeys": { "$in": &keys.search_keys } }];
        let found = self.routed(doc! { "_id": { "$in": ids }, "$or": is_found.as_slice() }).await?;
        Ok(found.into_iter().map(|event| event.id).collect())
    }

    async fn workspaces_with(self, search_keys: &[SearchKey]) -> Result<Vec<WorkspaceId>> {
        let events = events::rows(self.store).clone_with_type::<Document>();
        let filter = self.own(doc! { "searchKeys": { "$in": search_keys } });
        let Some(workspace) = self.workspace else {
            let found = events.distinct("workspaceId", filter).hint(Hint::Keys(search_key_order())).await?;
            return Ok(found.iter().filter_map(|id| id.as_str()?.to_owned().try_into().ok()).collect());
        };
        let any = events.find_one(filter).hint(Hint::Keys(search_key_order())).projection(doc! { "_id": 1 }).await?;
        Ok(any.map(|_| workspace.clone()).into_iter().collect())
    }

    async fn event_named(self, id: &str) -> Result<Option<EventId>> {
        if let Ok(event) = EventId::parse_shown(id) {
            return self.stored(event).await;
        }
        let Ok(delivery) = id.parse::<DeliveryId>() else { return Ok(None) };
        if let Some(event) = self.event_of_request(delivery).await? {
            return self.stored(event).await;
        }
        // An automatic delivery has its event's time, so only the events of that millisecond can be the one.
        let (from, own) = (EventId::first_at(delivery.created_at()), EventId::from_bytes(delivery.to_bytes()));
        let has_it = |event: &Routed| event.endpoints.iter().any(|&to| DeliveryId::automatic(event.id, to) == delivery);
        let candidates = self.routed(doc! { "_id": { "$gte": from, "$lte": own } }).await?;
        Ok(candidates.into_iter().find(has_it).map(|event| event.id))
    }

    async fn event_of_request(self, delivery: DeliveryId) -> Result<Option<EventId>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Row {
            event_id: EventId,
        }
        for rows in queue::queue_then_log(self.store).map(|rows| rows.clone_with_type::<Row>()) {
            let found =
                rows.find_one(doc! { "request.id": delivery, "manual": true }).hint(Hint::Keys(request_order()));
            if let Some(row) = found.projection(doc! { "eventId": 1 }).await? {
                return Ok(Some(row.event_id));
            }
        }
        Ok(None)
    }

    async fn stored(self, event: EventId) -> Result<Option<EventId>> {
        Ok(self.routed(doc! { "_id": event }).await?.pop().map(|event| event.id))
    }

    async fn routed(self, filter: Document) -> Result<Vec<Routed>> {
        let events = events::rows(self.store).clone_with_type::<Routed>();
        let query = events.find(self.own(filter)).hint(Hint::Keys(doc! { "_id": 1 }));
        self.request.all(query.projection(doc! { "endpoints": 1 })).await
    }
}
