//! Turns observations into events, and sends the events that were waiting for their time.

use std::collections::{BTreeSet, HashMap};

use bson::doc;
use carteiro_model::{EndpointId, Failure, Timestamp, WorkspaceId};
use carteiro_store::{Result, Store, Transaction, all};
use mongodb::{
    Collection,
    options::{Hint, UpdateOneModel, WriteModel},
};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Exhausted, Observation, OperatorEvents, about_endpoint, by_observation, has_observations,
    observation::StoredObservation,
    record_set_aside,
    spell::Spell,
    topic::{OUTBOX_TOPIC, Topic, topics},
};
use crate::endpoints::{Cleanup, records};

const PAGE: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Observed {
    #[serde(rename = "_id")]
    id: EndpointId,
    workspace_id: WorkspaceId,
    enabled: bool,
    epoch: i32,
    #[serde(rename = "chore")]
    cleanup: Option<Cleanup>,
    #[serde(default)]
    observations: Vec<StoredObservation>,
}

fn observed(store: &Store) -> Collection<Observed> {
    records(store).clone_with_type()
}

/// Any number of workers may run it at once.
pub(crate) async fn report_all(store: &Store, stop: &CancellationToken) -> Result<()> {
    #[derive(Deserialize)]
    struct IdOnly {
        _id: EndpointId,
    }
    let with_observations = records(store).clone_with_type::<IdOnly>();
    let with_observations = with_observations.find(has_observations()).hint(Hint::Keys(by_observation()));
    let with_observations = all(with_observations.projection(doc! { "_id": 1 })).await?;
    let due = all(topics(store).find(doc! { "dueAt": { "$lte": store.clock().now() } })).await?;

    let due_endpoints = due.iter().filter_map(|topic| topic.id.parse().ok());
    let endpoints: BTreeSet<_> = with_observations.iter().map(|row| row._id).chain(due_endpoints).collect();
    for page in Vec::from_iter(endpoints).chunks(PAGE).take_while(|_| !stop.is_cancelled()) {
        report(store, page).await?;
    }
    if due.iter().any(|topic| topic.id == OUTBOX_TOPIC) {
        let release = |mut transaction: Transaction| async move {
            let wake = record_set_aside(store, transaction.session(), &[]).await?;
            wake.into_iter().for_each(|wake| transaction.announce(wake));
            Ok(())
        };
        store.transact(release).await?;
    }
    Ok(())
}

/// Sends all that is due about these endpoints.
pub(crate) async fn report(store: &Store, endpoints: &[EndpointId]) -> Result<()> {
    let reported = store.transact(|transaction| report_page(transaction, store, endpoints)).await?;
    remove_observations(store, &reported).await
}

/// For an endpoint that is being purged. What has yet to be told of it is sent first.
pub(crate) async fn forget_endpoint(store: &Store, endpoint: EndpointId) -> Result<()> {
    report(store, &[endpoint]).await?;
    topics(store).delete_one(doc! { "_id": endpoint.to_string() }).await?;
    Ok(())
}

/// Returns the endpoints whose observations it has dealt with.
async fn report_page(mut transaction: Transaction, store: &Store, page: &[EndpointId]) -> Result<Vec<Observed>> {
    // Inside the transaction, so that they are as old as the topics which say how far they have been reported.
    let fields = doc! { "workspaceId": 1, "enabled": 1, "epoch": 1, "chore": 1, "observations": 1 };
    let endpoints = transaction.all(observed(store).find(doc! { "_id": { "$in": page } }).projection(fields)).await?;
    let their_topics = doc! { "_id": { "$in": Vec::from_iter(page.iter().map(EndpointId::to_string)) } };
    let Some(mut events) = OperatorEvents::if_wanted(store, transaction.session()).await? else {
        // An endpoint that the operator adds later has been told nothing.
        topics(store).delete_many(their_topics).session(transaction.session()).await?;
        return Ok(endpoints);
    };
    let known = transaction.all(topics(store).find(their_topics)).await?;
    let mut known: HashMap<_, _> = known.into_iter().map(|topic| (topic.id.clone(), topic)).collect();
    let is_gone = |id: &&String| endpoints.iter().all(|endpoint| endpoint.id.to_string() != **id);
    let gone = doc! { "_id": { "$in": Vec::from_iter(known.keys().filter(is_gone)) } };
    topics(store).delete_many(gone).session(transaction.session()).await?;
    let mut writes = Vec::new();
    for endpoint in &endpoints {
        let topic = known.remove(&endpoint.id.to_string()).unwrap_or_else(|| Topic::new(endpoint.id));
        let mut report = Report { events: &mut events, endpoint, topic };
        report.catch_up(store.clock().now())?;
        writes.push(report.topic.into_write(store)?);
    }
    if !writes.is_empty() {
        store.client().bulk_write(writes).session(transaction.session()).await?;
    }
    events.write(store, &mut transaction).await?;
    Ok(endpoints)
}

