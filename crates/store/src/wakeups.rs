//! Tells workers where there is work, over Redis Streams.
//!
//! A wake-up is only a hint. Each worker's sweep finds whatever one missed, so they are dropped whenever a buffer is
//! full or Redis is down, and are read without acknowledgements.
//!
//! One consumer group shares the stream `<database>:wake` out among the workers. Each worker also reads an inbox of
//! its own. A worker that is told of work in another's partition passes the wake-up to that one's inbox.

use std::{sync::Arc, time::Duration};

use carteiro_model::{EndpointId, Timestamp, WorkerId, WorkspaceId};
use parking_lot::RwLock;
use redis::{
    AsyncConnectionConfig, Client, RedisResult,
    aio::MultiplexedConnection,
    streams::{StreamReadOptions, StreamReadReply},
};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep},
};

use crate::{RetryLog, Stamp, Supervisor};

const GROUP: &str = "workers";
/// All workers use one name. Redis still serves them in turn, and a crashed worker leaves no consumer to clean up.
const CONSUMER: &str = "worker";
const FIELD: &str = "wake";
const STREAM_CAP: usize = 10_000;
const BUFFER: usize = 4_096;
const BLOCK: Duration = Duration::from_secs(5);
const RECONNECT_AFTER: Duration = Duration::from_secs(1);
/// The inbox of a worker that crashed lasts this long.
const INBOX_SECONDS: i64 = 60;

/// Where there are new rows. `floor` is a lower bound on their stamps or due times. An index keeps the entries of
/// deleted rows for a while, and a reader that starts at the bound does not have to walk over them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wake {
    Outbox { workspaces: Vec<WorkspaceId>, floor: Stamp },
    Queue { endpoints: Vec<EndpointId>, floor: Timestamp },
}

impl Wake {
    pub fn outbox(workspaces: Vec<WorkspaceId>, lower_bound: Stamp) -> Self {
        Self::Outbox { workspaces, floor: lower_bound }
    }

    pub fn queue(endpoints: Vec<EndpointId>, lower_bound: Timestamp) -> Self {
        Self::Queue { endpoints, floor: lower_bound }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// This process made the work or took it from the shared stream, so it may be any worker's.
    Here,
    /// Another worker took this one for the holder of its partition.
    Assigned,
}

type Listener = Arc<dyn Fn(Wake, Origin) + Send + Sync>;

#[derive(Clone, Default)]
struct LocalWorker(Arc<RwLock<Option<Listener>>>);

impl LocalWorker {
    /// Gives the wake-up back when this process runs no worker.
    fn offer(&self, wake: Wake, origin: Origin) -> Option<Wake> {
        let listener = self.0.read().clone();
        let Some(listener) = listener else { return Some(wake) };
        listener(wake, origin);
        None
    }
}

enum Outgoing {
    /// For that worker's inbox, or else for the shared stream.
    Wake(Option<WorkerId>, Wake),
    /// It is dropped once those before it have been sent or given up.
    Flush { _done: oneshot::Sender<()> },
}

pub struct Wakeups {
    local: LocalWorker,
    streams: Option<Streams>,
    outgoing: mpsc::Sender<Outgoing>,
}

impl Wakeups {
    pub(crate) fn new(client: Option<Client>, shared: String, supervisor: &Supervisor) -> Self {
        let streams = client.map(|client| Streams { client, shared });
        let (outgoing, queued) = mpsc::channel(BUFFER);
        let local = LocalWorker::default();
        if let Some(streams) = streams.clone() {
            supervisor.spawn("sending wake-ups", streams.send_all(queued, local.clone()));
        }
        Self { local, streams, outgoing }
    }

    /// Reports new work: to this process's worker if it has one, or else to any worker.
    pub fn announce(&self, wake: Wake) {
        if let Some(wake) = self.local.offer(wake, Origin::Here) {
            self.share(wake);
        }
    }

    /// Offers work to whichever worker is next. Without Redis, that is this process's own.
    pub fn share(&self, wake: Wake) {
        match self.outgoing.try_reserve() {
            Ok(room) => room.send(Outgoing::Wake(None, wake)),
            Err(_) => _ = self.local.offer(wake, Origin::Here),
        }
    }

    pub fn pass_to(&self, worker: WorkerId, wake: Wake) {
        let _ = self.outgoing.try_send(Outgoing::Wake(Some(worker), wake));
    }

    /// For a command that is about to end, whose work would otherwise wait for a sweep.
    pub async fn flush(&self) {
        let (_done, flushed) = oneshot::channel();
        _ = self.outgoing.try_send(Outgoing::Flush { _done });
        _ = flushed.await;
    }

    /// Empties the streams, which keep what has been read, and so name workspaces that may be gone.
    pub(crate) async fn forget_all(&self) -> RedisResult<()> {
        let Some(Streams { client, shared }) = &self.streams else { return Ok(()) };
        let mut connection = client.get_multiplexed_async_connection().await?;
        let mut cursor = 0;
        loop {
            let scan = (cursor, "MATCH", "*:wake*", "COUNT", 10_000, "TYPE", "stream");
            let (next, keys): (u64, Vec<String>) = redis::cmd("SCAN").arg(scan).query_async(&mut connection).await?;
            for key in keys.iter().filter(|key| key.starts_with(shared)) {
                redis::cmd("XTRIM").arg((key, "MAXLEN", 0)).exec_async(&mut connection).await?;
            }
            if next == 0 {
                return Ok(());
            }
            cursor = next;
        }
    }

