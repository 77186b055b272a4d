//! The publishers.

use std::{
    cell::Cell,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    net::SocketAddr,
    time::Duration,
};

use anyhow::Result;
use bson::doc;
use bytes::Bytes;
use futures_util::future::try_join_all;
use hyper::Method;
use mongodb::Database;
use tokio::time::{Instant, sleep_until};

use crate::{client::Connection, ledger::Ledger, receiver::REFUSED_SUBJECT};

const PUBLISHERS: usize = 64;
/// It brings a request to about 1 KiB.
const PADDING: usize = 950;

/// What each event has as its `data.id`.
#[derive(Clone, Copy)]
pub enum Subjects {
    None,
    /// Each event has its own.
    Unique,
    /// One of so many, at random, but the same in every run.
    Among(u64),
    /// The one that the receiver refuses.
    Refused,
}

/// A number that looks random, and is the same in every run.
fn scattered(event: usize) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(event)
}

impl Subjects {
    fn of(self, event: usize) -> Option<String> {
        match self {
            Self::None => None,
            Self::Unique => Some(format!("in_{event}")),
            Self::Among(count) => Some(format!("in_{}", scattered(event) % count)),
            Self::Refused => Some(REFUSED_SUBJECT.into()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Plain,
    /// Each request has an `Idempotency-Key`.
    Keyed,
    /// The same under `/api/v1`, as Svix's libraries send it.
    Svix,
}

#[derive(Clone, Copy)]
pub struct Load {
    pub route: Route,
    pub events: usize,
    pub event_type: &'static str,
    pub workspaces: usize,
    /// Whether each event goes to one of them at random, and not to each in turn.
    pub is_scattered: bool,
    /// What comes before each workspace's number.
    pub prefix: &'static str,
    pub padding: usize,
    pub subjects: Subjects,
    pub per_request: usize,
    /// Events a second, on a schedule that latency is counted from. Without it, each publisher sends as soon as it can.
    pub rate: Option<u32>,
}

impl Load {
    pub fn of(events: usize) -> Self {
        Self {
            route: Route::Plain,
            events,
            event_type: "link.created",
            workspaces: 1,
            is_scattered: false,
            prefix: "w",
            padding: PADDING,
            subjects: Subjects::None,
            per_request: 1,
            rate: None,
        }
    }

    /// What a service with many customers publishes: a few events for each, and each with an idempotency key.
    pub fn ordinary(events: usize) -> Self {
        Self { route: Route::Keyed, workspaces: 1_000, is_scattered: true, ..Self::of(events) }
    }

    fn workspace(self, event: usize) -> String {
        let number = if self.is_scattered { scattered(event) as usize } else { event };
        format!("{}{}", self.prefix, number % self.workspaces)
    }

    fn data(self, event: usize, padding: &str) -> String {
        let id = self.subjects.of(event).map_or(String::new(), |subject| format!(r#""id":"{subject}","#));
        format!(r#"{{"n":{event},{id}"pad":"{padding}"}}"#)
    }

    /// As an application that shares the cluster does, with `per_request` rows in each insert.
    pub async fn insert_in_outbox(self, database: &Database, ledger: &Ledger) -> Result<()> {
        let (outbox, padding) = (database.collection("outbox"), "x".repeat(self.padding));
        let row = |event| {
            ledger.sent(event, Instant::now());
            let (data, stamp) = (self.data(event, &padding), bson::Timestamp { time: 0, increment: 0 });
            doc! { "workspaceId": self.workspace(event), "type": self.event_type, "data": data, "stamp": stamp }
        };
        for first in (0..self.events).step_by(self.per_request) {
            outbox.insert_many((first..first + self.per_request).map(row)).await?;
        }
        Ok(())
    }

    pub async fn publish(self, server: SocketAddr, ledger: &Ledger) -> Result<()> {
        let (started, padding, event_type) = (Instant::now(), "x".repeat(self.padding), self.event_type);
        let event = |number: usize| {
            let (workspace, data) = (self.workspace(number), self.data(number, &padding));
            match self.route {
                Route::Svix => format!(r#"{{"eventType":"{event_type}","payload":{data}}}"#),
                _ => format!(r#"{{"workspaceId":"{workspace}","type":"{event_type}","data":{data}}}"#),
            }
        };
        share_out(server, self.events / self.per_request, async |connection, request| {
            let numbers = request * self.per_request..(request + 1) * self.per_request;
            let due = self.rate.map(|rate| started + Duration::from_secs(numbers.start as u64) / rate);
            if let Some(due) = due {
                sleep_until(due).await;
            }
            numbers.clone().for_each(|number| ledger.sent(number, due.unwrap_or_else(Instant::now)));
            if self.route != Route::Plain {
                connection.set_header("idempotency-key", &format!("auto_{request:036}"))?;
            }
            if self.route == Route::Svix {
                let path = format!("/api/v1/app/{}/msg?with_content=false", self.workspace(request));
                return connection.send(Method::POST, &path, event(request)).await;
            }
            if self.per_request == 1 {
                return connection.send(Method::POST, "/v1/events", event(request)).await;
            }
            let batch = format!(r#"{{"events":[{}]}}"#, numbers.map(event).collect::<Vec<_>>().join(","));
            connection.send(Method::POST, "/v1/events/batch", batch).await
        })
        .await
    }
}

/// Makes a link, and visits it.
pub async fn click(server: SocketAddr, clicks: usize) -> Result<()> {
    let link = r#"{"url":"https://example.com/","key":"bench"}"#;
    Connection::open(server).await?.send(Method::POST, "/v1/links", link.into()).await?;
    share_out(server, clicks, async |connection, _| connection.send(Method::GET, "/r/bench", String::new()).await).await
}

async fn share_out(
    server: SocketAddr,
    requests: usize,
    send: impl AsyncFn(&mut Connection, usize) -> Result<Bytes>,
) -> Result<()> {
    let next = Cell::new(0);
    let publisher = async |_| {
        let mut connection = Connection::open(server).await?;
        while next.get() < requests {
            send(&mut connection, next.replace(next.get() + 1)).await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..PUBLISHERS).map(publisher)).await.map(drop)
}
