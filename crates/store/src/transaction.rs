use std::{collections::HashMap, sync::Arc, time::Duration};

use bson::{Document, doc};
use carteiro_model::WorkspaceId;
use futures_util::TryStreamExt;
use mongodb::{
    ClientSession,
    action::Find,
    error::UNKNOWN_TRANSACTION_COMMIT_RESULT,
    options::{ReadConcern, WriteConcern},
};
use serde::de::DeserializeOwned;
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::{Instant, sleep},
};

use crate::{Outdated, Result, Store, Unpropagated, wakeups::Wake};

pub(crate) const LOCKS: &str = "locks";

/// How long a transaction is retried. The driver's own helper retries for two minutes, long after any caller has given
/// up.
const RETRY_FOR: Duration = Duration::from_secs(8);

/// An open transaction.
pub struct Transaction {
    /// Behind a mutex, so that a body can take the transaction by value and whoever began it can still end it.
    state: OwnedMutexGuard<State>,
    pub(crate) store: Store,
}

struct State {
    session: ClientSession,
    wakes: Vec<Wake>,
    created_workspaces: Vec<WorkspaceId>,
    outdated: HashMap<WorkspaceId, Outdated>,
    has_stamp: bool,
}

impl Store {
    /// Runs `body`, which must have no other effects, and runs it again after a conflict.
    ///
    /// Every success is committed, also one that wrote nothing: a transaction can read what a majority does not have
    /// yet, and only its commit waits for that.
    pub async fn transact<T, Body>(&self, mut body: impl FnMut(Transaction) -> Body) -> Result<T>
    where
        Body: Future<Output = Result<T>>,
    {
        let started = Instant::now();
        let mut longest_pause = Duration::from_millis(4);
        loop {
            match self.transact_once(&mut body).await {
                Err(error) if error.is_transient() && started.elapsed() < RETRY_FOR => {
                    sleep(longest_pause.mul_f64(rand::random())).await;
                    longest_pause = (longest_pause * 2).min(Duration::from_millis(200));
                }
                outcome => return outcome,
            }
        }
    }

    /// One try at a transaction, for callers that handle conflicts themselves.
    pub async fn transact_once<T, Body>(&self, body: impl FnOnce(Transaction) -> Body) -> Result<T>
    where
        Body: Future<Output = Result<T>>,
    {
        let (mut transaction, outcome) = self.transaction().await?.lend(body).await;
        match outcome {
            Ok(value) => transaction.commit().await.map(|()| value),
            Err(error) => {
                // The driver would abort in the background, and a process that exits first leaves its locks held for a
                // minute.
                let _ = transaction.session().abort_transaction().await;
                Err(error)
            }
        }
    }

    /// Dropping it before [`Transaction::commit`] aborts it.
    pub async fn transaction(&self) -> Result<Transaction> {
        let mut session = self.client().start_session().await?;
        begin(&mut session).await?;
        let (wakes, created_workspaces, outdated) = Default::default();
        let state = State { session, wakes, created_workspaces, outdated, has_stamp: false };
        let state = Arc::new(Mutex::new(state)).lock_owned().await;
        Ok(Transaction { state, store: self.clone() })
    }
}

impl Transaction {
    pub fn session(&mut self) -> &mut ClientSession {
        &mut self.state.session
    }

    /// Gives the transaction to `body`, and takes it back when that has finished.
    pub(crate) async fn lend<Body: Future>(self, body: impl FnOnce(Self) -> Body) -> (Self, Body::Output) {
        let (state, store) = (OwnedMutexGuard::mutex(&self.state).clone(), self.store.clone());
        let outcome = body(self).await;
        (Self { state: state.lock_owned().await, store }, outcome)
    }

    /// Reads every row of a query.
    pub async fn all<Row: DeserializeOwned + Send + Sync>(&mut self, query: Find<'_, Row>) -> Result<Vec<Row>> {
        let mut cursor = query.session(self.session()).await?;
        Ok(cursor.stream(self.session()).try_collect().await?)
    }

    /// Makes transactions that take the same lock conflict, so that a count or a rule over many rows stays true.
    pub async fn lock(&mut self, workspace: &WorkspaceId, subject: &str) -> Result<()> {
        self.store
            .collection::<Document>(LOCKS)
            .update_one(doc! { "_id": format!("{workspace}/{subject}") }, doc! { "$inc": { "taken": 1_i64 } })
            .upsert(true)
            .session(self.session())
            .await?;
        Ok(())
    }

    /// Tells the workers about new work once it has committed.
    pub fn announce(&mut self, wake: Wake) {
        self.state.wakes.push(wake);
    }

    /// Notes that the transaction creates `workspace`. No process can have cached it, so changing it needs no wait.
    pub fn creates(&mut self, workspace: &WorkspaceId) {
        // Shards commit one after another, so there a process can see the workspace before it can see its endpoints.
        if !self.store.is_behind_mongos() {
            self.state.created_workspaces.push(workspace.clone());
        }
    }

    /// Notes a change to something that other processes cache. The commit then returns only once they have seen it.
    pub fn outdates(&mut self, workspace: &WorkspaceId, outdated: Outdated) {
        if !self.state.created_workspaces.contains(workspace) {
            let known = self.state.outdated.entry(workspace.clone()).or_insert(outdated);
            *known = outdated.max(*known);
        }
    }

    /// Call this before a write whose stamp the stamps of events are compared with. See [`Store::align_shard_clocks`].
    pub async fn will_stamp(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.state.has_stamp, true) {
            self.store.align_shard_clocks().await?;
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        commit(self.session()).await?;
        if self.state.has_stamp {
            self.store.align_shard_clocks().await?;
        }
        for workspace in self.state.outdated.keys() {
            self.store.raise_version(workspace).await?;
        }
        self.state.wakes.drain(..).for_each(|wake| self.store.wakeups().announce(wake));
        if let Some(outdated) = self.state.outdated.values().copied().max() {
            Unpropagated::new((), outdated).propagated().await;
        }
        Ok(())
    }
}

pub async fn begin(session: &mut ClientSession) -> Result<()> {
    Ok(session
        .start_transaction()
        .read_concern(ReadConcern::snapshot())
        .write_concern(WriteConcern::majority())
        .await?)
}

/// Commits, and repeats the commit while its result is unknown.
pub async fn commit(session: &mut ClientSession) -> Result<()> {
    let started = Instant::now();
    loop {
        match session.commit_transaction().await {
            Err(error) if error.contains_label(UNKNOWN_TRANSACTION_COMMIT_RESULT) && started.elapsed() < RETRY_FOR => {
                sleep(Duration::from_millis(50)).await;
            }
            outcome => return Ok(outcome?),
        }
    }
}
