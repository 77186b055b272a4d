use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use carteiro_testkit::{Receiver, eventually};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::publishers::{Publishers, SEQUENCED_WORKSPACE, Way};
use crate::harness::{Api, Deployment, WORKSPACE, text};

/// Publishes without a break and in every [`Way`], and keeps what was acknowledged beside what arrived.
pub struct Ledger {
    /// The last is that of [`SEQUENCED_WORKSPACE`], and the others are those of [`WORKSPACE`].
    pub receivers: [Receiver; 3],
    publishers: Arc<Publishers>,
    tasks: JoinSet<()>,
}

fn bodies(receiver: &Receiver) -> impl Iterator<Item = Value> {
    receiver.received().into_iter().map(|request| request.json())
}

fn number(body: &Value) -> u64 {
    body["data"]["number"].as_u64().unwrap()
}

impl Ledger {
    pub async fn open(deployment: &Deployment, api: Api) -> Self {
        api.put_workspace(WORKSPACE, json!({})).await.expect(201);
        api.put_workspace(SEQUENCED_WORKSPACE, json!({ "profile": "userkit" })).await.expect(201);
        let receivers = [Receiver::start().await, Receiver::start().await, Receiver::start().await];
        for (receiver, way) in receivers.iter().zip([Way::Single, Way::Single, Way::Sequenced]) {
            let (workspace, event_type) = way.workspace_and_type();
            let fields = json!({ "url": receiver.url(), "events": [event_type] });
            api.with("Carteiro-Workspace", workspace).endpoint(fields).await;
        }
        let publishers = Arc::new(Publishers::new(api, &deployment.variables["MONGODB_URI"]).await);
        let tasks = Way::ALL.into_iter().map(|way| publishers.clone().run(way)).collect();
        let ledger = Self { receivers, publishers, tasks };
        ledger.goes_on(20).await;
        ledger
    }

    pub fn publish_to(&self, api: Api) {
        self.publishers.use_api(api);
    }

    /// Waits until `more` events have been acknowledged, with at least one in each way.
    pub async fn acknowledges(&self, more: usize) {
        let before = self.publishers.acknowledged().len();
        let has_enough = async || {
            let new = self.publishers.acknowledged().split_off(before);
            new.len() >= more && Way::ALL.iter().all(|way| new.iter().any(|event| event.way == *way))
        };
        eventually("events to be acknowledged", has_enough).await;
    }

    /// The same, and then waits until everything up to them has arrived.
    pub async fn goes_on(&self, more: usize) {
        self.acknowledges(more).await;
        self.all_arrive().await;
    }

    async fn all_arrive(&self) {
        let acknowledged = self.publishers.acknowledged();
        for (receiver, is_sequenced) in self.receivers.iter().zip([false, false, true]) {
            let owed = acknowledged.iter().filter(|event| (event.way == Way::Sequenced) == is_sequenced);
            let has_all = async || {
                let arrived: HashSet<_> = bodies(receiver).map(|body| number(&body)).collect();
                owed.clone().all(|event| arrived.contains(&event.number))
            };
            eventually("every acknowledged event to arrive", has_all).await;
        }
    }

    /// Stops publishing. It fails if an event is missing, has become two events, or has a `sequence` out of order.
    pub async fn close(&mut self) {
        self.tasks.shutdown().await;
        self.all_arrive().await;
        let mut events = HashMap::new();
        for body in self.receivers.iter().flat_map(bodies) {
            assert_eq!(*events.entry(number(&body)).or_insert_with(|| body.clone()), body);
        }
        let mut sequences = Vec::new();
        for event in self.publishers.acknowledged() {
            let body = &events[&event.number];
            assert!(event.id.as_ref().is_none_or(|id| *id == text(&body["id"])), "{event:?} arrived as {body}");
            sequences.extend(body["sequence"].as_u64());
        }
        assert!(sequences.len() > 1 && sequences.is_sorted_by(|earlier, later| earlier < later), "{sequences:?}");
    }

    pub fn duplicates(&self) -> usize {
        let repeats = |ids: Vec<String>| ids.len() - ids.iter().collect::<HashSet<_>>().len();
        self.receivers.iter().map(|receiver| repeats(receiver.event_ids())).sum()
    }
}
