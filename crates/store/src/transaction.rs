use std::{sync::Arc, time::Duration};

use bson::{Document, doc};
use carteiro_model::WorkspaceId;
use mongodb::{
    ClientSession,
    error::UNKNOWN_TRANSACTION_COMMIT_RESULT,
    options::{ReadConcern, WriteConcern},
};
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::{Instant, sleep},
};

use crate::{Result, Store, wakeups::Wake};

pub(crate) const LOCKS: &str = "locks";

/// The driver's own helper retries for two minutes, long after any caller has given up.
const PATIENCE: Duration = Duration::from_secs(8);

/// An open transaction. Dropping it before [`Transaction::commit`] aborts it.
pub struct Transaction {
    session: OwnedMutexGuard<ClientSession>,
    pub(crate) store: Store,
    wakes: Vec<Wake>,
}

impl Store {
    /// Runs `body`, which commits for itself, and runs it again after a conflict. It must have no other effects.
    pub async fn transact<T, Body>(&self, mut body: impl FnMut(Transaction) -> Body) -> Result<T>
    where
        Body: Future<Output = Result<T>>,
    {
        let started = Instant::now();
        let mut longest_pause = Duration::from_millis(4);
        loop {
            match self.transact_once(&mut body).await {
                Err(error) if error.is_transient() && started.elapsed() < PATIENCE => {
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
        let transaction = self.transaction().await?;
        let session = OwnedMutexGuard::mutex(&transaction.session).clone();
        let outcome = body(transaction).await;
        // The driver would abort in the background, and a process that exits first leaves its locks held for a minute.
        // After a commit this fails, with no round trip.
        let _ = session.lock().await.abort_transaction().await;
        outcome
    }

    pub async fn transaction(&self) -> Result<Transaction> {
        let mut session = Arc::new(Mutex::new(self.client().start_session().await?)).lock_owned().await;
        begin(&mut session).await?;
        Ok(Transaction { session, store: self.clone(), wakes: Vec::new() })
    }
}

impl Transaction {
    pub fn session(&mut self) -> &mut ClientSession {
        &mut self.session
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
        self.wakes.push(wake);
    }

    pub async fn commit(mut self) -> Result<()> {
        commit(&mut self.session).await?;
        self.wakes.into_iter().for_each(|wake| self.store.wakeups().announce(wake));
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

/// Commits, and asks again for as long as the answer is lost.
pub async fn commit(session: &mut ClientSession) -> Result<()> {
    let started = Instant::now();
    loop {
        match session.commit_transaction().await {
            Err(error) if error.contains_label(UNKNOWN_TRANSACTION_COMMIT_RESULT) && started.elapsed() < PATIENCE => {
                sleep(Duration::from_millis(50)).await;
            }
            outcome => return Ok(outcome?),
        }
    }
}