async fn remove_observations(store: &Store, endpoints: &[Observed]) -> Result<()> {
    let removal = |Observed { id, observations, .. }: &Observed| -> WriteModel {
        let ids = Vec::from_iter(observations.iter().map(|observation| observation.id));
        let update = UpdateOneModel::builder().namespace(records(store).namespace()).filter(doc! { "_id": *id });
        update.update(doc! { "$pull": { "observations": { "id": { "$in": ids } } } }).build().into()
    };
    let writes: Vec<_> = endpoints.iter().filter(|it| !it.observations.is_empty()).map(removal).collect();
    if !writes.is_empty() {
        store.client().bulk_write(writes).await?;
    }
    Ok(())
}

/// The events about one endpoint.
struct Report<'a> {
    events: &'a mut OperatorEvents,
    endpoint: &'a Observed,
    topic: Topic,
}

impl Report<'_> {
    fn catch_up(&mut self, now: Timestamp) -> Result<()> {
        let observations = &self.endpoint.observations;
        let reported = observations.iter().position(|it| Some(it.id) == self.topic.last_observation);
        // A write that was repeated has added its observations twice.
        let mut seen = BTreeSet::new();
        for (index, StoredObservation { id, what }) in observations.iter().enumerate() {
            if seen.insert(*id) && Some(index) > reported {
                self.take(what, id.created_at())?;
                self.topic.last_observation = Some(*id);
            }
        }
        if !self.endpoint.enabled || self.endpoint.epoch != self.topic.epoch {
            self.topic.spell = Spell::None;
        }
        let ended = self.topic.spell.settle(now);
        self.add_recovered(ended)?;
        // A deleted endpoint will have nothing more to count, so its count need not wait for the end of the hour.
        let early = self.topic.allowance.due_at().filter(|_| self.endpoint.cleanup == Some(Cleanup::Purge));
        self.topic
            .allowance
            .release(early.unwrap_or(now))
            .iter()
            .try_for_each(|data| self.events.add("delivery.exhausted", data))
    }

    fn take(&mut self, observation: &Observation, at: Timestamp) -> Result<()> {
        match *observation {
            Observation::Failing { epoch, failure: Failure { since, error_code, error_detail, http_status } } => {
                self.go_on_in(epoch, at)?;
                let Some(flapping) = self.topic.spell.fail(since, at) else { return Ok(()) };
                let data = self.data(json!({
                    "since": since,
                    "errorCode": error_code,
                    "errorDetail": error_detail,
                    "httpStatus": http_status,
                    "flapping": flapping,
                }));
                self.events.add("endpoint.failing", &data)
            }
            Observation::Recovered { epoch } => {
                self.go_on_in(epoch, at)?;
                let ended = self.topic.spell.succeed(at);
                self.add_recovered(ended)
            }
            Observation::Exhausted(Exhausted { count, delivery_id, ref event_id, ref event_type, error_code }) => {
                let data = self.data(json!({
                    "deliveryId": delivery_id,
                    "eventId": event_id,
                    "eventType": event_type,
                    "errorCode": error_code,
                }));
                let due = self.topic.allowance.take(data, count, at);
                due.iter().try_for_each(|data| self.events.add("delivery.exhausted", data))
            }
        }
    }

    /// Brings the spell up to an observation's epoch and time.
    fn go_on_in(&mut self, epoch: i32, at: Timestamp) -> Result<()> {
        if std::mem::replace(&mut self.topic.epoch, epoch) != epoch {
            self.topic.spell = Spell::None;
        }
        let ended = self.topic.spell.settle(at);
        self.add_recovered(ended)
    }

    fn add_recovered(&mut self, failing_since: Option<Timestamp>) -> Result<()> {
        let Some(since) = failing_since else { return Ok(()) };
        self.events.add("endpoint.recovered", &self.data(json!({ "failingSince": since })))
    }

    fn data(&self, more: serde_json::Value) -> serde_json::Value {
        about_endpoint(Some(&self.endpoint.workspace_id), self.endpoint.id, more)
    }
}