    /// Calls `listener`, which must not block, with each wake-up for this worker, until the future is dropped.
    pub async fn listen(&self, worker: WorkerId, listener: impl Fn(Wake, Origin) + Send + Sync + 'static) {
        struct Registration<'a>(&'a LocalWorker);
        impl Drop for Registration<'_> {
            fn drop(&mut self) {
                self.0.0.write().take();
            }
        }
        *self.local.0.write() = Some(Arc::new(listener));
        let _registration = Registration(&self.local);

        let Some(streams) = &self.streams else { return std::future::pending().await };
        let retry_log = RetryLog::new("reading wake-ups from Redis");
        loop {
            retry_log.note(streams.receive(worker, &self.local, &retry_log).await);
            sleep(RECONNECT_AFTER).await;
        }
    }
}

#[derive(Clone)]
struct Streams {
    client: Client,
    shared: String,
}

impl Streams {
    /// One command reads an inbox and the shared stream, so in cluster mode they must be in the same slot. Only what is
    /// between the braces is hashed.
    fn inbox(&self, worker: WorkerId) -> String {
        format!("{0}:{{{0}}}:{worker}", self.shared)
    }

    async fn send_all(self, mut queued: mpsc::Receiver<Outgoing>, local: LocalWorker) {
        let retry_log = RetryLog::new("sending wake-ups to Redis");
        let (mut connection, mut taken, mut next_try) = (None, Vec::new(), Instant::now());
        while queued.recv_many(&mut taken, BUFFER).await > 0 {
            let (mut batch, mut flushes) = (Vec::new(), Vec::new());
            for outgoing in taken.drain(..) {
                match outgoing {
                    Outgoing::Wake(worker, wake) => batch.push((worker, wake)),
                    flush => flushes.push(flush),
                }
            }
            if !batch.is_empty() && Instant::now() >= next_try {
                connection = retry_log.note(self.send(connection, &batch).await);
                if connection.is_some() {
                    continue;
                }
                next_try = Instant::now() + RECONNECT_AFTER;
            }
            for (_, wake) in batch.into_iter().filter(|(worker, _)| worker.is_none()) {
                local.offer(wake, Origin::Here);
            }
        }
    }

    async fn send(
        &self,
        connection: Option<MultiplexedConnection>,
        batch: &[(Option<WorkerId>, Wake)],
    ) -> RedisResult<MultiplexedConnection> {
        let mut connection = match connection {
            Some(connection) => connection,
            None => self.client.get_multiplexed_async_connection().await?,
        };
        let mut pipeline = redis::pipe();
        for (worker, wake) in batch {
            match worker {
                Some(worker) => pipeline.cmd("XADD").arg(self.inbox(*worker)).arg("NOMKSTREAM"),
                None => pipeline.cmd("XADD").arg(&self.shared),
            };
            pipeline.arg(("MAXLEN", "~", STREAM_CAP, "*", FIELD, serde_json::to_string(wake).unwrap_or_default()));
        }
        pipeline.exec_async(&mut connection).await?;
        Ok(connection)
    }

    /// Reads until something fails. A blocked read stalls its connection, so it has one to itself.
    async fn receive(&self, worker: WorkerId, local: &LocalWorker, retry_log: &RetryLog) -> RedisResult<()> {
        let config = AsyncConnectionConfig::new().set_response_timeout(Some(BLOCK * 2));
        let mut connection = self.client.get_multiplexed_async_connection_with_config(&config).await?;
        let inbox = self.inbox(worker);
        for key in [&self.shared, &inbox] {
            create_group(&mut connection, key, GROUP).await?;
        }
        let options =
            StreamReadOptions::default().group(GROUP, CONSUMER).noack().count(64).block(BLOCK.as_millis() as usize);
        let mut read = redis::pipe();
        read.expire(&inbox, INBOX_SECONDS).ignore().xread_options(&[&self.shared, &inbox], &[">", ">"], &options);
        loop {
            let (reply,): (Option<StreamReadReply>,) = read.query_async(&mut connection).await?;
            retry_log.note(RedisResult::Ok(()));
            for stream in reply.into_iter().flat_map(|reply| reply.keys) {
                let origin = if stream.key == inbox { Origin::Assigned } else { Origin::Here };
                for wake in stream.ids.iter().filter_map(|it| serde_json::from_str(&it.get::<String>(FIELD)?).ok()) {
                    local.offer(wake, origin);
                }
            }
        }
    }
}

/// Makes a consumer group unless it exists. It starts at 0, so that nothing which was added while it was lost is
/// skipped.
pub async fn create_group(connection: &mut MultiplexedConnection, stream: &str, group: &str) -> RedisResult<()> {
    match redis::cmd("XGROUP").arg(("CREATE", stream, group, 0, "MKSTREAM")).exec_async(connection).await {
        Err(error) if error.code() == Some("BUSYGROUP") => Ok(()),
        outcome => outcome,
    }
}
