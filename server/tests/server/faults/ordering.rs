//! Ordered endpoints, whose receivers fail at random, while processes are killed and MongoDB fails over.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use bson::{Document, doc};
use carteiro_testkit::{Answer, Receiver, eventually};
use mongodb::{Client, Collection, Database, options::WriteConcern};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use tokio::{task::JoinSet, time::sleep};

use super::{hurried, replica_set::ReplicaSet};
use crate::harness::{Api, Deployment};

const WORKSPACE: &str = "ordered";
const SUBJECTS_EACH: usize = 6;

/// Each event's subject and its number, which counts from 0 within the subject.
type Events = Vec<(String, u64)>;

/// What the publishers share. Each has subjects of its own, and commits one event before it begins the next.
struct Publishing {
    apis: Mutex<[Api; 2]>,
    outbox: Collection<Document>,
    /// In the order in which they were acknowledged.
    committed: Mutex<Events>,
    is_ending: Mutex<bool>,
}

impl Publishing {
    async fn run(self: Arc<Self>, publisher: usize) {
        let (mut chance, mut counts) = (StdRng::seed_from_u64(publisher as u64), [0; SUBJECTS_EACH]);
        while !*self.is_ending.lock().unwrap() {
            let at = chance.random_range(0..SUBJECTS_EACH);
            let (subject, n) = (format!("{publisher}-{at}"), counts[at]);
            let data = json!({ "id": subject, "n": n });
            let (by_outbox, api) = (chance.random_bool(0.3), chance.random_range(0..2));
            while !if by_outbox { self.insert(&data).await } else { self.post(api, &data).await } {
                sleep(Duration::from_millis(20)).await;
            }
            counts[at] += 1;
            self.committed.lock().unwrap().push((subject, n));
            sleep(Duration::from_millis(15)).await;
        }
    }

    async fn post(&self, api: usize, data: &Value) -> bool {
        let api = self.apis.lock().unwrap()[api].clone();
        let event = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": data, "idempotencyKey": data.to_string() });
        api.try_send("POST", "/v1/events", event.to_string()).await.is_ok_and(|reply| reply.status == 202)
    }

    /// After an unknown outcome the row may become two events, which are neighbours and have the same number.
    async fn insert(&self, data: &Value) -> bool {
        let stamp = bson::Timestamp { time: 0, increment: 0 };
        let row = doc! { "workspaceId": WORKSPACE, "type": "link.created", "data": data.to_string(), "stamp": stamp };
        self.outbox.insert_one(row).write_concern(WriteConcern::majority()).await.is_ok()
    }

    async fn commits(&self, more: usize) {
        let enough = self.committed.lock().unwrap().len() + more;
        eventually("events to be committed", async || self.committed.lock().unwrap().len() >= enough).await;
    }
}

/// A receiver that fails one request in `one_in`, and all that it has accepted.
async fn unreliable(one_in: u32) -> (Receiver, Arc<Mutex<Events>>) {
    let (receiver, accepted) = (Receiver::start().await, Arc::<Mutex<Events>>::default());
    let (kept, mut chance) = (accepted.clone(), StdRng::seed_from_u64(19));
    receiver.answer_with(move |request| {
        if chance.random_ratio(1, one_in) {
            return Answer::Status(500);
        }
        let data = &request.json()["data"];
        kept.lock().unwrap().push((data["id"].as_str().unwrap().into(), data["n"].as_u64().unwrap()));
        Answer::Status(204)
    });
    (receiver, accepted)
}

/// The events that have one key, in order, with each only where it first occurs.
fn firsts_by(events: &Events, key: fn(&str) -> &str) -> HashMap<&str, Vec<&(String, u64)>> {
    let (mut seen, mut by_key) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
    events
        .iter()
        .filter(|event| seen.insert(*event))
        .for_each(|event| by_key.entry(key(&event.0)).or_default().push(event));
    by_key
}

/// Publishes without a break to an endpoint that is ordered by subject and to one that is strict.
pub struct OrderedLedger {
    by_subject: (Receiver, Arc<Mutex<Events>>),
    strict: (Receiver, Arc<Mutex<Events>>),
    publishing: Arc<Publishing>,
    publishers: JoinSet<()>,
    database: Database,
}

