use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use carteiro_testkit::{Receiver, eventually};
use serde_json::json;
use tokio::{task::JoinSet, time::sleep};

use crate::harness::{Api, WORKSPACE, text};

/// How many events each publisher sends at once. A batch makes a parcel.
const PUBLISHERS: [usize; 4] = [1, 1, 1, 10];
/// Leaves a debug build on a small machine the time to keep up.
const PAUSE: Duration = Duration::from_millis(10);

/// Publishes without a break, and keeps what was acknowledged beside what arrived at each of two endpoints.
pub struct Ledger {
    pub receivers: [Receiver; 2],
    api: Arc<Mutex<Api>>,
    acknowledged: Arc<Mutex<Vec<String>>>,
    publishers: JoinSet<()>,
}

impl Ledger {
    pub async fn open(api: Api) -> Self {
        api.put_workspace(WORKSPACE, json!({})).await.expect(201);
        let receivers = [Receiver::start().await, Receiver::start().await];
        for receiver in &receivers {
            api.endpoint(json!({ "url": receiver.url() })).await;
        }
        let mut ledger =
            Self { receivers, api: Arc::new(api.into()), acknowledged: Arc::default(), publishers: JoinSet::new() };
        for events in PUBLISHERS {
            ledger.publishers.spawn(publish(events, ledger.api.clone(), ledger.acknowledged.clone()));
        }
        ledger.goes_on(20).await;
        ledger
    }

    pub fn publish_to(&self, api: Api) {
        *self.api.lock().unwrap() = api;
    }

    pub fn acknowledged(&self) -> usize {
        self.acknowledged.lock().unwrap().len()
    }

    pub async fn acknowledges(&self, more: usize) {
        let enough = self.acknowledged() + more;
        eventually("events to be acknowledged", async || self.acknowledged() >= enough).await;
    }

    /// Waits until `more` events have been acknowledged, and everything up to them has arrived.
    pub async fn goes_on(&self, more: usize) {
        self.acknowledges(more).await;
        self.all_arrive().await;
    }

    async fn all_arrive(&self) {
        let owed = self.acknowledged.lock().unwrap().clone();
        for receiver in &self.receivers {
            let has_all = async || {
                let arrived: HashSet<_> = receiver.event_ids().into_iter().collect();
                owed.iter().all(|event| arrived.contains(event))
            };
            eventually("every acknowledged event to arrive", has_all).await;
        }
    }

    /// Stops publishing, and fails unless nothing is missing.
    pub async fn close(&mut self) {
        self.publishers.shutdown().await;
        self.all_arrive().await;
    }

    pub fn duplicates(&self) -> usize {
        let repeats = |ids: Vec<String>| ids.len() - ids.iter().collect::<HashSet<_>>().len();
        self.receivers.iter().map(|receiver| repeats(receiver.event_ids())).sum()
    }
}

/// Any answer but a 202 promises nothing, so it is not entered.
async fn publish(events: usize, api: Arc<Mutex<Api>>, acknowledged: Arc<Mutex<Vec<String>>>) {
    let event = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": {} });
    let batch = json!({ "events": vec![event; events] }).to_string();
    loop {
        let api = api.lock().unwrap().clone();
        if let Ok(reply) = api.try_send("POST", "/v1/events/batch", batch.clone()).await
            && reply.status == 202
        {
            acknowledged.lock().unwrap().extend(reply.expect(202)["ids"].as_array().unwrap().iter().map(text));
        }
        sleep(PAUSE * events as u32).await;
    }
}
