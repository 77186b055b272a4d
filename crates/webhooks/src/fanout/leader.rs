//! The lease on fan-out.

use bson::{Document, doc};
use carteiro_model::WorkerId;
use carteiro_store::{Error, Result, Store, Table};
use mongodb::{ClientSession, Collection};
use serde::Deserialize;
use tokio::time::Instant;

use crate::{Timing, dispatch::leases};

const LEADERS: &str = "leaders";
const ID: &str = "fan-out";

pub(crate) fn table() -> Table {
    Table::new(LEADERS)
}

#[derive(Deserialize)]
struct Lease {
    holder: Option<WorkerId>,
    session: Option<Document>,
}

pub(super) struct Leadership {
    store: Store,
    worker: WorkerId,
    timing: Timing,
    /// Every page runs in this one session, so that a successor knows which transaction to abort.
    session: Option<ClientSession>,
    other_leader: Option<WorkerId>,
    check_at: Instant,
}

impl Leadership {
    pub fn new(store: &Store, worker: WorkerId, timing: Timing) -> Self {
        Self { store: store.clone(), worker, timing, session: None, other_leader: None, check_at: Instant::now() }
    }

    fn leases(&self) -> Collection<Lease> {
        self.store.collection(LEADERS)
    }

    pub async fn session(&mut self) -> Result<&mut ClientSession> {
        let session = match self.session.take() {
            Some(session) => session,
            None => self.store.client().start_session().await?,
        };
        Ok(self.session.insert(session))
    }

    /// Takes or renews the lease when that is due. `None` means that this worker leads.
    pub async fn other_leader(&mut self) -> Result<Option<WorkerId>> {
        if Instant::now() >= self.check_at {
            let started = Instant::now();
            self.other_leader = self.claim().await?;
            self.check_at =
                started + if self.other_leader.is_some() { self.timing.sweep } else { self.timing.renewal() / 2 };
        }
        Ok(self.other_leader)
    }

    async fn claim(&mut self) -> Result<Option<WorkerId>> {
        let session = self.session().await?.id().clone();
        let mut free = leases::free_for(self.worker);
        free.insert("_id", ID);
        // No request has to fit inside this lease, so it is shorter than an endpoint's.
        let take = [leases::grant(self.worker, self.timing.lease / 2), doc! { "$set": { "session": session } }];
        let leases = self.leases();
        match leases.find_one_and_update(free, take.to_vec()).await? {
            Some(Lease { holder, session: Some(session) }) if holder != Some(self.worker) => self.abort(session).await,
            Some(_) => {}
            None => {
                let created = doc! { "$setOnInsert": { "holder": null } };
                let lease = leases.find_one_and_update(doc! { "_id": ID }, created).upsert(true).await?;
                return match lease.and_then(|lease| lease.holder) {
                    Some(holder) => Ok(Some(holder)),
                    None => Box::pin(self.claim()).await,
                };
            }
        }
        Ok(None)
    }

    /// MongoDB keeps a crashed leader's transaction open for a minute or more, with its rows locked.
    async fn abort(&self, session: Document) {
        let killed = self.store.client().database("admin").run_command(doc! { "killSessions": [session] }).await;
        if let Err(error) = killed.map_err(Error::from) {
            tracing::warn!(%error, "could not abort the last leader's transaction; fan-out may wait until it expires");
        }
    }

    pub async fn resign(self) -> Result<()> {
        let release = doc! { "$set": { "holder": null, "session": null } };
        self.leases().update_one(doc! { "_id": ID, "holder": self.worker }, release).await?;
        Ok(())
    }
}