impl OrderedLedger {
    /// For before any process starts. No delivery runs out of attempts, so every event is owed until it has been accepted.
    pub fn configure(deployment: &mut Deployment) {
        deployment.configure(&format!("[profiles.acme]\nextends = 'shortn'\nretry_waits = {:?}", ["1s"; 20]));
    }

    pub async fn open(deployment: &Deployment, apis: [Api; 2]) -> Self {
        let (by_subject, strict) = (unreliable(8).await, unreliable(60).await);
        apis[0].put_workspace(WORKSPACE, json!({ "profile": "acme" })).await.expect(201);
        for (receiver, ordering) in [(&by_subject.0, "subject"), (&strict.0, "strict")] {
            apis[0]
                .with("Carteiro-Workspace", WORKSPACE)
                .endpoint(json!({ "url": receiver.url(), "ordering": ordering }))
                .await;
        }
        let database =
            Client::with_uri_str(&deployment.variables["MONGODB_URI"]).await.unwrap().default_database().unwrap();
        let publishing = Arc::new(Publishing {
            apis: Mutex::new(apis),
            outbox: database.collection("outbox"),
            committed: Mutex::default(),
            is_ending: Mutex::default(),
        });
        let publishers = (0..2).map(|publisher| publishing.clone().run(publisher)).collect();
        Self { by_subject, strict, publishing, publishers, database }
    }

    pub async fn commits(&self, more: usize) {
        self.publishing.commits(more).await;
    }

    /// Stops publishing. It fails if an event is missing, or was first accepted before an earlier one of its key.
    pub async fn close(self) {
        *self.publishing.is_ending.lock().unwrap() = true;
        self.publishers.join_all().await;
        let committed = self.publishing.committed.lock().unwrap().clone();
        // Under strict ordering, all of one publisher's events are in order, whatever their subjects.
        let keys: [fn(&str) -> &str; 2] = [|subject| subject, |subject| &subject[..1]];
        for (accepted, key) in [&self.by_subject.1, &self.strict.1].iter().zip(keys) {
            let has_all = async || HashSet::<_>::from_iter(accepted.lock().unwrap().iter()).len() == committed.len();
            eventually("every event to be accepted", has_all).await;
            assert_eq!(firsts_by(&accepted.lock().unwrap(), key), firsts_by(&committed, key));
        }
        let is_empty =
            async |name| self.database.collection::<Document>(name).find_one(doc! {}).await.unwrap().is_none();
        eventually("nothing to be left", async || is_empty("queue").await && is_empty("reminders").await).await;
    }
}

#[tokio::test]
async fn no_event_is_first_accepted_before_an_earlier_one_and_none_is_lost() {
    let mut deployment = hurried().await;
    OrderedLedger::configure(&mut deployment);
    let mut mongodb = ReplicaSet::start(&mut deployment).await;
    let (mut servers, mut workers, mut apis) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..2 {
        let (server, api) = deployment.serve("api").await;
        servers.push(server);
        apis.push(api);
        workers.push(deployment.serve("worker").await.0);
    }
    let ledger = OrderedLedger::open(&deployment, [apis[0].clone(), apis[1].clone()]).await;

    let (mut chance, by_subject) = (StdRng::seed_from_u64(19), &ledger.by_subject.0);
    for round in 0..8 {
        ledger.commits(chance.random_range(5..30)).await;
        // The workers must be sending, or killing one would show nothing.
        by_subject.wait_for(by_subject.count() + chance.random_range(1..10)).await;
        let at = round / 4;
        match round % 4 {
            0 | 2 => {
                drop(workers.remove(0));
                workers.push(deployment.serve("worker").await.0);
            }
            1 => {
                servers[at].signal(rustix::process::Signal::KILL);
                let (server, api) = deployment.serve("api").await;
                (servers[at], ledger.publishing.apis.lock().unwrap()[at]) = (server, api);
            }
            _ => mongodb.fail_over(ledger.commits(10)).await,
        }
    }
    ledger.close().await;
    mongodb.kill().await;
}
