//! Pages of the event log.

use std::{collections::HashSet, ops::Range};

use bson::doc;
use carteiro_accounts::{Accounts, Caller};
use carteiro_model::{Event, EventFilter, EventId, Page, PageRequest, PreviousPage, Reason, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::Result;
use mongodb::options::Hint;

use crate::{
    Webhooks,
    events::{self, EventRow, workspace_order},
    queue::lookup::OfEvents,
    search::{Examined, Order, Query, Scan, Searcher, Text},
};

const DELIVERIES_AT_ONCE: usize = 2_000;

impl Webhooks {
    pub(crate) fn searcher<'a>(&'a self, caller: &'a Caller) -> Searcher<'a> {
        Searcher { store: &self.store, request: &caller.request, workspace: Some(&caller.workspace.id) }
    }

    /// A page that is filtered by type, or by a text that is no id, can be short and still have a cursor.
    pub async fn events(
        &self,
        caller: &Caller,
        filter: &EventFilter,
        page: PageRequest<EventId>,
    ) -> Result<Page<Event>> {
        caller.may_read_webhooks()?;
        let scan = scan(self.searcher(caller), filter, page, Order::NewestFirst).await?;
        Ok(scan.page().map(|event| event.view(&caller.workspace.profile)))
    }

    pub async fn events_before(
        &self,
        caller: &Caller,
        filter: &EventFilter,
        page: PageRequest<EventId>,
    ) -> Result<Option<PreviousPage>> {
        caller.may_read_webhooks()?;
        if page.before.is_none() {
            return Ok(None);
        }
        Ok(scan(self.searcher(caller), filter, page, Order::OldestFirst).await?.previous_page())
    }

    /// For the operator, in one workspace or in all. It leaves out the events of workspaces that are being purged.
    pub async fn events_of_any_workspace(
        &self,
        operator: &Operator,
        accounts: &Accounts,
        workspace: Option<&WorkspaceId>,
        filter: &EventFilter,
        page: PageRequest<EventId>,
    ) -> Result<Page<Event>> {
        operator.may_read()?;
        if let Some(id) = workspace {
            accounts.find_workspace(id).await?.ok_or_else(|| Reason::not_found("workspace").on("workspaceId"))?;
        }
        let searcher = Searcher { store: &self.store, request: &operator.request, workspace };
        let Page { data, next_cursor } = scan(searcher, filter, page, Order::NewestFirst).await?.page();
        let workspaces = accounts.workspaces(Vec::from_iter(data.iter().map(|event| &event.workspace_id))).await?;
        let view =
            |event: EventRow| workspaces.get(&event.workspace_id).map(|workspace| event.view(&workspace.profile));
        Ok(Page { data: data.into_iter().filter_map(view).collect(), next_cursor })
    }
}

async fn scan(
    searcher: Searcher<'_>,
    filter: &EventFilter,
    page: PageRequest<EventId>,
    order: Order,
) -> Result<Scan<EventId, EventRow>> {
    let query = match &filter.search {
        Some(search) => Some(searcher.query(search).await?),
        None => None,
    };
    let ids = EventId::first_at(filter.range.start())..EventId::first_at(filter.range.end());
    let mut scan = Scan::new(ids, page, order, EventId::successor);
    while let Some((ids, most)) = scan.next_part() {
        let mut events = match &query {
            Some(Query::Keys(keys)) => searcher.events(keys, ids, order, most).await?,
            _ => first_events(searcher, ids, order, most, query.is_some()).await?,
        };
        let bytes = events.iter().map(|event| event.body.len()).sum();
        let mut examined = Examined { last: events.last().map(|event| event.id), rows: events.len(), bytes };
        events.retain(|event| filter.event_type.as_ref().is_none_or(|name| *name == event.event_type));
        if let Some(Query::Text(text)) = &query {
            keep_with_text(searcher, text, &mut events, &mut examined).await?;
        }
        scan.add(events.into_iter().map(|event| (event.id, EventRow { body: Vec::new(), ..event })), examined);
    }
    Ok(scan)
}

/// It returns fewer than `limit` if they would come to over 16 MiB.
pub(super) async fn first_events(
    searcher: Searcher<'_>,
    ids: Range<EventId>,
    order: Order,
    limit: i64,
    with_bodies: bool,
) -> Result<Vec<EventRow>> {
    let index = if searcher.workspace.is_some() {
        workspace_order()
    } else {
        doc! { "_id": 1 }
    };
    let fields = if with_bodies {
        doc! { "searchKeys": 0 }
    } else {
        doc! { "searchKeys": 0, "body": 0 }
    };
    let events = events::rows(searcher.store);
    let query = events.find(searcher.own(doc! { "_id": { "$gte": ids.start, "$lt": ids.end } })).projection(fields);
    // A negative limit asks for a single batch.
    let query = query.hint(Hint::Keys(index)).sort(order.by_key()).limit(-limit).batch_size(limit as u32);
    searcher.request.all(query).await
}

/// If they have too many deliveries to read at once, it looks only at the first of them, and says so in `examined`.
async fn keep_with_text(
    searcher: Searcher<'_>,
    text: &Text,
    events: &mut Vec<EventRow>,
    examined: &mut Examined<EventId>,
) -> Result<()> {
    let mut with_status = HashSet::new();
    if text.is_like_a_status {
        let (mut deliveries, mut count) = (OfEvents::default(), 0);
        let too_many = events.iter().position(|event| {
            deliveries.add(event.id, &event.endpoints);
            count += event.endpoints.len();
            count > DELIVERIES_AT_ONCE
        });
        if let Some(last) = too_many {
            events.truncate(last + 1);
            examined.last = Some(events[last].id);
        }
        let statuses = deliveries.statuses(searcher.store).await?.into_iter();
        with_status.extend(statuses.filter(|it| text.is_in_status(it.http_status)).map(|it| it.event_id));
    }
    events.retain(|event| with_status.contains(&event.id) || text.is_in(&event.event_type) || text.is_in(&event.body));
    Ok(())
}
