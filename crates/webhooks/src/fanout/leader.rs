//! The lease on fan-out, which one worker holds at a time.

use bson::{Document, doc};
use carteiro_model::{Timestamp, WorkerId};
use carteiro_store::{Error, Result, Store, Table, lease};
use mongodb::{ClientSession, Collection};
use serde::Deserialize;
use tokio::time::Instant;

use crate::Timing;

const LEADERS: &str = "leaders";
const ID: &str = "fan-out";

pub(crate) fn table() -> Table {
    Table::new(LEADERS).leased()
}

/// When the lease that was last taken ends, or ended.
pub(crate) async fn last_lease_end(store: &Store) -> Result<Option<Timestamp>> {
    Ok(store.collection::<Leader>(LEADERS).find_one(doc! { "_id": ID }).await?.and_then(|leader| leader.lease_until))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Leader {
    holder: Option<WorkerId>,
    lease_until: Option<Timestamp>,
    session: Option<Document>,
}

pub(super) struct Leadership {
    store: Store,
    worker: WorkerId,
    timing: Timing,
    /// The names of the profiles that this process has.
    profiles: Vec<String>,
    /// Every page runs in this one session, so that a successor knows which transaction to abort.
    session: Option<ClientSession>,
    other_leader: Option<WorkerId>,
    check_at: Instant,
}

impl Leadership {
    pub fn new(store: &Store, worker: WorkerId, timing: Timing, profiles: Vec<String>) -> Self {
        Self {
            store: store.clone(),
            worker,
            timing,
            profiles,
            session: None,
            other_leader: None,
            check_at: Instant::now(),
        }
    }

    fn leaders(&self) -> Collection<Leader> {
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
        // A leader leaves the rows of a workspace whose profile it lacks. So a worker that has all of the leader's
        // profiles and more takes over at once, as when a restart has added one.
        let has_no_other =
            doc! { "profiles": { "$exists": true, "$not": { "$elemMatch": { "$nin": &self.profiles } } } };
        let has_fewer = doc! { "$and": [has_no_other, { "profiles": { "$not": { "$all": &self.profiles } } }] };
        let free = doc! { "_id": ID, "$or": [lease::free_for(self.worker), has_fewer] };
        let ours = doc! { "$set": { "session": session, "profiles": { "$literal": &self.profiles } } };
        // No request has to fit inside this lease, so it is shorter than an endpoint's.
        let take = [lease::grant(self.worker, self.timing.lease / 2), ours];
        let leaders = self.leaders();
        match leaders.find_one_and_update(free, take.to_vec()).await? {
            Some(Leader { holder, session: Some(session), .. }) if holder != Some(self.worker) => {
                self.abort(session).await
            }
            Some(_) => {}
            None => {
                let created = doc! { "$setOnInsert": { "holder": null } };
                let leader = leaders.find_one_and_update(doc! { "_id": ID }, created).upsert(true).await?;
                return match leader.and_then(|leader| leader.holder) {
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
        self.leaders().update_one(doc! { "_id": ID, "holder": self.worker }, release).await?;
        Ok(())
    }
}
