//! Neighbours that are clients of the API. Each returns what became of it.

use std::{cell::RefCell, net::SocketAddr, time::Duration};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures_util::future::{join_all, try_join_all};
use hyper::{Method, StatusCode};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::{
    io::{self, AsyncWriteExt},
    net::TcpStream,
    time::{Instant, sleep, timeout},
};

use super::{LARGE_PADDING, Setting};
use crate::{
    client::{Connection, OPERATOR_KEY, Statuses},
    receiver::Receiver,
    server::Server,
};

/// Makes the workspace `n0`, and returns the receiver behind its endpoint.
async fn provision(setting: &Setting<'_>) -> Result<Receiver> {
    let receiver = Receiver::start(&setting.storage.authority, Duration::ZERO).await?;
    setting.server.provision("n", 1, "shortn", &[(receiver.url(0), &["link.created"])]).await?;
    Ok(receiver)
}

fn event(number: usize, padding: usize) -> serde_json::Value {
    json!({ "workspaceId": "n0", "type": "link.created", "data": { "n": number, "pad": "x".repeat(padding) } })
}

pub async fn large_batches(setting: Setting<'_>) -> Result<String> {
    let (address, _receiver, statuses) = (setting.server.address, provision(&setting).await?, Statuses::default());
    let batch = Bytes::from(json!({ "events": vec![event(0, LARGE_PADDING / 2 - 1_800); 64] }).to_string());
    setting.wait_for_start().await?;
    let send = async |_| {
        let mut connection = Connection::open(address).await?;
        statuses.count(connection.request(Method::POST, "/v1/events/batch", batch.clone()).await?.0);
        anyhow::Ok(())
    };
    try_join_all((0..200).map(send)).await?;
    Ok(statuses.to_string())
}

pub async fn stalled(setting: Setting<'_>) -> Result<String> {
    let address = setting.server.address;
    let head =
        format!("POST /v1/events HTTP/1.1\r\nAuthorization: Bearer {OPERATOR_KEY}\r\nContent-Length: 9999\r\n\r\n");
    // What each sends at once, and whether it goes on with a byte a second.
    let kinds = [("", false), (&head[..30], false), (&head[..40], true), (&head[..], true)];
    setting.wait_for_start().await?;
    let started = Instant::now();
    let stall = async |(first, trickles): (&str, bool)| {
        let (mut from_server, mut to_server) = TcpStream::connect(address).await?.into_split();
        to_server.write_all(first.as_bytes()).await?;
        let mut sink = io::sink();
        while timeout(Duration::from_secs(1), io::copy(&mut from_server, &mut sink)).await.is_err() {
            ensure!(started.elapsed() < Duration::from_secs(30), "a stalled connection was still open after 30 s");
            if trickles && to_server.write_all(b"x").await.is_err() {
                break;
            }
        }
        Ok(())
    };
    try_join_all(kinds.into_iter().cycle().take(2_000).map(stall)).await?;
    Ok(format!("all closed in {:.0} s", started.elapsed().as_secs_f64()))
}

/// The requests that the killed process had not answered are sent again, to the server that is measured.
pub async fn killed_publisher(setting: Setting<'_>) -> Result<String> {
    let (address, receiver) = (setting.server.address, provision(&setting).await?);
    let (storage, doomed) = (setting.storage, Server::start(setting.storage, "api", &[]).await?);
    setting.wait_for_start().await?;
    let numbers = RefCell::new(0..);
    receiver.ledger.start(1_000_000);
    let publish = async |address: SocketAddr, connection: &mut Option<Connection>, number: usize| {
        let mut event = event(number, 0);
        event["idempotencyKey"] = number.to_string().into();
        receiver.ledger.sent(number, Instant::now());
        let connection = match connection {
            Some(connection) => connection,
            None => connection.insert(Connection::open(address).await?),
        };
        anyhow::Ok(connection.request(Method::POST, "/v1/events", event.to_string().into()).await?.0)
    };
    let publisher = async |_| {
        let (mut connection, next) = (None, || numbers.borrow_mut().next().unwrap_or_default());
        let mut number = next();
        while publish(doomed.address, &mut connection, number).await.is_ok() {
            number = next();
        }
        connection = None;
        while publish(address, &mut connection, number).await? != StatusCode::ACCEPTED {}
        anyhow::Ok(())
    };
    let kill = async {
        let process = doomed.process.process_id().and_then(|id| Pid::from_raw(id as i32)).context("it has ended")?;
        // It is frozen until it is caught in the middle of a transaction.
        loop {
            sleep(Duration::from_millis(200)).await;
            kill_process(process, Signal::STOP)?;
            sleep(Duration::from_millis(50)).await;
            if storage.has_a_transaction_that_wrote().await? {
                break;
            }
            kill_process(process, Signal::CONT)?;
        }
        kill_process(process, Signal::KILL)?;
        anyhow::Ok(Instant::now())
    };
    let (published, killed_at) = tokio::join!(join_all((0..16).map(publisher)), kill);
    let (waited, events) = (killed_at?.elapsed(), numbers.borrow().start);
    published.into_iter().collect::<Result<()>>()?;
    ensure!(waited < Duration::from_secs(10), "its keys worked again only after {waited:?}");
    receiver.ledger.wait_for(events).await;
    let tally = receiver.ledger.close();
    let (arrived, twice) = (tally.delivered, tally.duplicates);
    ensure!((arrived, twice) == (events, 0), "of {events} keys, {arrived} made an event, and {twice} made two");
    Ok(format!("its keys worked in {:.1} s", waited.as_secs_f64()))
}
