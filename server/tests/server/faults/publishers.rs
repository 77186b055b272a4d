//! The ledger's publishers. Each event has a number of its own in its data, by which it is known when it arrives.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bson::{Document, doc};
use mongodb::{
    Client,
    options::{ClientOptions, DriverInfo, WriteConcern},
};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::harness::{Api, WORKSPACE, merged, text};

pub const SEQUENCED_WORKSPACE: &str = "people";
/// Leaves a debug build on a small machine the time to keep up.
const PAUSE_PER_EVENT: Duration = Duration::from_millis(15);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Single,
    /// Ten in a request, which share a packed row in the queue.
    Batch,
    /// With an idempotency key, sent again until it has been acknowledged twice.
    Keyed,
    /// To a workspace whose events get a `sequence`.
    Sequenced,
    /// As another program does: into the outbox, in a transaction of its own.
    Outbox,
}

impl Way {
    pub const ALL: [Self; 5] = [Self::Single, Self::Batch, Self::Keyed, Self::Sequenced, Self::Outbox];

    pub fn workspace_and_type(self) -> (&'static str, &'static str) {
        if self == Self::Sequenced { (SEQUENCED_WORKSPACE, "contact.merged") } else { (WORKSPACE, "link.created") }
    }
}

#[derive(Clone, Debug)]
pub struct Acknowledged {
    pub way: Way,
    pub number: u64,
    /// A row of the outbox gets its id later.
    pub id: Option<String>,
}

pub struct Publishers {
    api: Mutex<Api>,
    mongodb: Client,
    next_number: AtomicU64,
    acknowledged: Mutex<Vec<Acknowledged>>,
}

impl Publishers {
    pub async fn new(api: Api, mongodb_uri: &str) -> Self {
        // By this name, dropping the test's database finds a transaction that was left open when publishing stopped.
        let mut options = ClientOptions::parse(mongodb_uri).await.unwrap();
        let name = format!("publishers/{}", options.default_database.as_deref().unwrap());
        options.driver_info = Some(DriverInfo::builder().name(name).build());
        let mongodb = Client::with_options(options).unwrap();
        Self { api: api.into(), mongodb, next_number: AtomicU64::default(), acknowledged: Mutex::default() }
    }

    pub fn use_api(&self, api: Api) {
        *self.api.lock().unwrap() = api;
    }

    pub fn acknowledged(&self) -> Vec<Acknowledged> {
        self.acknowledged.lock().unwrap().clone()
    }

    /// Any answer but a success promises nothing, so it is not entered.
    pub async fn run(self: Arc<Self>, way: Way) {
        let ((workspace, event_type), count) = (way.workspace_and_type(), if way == Way::Batch { 10 } else { 1 });
        let event = |number| json!({ "workspaceId": workspace, "type": event_type, "data": { "number": number } });
        loop {
            let first = self.next_number.fetch_add(count, Ordering::Relaxed);
            let enter = |number, id| self.acknowledged.lock().unwrap().push(Acknowledged { way, number, id });
            match way {
                Way::Single | Way::Sequenced => {
                    if let Some(answer) = self.post("/v1/events", &event(first)).await {
                        enter(first, Some(text(&answer["id"])));
                    }
                }
                Way::Batch => {
                    let batch = json!({ "events": (first..first + count).map(event).collect::<Vec<_>>() });
                    if let Some(answer) = self.post("/v1/events/batch", &batch).await {
                        let ids = answer["ids"].as_array().unwrap();
                        (first..).zip(ids).for_each(|(number, id)| enter(number, Some(text(id))));
                    }
                }
                Way::Keyed => {
                    let keyed = merged(event(first), json!({ "idempotencyKey": format!("number-{first}") }));
                    for _ in 0..2 {
                        enter(first, Some(text(&self.post_until_accepted(&keyed).await["id"])));
                    }
                }
                Way::Outbox => {
                    if self.insert_in_outbox(&event(first)).await.is_ok() {
                        enter(first, None);
                    }
                }
            }
            sleep(PAUSE_PER_EVENT * count as u32).await;
        }
    }

    async fn post(&self, path: &str, body: &Value) -> Option<Value> {
        let api = self.api.lock().unwrap().clone();
        let reply = api.try_send("POST", path, body.to_string()).await.ok()?;
        (reply.status == 202).then(|| reply.expect(202))
    }

    async fn post_until_accepted(&self, event: &Value) -> Value {
        loop {
            match self.post("/v1/events", event).await {
                Some(answer) => return answer,
                None => sleep(PAUSE_PER_EVENT).await,
            }
        }
    }

    async fn insert_in_outbox(&self, event: &Value) -> mongodb::error::Result<()> {
        let row = doc! {
            "workspaceId": text(&event["workspaceId"]),
            "type": text(&event["type"]),
            "data": event["data"].to_string(),
            "stamp": bson::Timestamp { time: 0, increment: 0 },
        };
        let mut session = self.mongodb.start_session().await?;
        session.start_transaction().write_concern(WriteConcern::majority()).await?;
        let outbox = self.mongodb.default_database().unwrap().collection::<Document>("outbox");
        outbox.insert_one(row).session(&mut session).await?;
        session.commit_transaction().await
    }
}
