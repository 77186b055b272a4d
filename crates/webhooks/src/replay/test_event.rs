//! A test is an event that is made for one endpoint: a `webhook.test`, or the example of a type of the catalog.

use carteiro_accounts::Caller;
use carteiro_model::{
    EndpointId, Environment, EventId, Locale, Queued, Reason, Trigger,
    profile::{EventFacts, TEST_EVENT},
    text,
};
use carteiro_outbox::check_data;
use carteiro_store::{Error, Result, Transaction, idempotency::IdempotencyKey};
use serde_json::value::RawValue;

use crate::{
    Webhooks, catalog,
    endpoints::EndpointRecord,
    events::{self, EventRow},
    sequence,
};

impl Webhooks {
    pub async fn send_test(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        key: Option<&IdempotencyKey>,
    ) -> Result<Queued> {
        self.send_test_of(caller, endpoint, None, key).await
    }

    /// Sends the example of `event_type`, whether or not the endpoint subscribes to it, or else a `webhook.test`.
    pub async fn send_test_of(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        event_type: Option<&str>,
        key: Option<&IdempotencyKey>,
    ) -> Result<Queued> {
        self.send_test_with(caller, endpoint, event_type, None, key).await
    }

    /// As [`Webhooks::send_test_of`], with `data` in place of the example.
    pub async fn send_test_with(
        &self,
        caller: &Caller,
        endpoint: EndpointId,
        event_type: Option<&str>,
        data: Option<&RawValue>,
        key: Option<&IdempotencyKey>,
    ) -> Result<Queued> {
        caller.may_change_webhooks()?;
        let (event_type, workspace) =
            (text::given(event_type).filter(|name| *name != TEST_EVENT), &caller.workspace.id);
        // A plain test has the claim that it has had in every release.
        let claim = key.map(|key| match (event_type, data) {
            (None, None) => key.claim(Some(workspace), "test", &endpoint),
            _ => key.claim(Some(workspace), "test", &(endpoint, event_type, data)),
        });
        let endpoint = &self.owned_endpoint(caller, endpoint).await?;
        let send = |mut transaction: Transaction| async move {
            // Here, since a repeat gets its first answer even if the endpoint has been paused since.
            if !endpoint.enabled {
                return Err(Reason::EndpointDisabled.into());
            }
            let event = &self.test_event(caller, endpoint, event_type, data).await?;
            events::rows(&self.store).insert_one(event).session(transaction.session()).await?;
            self.enqueue(&mut transaction, caller, endpoint, event, Trigger::Test).await
        };
        self.store.transact_claimed(claim.transpose()?, send).await
    }

    async fn test_event(
        &self,
        caller: &Caller,
        endpoint: &EndpointRecord,
        example_of: Option<&str>,
        own_data: Option<&RawValue>,
    ) -> Result<EventRow> {
        let example = self.example_data(caller, example_of).await?;
        let data = own_data.unwrap_or(&example);
        own_data.map_or(Ok(()), |own| check_data(own, caller.workspace.profile.max_payload))?;
        let sequence = sequence::take_one(&self.store, &caller.workspace).await?;
        let event = self.made_up_event(caller, example_of.unwrap_or(TEST_EVENT), data, endpoint.environment, sequence);
        Ok(EventRow { is_example: example_of.is_some(), ..event })
    }

    /// The example of a type of the catalog, or else the data of a `webhook.test`.
    pub(crate) async fn example_data(&self, caller: &Caller, event_type: Option<&str>) -> Result<Box<RawValue>> {
        let Some(name) = event_type else { return RawValue::from_string("{}".into()).map_err(Error::fault) };
        let entry = self.event_types.entry(catalog::reader(caller), name, Locale::English).await?;
        Ok(entry.ok_or_else(|| Reason::unknown_event_type(name).on("type"))?.example)
    }

    /// An event that nobody published.
    pub(crate) fn made_up_event(
        &self,
        caller: &Caller,
        event_type: &str,
        data: &RawValue,
        environment: Environment,
        sequence: Option<i64>,
    ) -> EventRow {
        let (workspace, profile) = (&caller.workspace, &caller.workspace.profile);
        let (id, aggregate): (EventId, _) =
            (self.store.clock().new_id(), profile.example_aggregate(event_type, &workspace.id));
        let facts = EventFacts {
            id,
            event_type,
            time: id.created_at(),
            workspace: &workspace.id,
            sequence,
            environment: Some(environment).filter(|_| profile.has_environment(event_type)),
            aggregate: aggregate.as_ref(),
            data,
        };
        EventRow::new(profile, facts)
    }
}
