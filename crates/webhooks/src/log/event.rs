//! One event, and what became of it at each endpoint.

use std::{cmp::Reverse, collections::BTreeMap, slice};

use bson::{Document, doc};
use carteiro_accounts::Caller;
use carteiro_model::{EndpointDelivery, EndpointId, EventDetail, EventId, Reason, Skipped, profile::Profile, text};
use carteiro_outbox::{
    SearchKey, Subscriber, Subscribers,
    routing::{self, Content, Stage, why_skipped},
};
use carteiro_store::{Result, Stamp, all};
use mongodb::options::Hint;

use super::entry::{LogEntry, note_resolved};
use crate::{
    Webhooks,
    deliveries::finished,
    events::{self, Envelope, EventRow, search_key_order},
    queue::lookup::OfEvents,
};

/// For each of the queue and the log. Only an event that is redelivered again and again can have more.
pub(super) const MOST_DELIVERIES: i64 = 1_000;

impl Webhooks {
    /// `id` is an event's, or that of an entry of a batch, which finds the batch.
    pub async fn event(&self, caller: &Caller, id: &str) -> Result<EventDetail> {
        caller.may_read_webhooks()?;
        let (mut event, profile) = (self.owned_event(caller, id).await?, &caller.workspace.profile);
        let (mut session, workspace) = (self.store.client().start_session().await?, &caller.workspace.id);
        let endpoints =
            Subscribers::read_with_former_rules(&self.store, &mut session, slice::from_ref(workspace)).await?;
        let endpoints = endpoints.in_workspace(workspace);

        let mut deliveries = self.deliveries_of(event.id, &event.endpoints, profile).await?;
        deliveries.retain(|delivery| endpoints.iter().any(|endpoint| endpoint.id == delivery.endpoint_id));
        deliveries.sort_by_key(|it| Reverse(it.delivery.id));
        let was_routed = event.was_published();
        let had_none = |endpoint: &&Subscriber| {
            !event.endpoints.contains(&endpoint.id) && deliveries.iter().all(|it| it.endpoint_id != endpoint.id)
        };
        let mut skipped: Vec<_> = {
            let envelope = Envelope::new(&event.body, profile);
            let content = Content { channels: &event.channels, data: envelope.data() };
            let others = endpoints.iter().filter(|it| was_routed && had_none(it));
            others.map(|endpoint| skipped(&event, content, endpoint, profile)).collect()
        };
        skipped.sort_by_key(|skipped| skipped.endpoint_id);
        Ok(EventDetail { body: event.take_text()?, event: event.view(profile), deliveries, skipped })
    }

    pub(crate) async fn owned_event(&self, caller: &Caller, id: &str) -> Result<EventRow> {
        Ok(self.find_owned_event(caller, id).await?.ok_or_else(|| Reason::not_found("event"))?)
    }

    pub(crate) async fn find_owned_event(&self, caller: &Caller, id: &str) -> Result<Option<EventRow>> {
        let events = events::rows(&self.store);
        if let Ok(id) = EventId::parse_shown(id)
            && let Some(event) = events.find_one(caller.workspace.own(id)).await?
        {
            if event.stamp.is_some() {
                return Ok(Some(event));
            }
            events::upgrade::among(&self.store, &[id]).await?;
            return Ok(events.find_one(doc! { "_id": id }).await?);
        }
        let batch: Document =
            doc! { "searchKeys": SearchKey::entry(text::trim(id)), "workspaceId": &caller.workspace.id };
        Ok(events.find_one(batch).hint(Hint::Keys(search_key_order())).await?)
    }

    /// `endpoints` are those that got an automatic delivery of it.
    pub(crate) async fn deliveries_of(
        &self,
        event: EventId,
        endpoints: &[EndpointId],
        profile: &Profile,
    ) -> Result<Vec<EndpointDelivery>> {
        let mut deliveries = OfEvents::default();
        deliveries.add(event, endpoints);
        let mut entries = self.entries_of(&deliveries, MOST_DELIVERIES).await?;
        note_resolved(&self.store, &mut entries).await?;
        let view =
            |entry: &LogEntry| EndpointDelivery { endpoint_id: entry.key().endpoint, delivery: entry.view(profile) };
        Ok(entries.iter().map(view).collect())
    }

    /// Up to about `most` from each of the queue and the log, in the order of their keys.
    pub(super) async fn entries_of(&self, deliveries: &OfEvents, most: i64) -> Result<Vec<LogEntry>> {
        let queued = deliveries.queued(&self.store, most).await?;
        let (log, mut retained) = (finished(&self.store), deliveries.query());
        retained.insert("expiresAt", doc! { "$gt": self.store.clock().now() });
        let finished = all(log.find(retained).projection(doc! { "responses": 0 }).limit(most)).await?;
        let entries = queued.into_iter().map(LogEntry::from).chain(finished.into_iter().map(LogEntry::from));
        Ok(BTreeMap::from_iter(entries.map(|entry| (entry.key(), entry))).into_values().collect())
    }
}

fn skipped<'a>(event: &'a EventRow, content: Content<'a>, endpoint: &Subscriber, profile: &Profile) -> Skipped {
    let (rules, seconds) = (endpoint.rules(), event.id.created_at().seconds());
    let stamp = event.stamp.unwrap_or(Stamp(bson::Timestamp { time: seconds as u32, increment: u32::MAX }));
    let routed = routing::Event {
        event_type: &event.event_type,
        environment: Some(event.environment),
        content: Some(content),
        stage: Stage::Publishing,
    };
    let reason = match event.stamp {
        None if endpoint.id.created_at() > event.id.created_at() => routing::Reason::CreatedLater,
        _ => why_skipped(routed, stamp, rules, profile),
    };
    let can_change = !matches!(reason, routing::Reason::CreatedLater | routing::Reason::OtherEnvironment);
    // The second covers a change whose former rules were not kept.
    let has_changed = rules.former.iter().any(|former| former.until >= stamp)
        || (!event.erased && routing::route(routed, rules, profile) != routing::Route::Skip(reason));
    Skipped { endpoint_id: endpoint.id, reason, endpoint_changed_since: can_change && has_changed }
}
