//! How quickly the event log answers when one workspace has 2,000,000 events.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hyper::Method;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{
    client::Connection,
    load::{Load, Subjects},
    receiver::Receiver,
    server::Server,
    storage::Storage,
};

const EVENTS: usize = 2_000_000;
/// They are published in this many parts, and the last event of each is then searched for.
const PARTS: usize = 20;
const BY_INDEX: Duration = Duration::from_millis(100);
const BY_TEXT: Duration = Duration::from_secs(1);

/// Each search, with a place for the event's own value.
const SEARCHES: [(&str, &str, Duration); 11] = [
    ("An event's id", "/v1/event-log?search={eventId}", BY_INDEX),
    ("A delivery's id", "/v1/event-log?search={id}", BY_INDEX),
    ("A subject", "/v1/event-log?search=subject_{part}", BY_INDEX),
    ("An idempotency key", "/v1/event-log?search=key_{part}", BY_INDEX),
    ("A subject, in every workspace", "/v1/admin/events?search=subject_{part}", BY_INDEX),
    ("A page of a time range", "/v1/event-log?since=2020-01-01T00:00:00Z&until={createdAt}", BY_INDEX),
    ("A subject, in an endpoint's log", "{endpoint}/deliveries?search=subject_{part}", BY_INDEX),
    ("A page of a time range, in an endpoint's log", "{endpoint}/deliveries?until={createdAt}", BY_INDEX),
    ("A text that is nowhere", "/v1/event-log?search=nowhere&until={createdAt}", BY_TEXT),
    ("The same, in an endpoint's log", "{endpoint}/deliveries?search=nowhere&until={createdAt}", BY_TEXT),
    ("A type that no event has", "/v1/event-log?type=link.deleted&until={createdAt}", BY_TEXT),
];

/// Prints its table, and fails if any search was over its limit.
pub async fn run(storage: &Storage) -> Result<()> {
    storage.emptied().await?;
    let receiver = Receiver::start(&storage.authority, Duration::ZERO).await?;
    let server = Server::start(storage, "all", &[]).await?;
    server.provision("w", 1, "logged", &[(receiver.url(0), &["link.created"])]).await?;
    let endpoint = format!("/v1/webhooks/{}", text(&get(&server, "/v1/webhooks").await?["data"][0]["id"])?);
    let mut deliveries = Vec::new();
    for part in 0..PARTS {
        deliveries.push(publish_part(&server, &receiver, &endpoint, part).await?);
        eprintln!("{} events are stored", (part + 1) * EVENTS / PARTS);
    }

    let mut too_slow = Vec::new();
    println!("\n| Search | Median, ms | Longest |\n|---|--:|--:|");
    for (title, template, limit) in SEARCHES {
        let mut times = Vec::new();
        for (part, delivery) in deliveries.iter().enumerate() {
            let mut path = template.replace("{endpoint}", &endpoint).replace("{part}", &part.to_string());
            for field in ["id", "eventId", "createdAt"] {
                path = path.replace(&format!("{{{field}}}"), text(&delivery[field])?);
            }
            let (started, page) = (Instant::now(), get(&server, &path).await?);
            times.push(started.elapsed());
            let is_right = if limit == BY_TEXT { page["nextCursor"].is_string() } else { page["data"][0].is_object() };
            ensure!(is_right, "{path} answered {page}");
        }
        times.sort();
        let [median, longest] = [times[PARTS / 2], times[PARTS - 1]];
        println!("| {title} | {:.1} | {:.1} |", median.as_secs_f64() * 1e3, longest.as_secs_f64() * 1e3);
        too_slow.extend((longest > limit).then_some(title));
    }
    server.stop().await?;
    ensure!(too_slow.is_empty(), "over their limits: {}", too_slow.join("; "));
    Ok(())
}

/// Returns the delivery of the event that is to be searched for.
async fn publish_part(server: &Server, receiver: &Receiver, endpoint: &str, part: usize) -> Result<Value> {
    let load = Load { subjects: Subjects::Unique, per_request: 100, ..Load::of(EVENTS / PARTS) };
    receiver.ledger.start(load.events);
    load.publish(server.address, &receiver.ledger).await?;
    receiver.ledger.wait_for(load.events).await;
    let event = format!(
        r#"{{"workspaceId":"w0","type":"link.created","data":{{"n":0,"id":"subject_{part}"}},"idempotencyKey":"key_{part}"}}"#
    );
    Connection::open(server.address).await?.send(Method::POST, "/v1/events", event).await?;
    Ok(get(server, &format!("{endpoint}/deliveries?limit=1")).await?["data"][0].clone())
}

async fn get(server: &Server, path: &str) -> Result<Value> {
    Connection::open(server.address).await?.json(Method::GET, path, json!({})).await
}

fn text(value: &Value) -> Result<&str> {
    value.as_str().context("a field is missing from an answer")
}
