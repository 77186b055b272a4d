//! The loop that renews a worker's lease, and moves partitions until each worker has its share.
//!
//! While no worker joins or leaves, a pass is one write and one read that finds nothing, however many workers there are.

use std::{
    collections::{BTreeSet, HashSet},
    mem,
    sync::Arc,
    time::Duration,
};

use bson::{Document, doc};
use carteiro_accounts::Accounts;
use carteiro_model::{EndpointId, Timestamp};
use carteiro_store::{Error, Partition, Result, Store, lease, to_bson, wakeups::Wake};
use mongodb::options::ReturnDocument;
use tokio::{
    runtime::Handle,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use super::{
    HANDOVER_PAUSE, Lease, Leases,
    eviction::Eviction,
    shares::Shares,
    workers::{self, LISTED_FOR, WorkerRow, not_evicted, rows},
};
use crate::Timing;

/// What a worker's row says that it holds.
#[derive(Clone, Default, PartialEq)]
struct Holdings {
    profiles: Option<BTreeSet<String>>,
    partitions: BTreeSet<Partition>,
    kept: BTreeSet<EndpointId>,
    extension: Duration,
}

pub(crate) struct Renewal {
    leases: Arc<Leases>,
    accounts: Accounts,
    timing: Timing,
    renew_at: Instant,
    /// `None` after a write whose outcome is not known.
    stored: Option<Holdings>,
    /// Its row's count of changes when it last read the others. `None` has it read them again.
    known_changes: Option<i64>,
    changes: i64,
    /// It has changed which workers there are, and has yet to tell the others.
    must_announce: bool,
    eviction: Eviction,
}

impl Renewal {
    pub fn new(leases: Arc<Leases>, accounts: Accounts, timing: Timing) -> Self {
        Self {
            leases,
            accounts,
            timing,
            renew_at: Instant::now(),
            stored: None,
            known_changes: None,
            changes: 0,
            must_announce: false,
            eviction: Eviction::default(),
        }
    }

    fn store(&self) -> &Store {
        &self.leases.store
    }

    /// After a stop it gives up its partitions at once, and goes on until the last [`Lease`] has been dropped.
    pub async fn run(mut self) {
        let (leases, never) = (self.leases.clone(), CancellationToken::new());
        loop {
            let (pass, is_stopping) = (leases.renewal.begin_pass(), leases.stop.is_cancelled());
            if is_stopping && self.give_up_all().await {
                break;
            }
            let is_due = pass.was_requested() || !self.is_handing_over() || Instant::now() >= self.renew_at;
            let is_done = leases.renewal.errors.note(self.pass(is_due, is_stopping).await).is_some();
            drop(pass);
            let soon = Instant::now() + HANDOVER_PAUSE;
            let next = if is_done && self.is_handing_over() { soon } else { self.renew_at.max(soon) };
            leases.renewal.wait(next, if is_stopping { &never } else { &leases.stop }).await;
        }
        leases.renewal.errors.note(leave(leases.clone()).await);
    }

    async fn pass(&mut self, is_renewal_due: bool, is_stopping: bool) -> Result<()> {
        if is_renewal_due {
            self.renew_at = Instant::now() + self.timing.renewal();
            let renewed = self.renew().await;
            self.leases.held.write().is_renewed = renewed.is_ok();
            // The write may have been made even if it fails.
            let had_to_announce = mem::replace(&mut self.must_announce, true);
            let patience = self.timing.renewal() * 2;
            self.must_announce = self.eviction.run(&self.leases.store, renewed?, patience).await? || had_to_announce;
        }
        // With its global gate closed it sends nothing, so any worker whose gate is open is to be preferred.
        let served = self.accounts.profiles().names().filter(|_| self.accounts.is_enabled()).map(str::to_owned);
        let profiles = (!is_stopping).then(|| served.collect());
        self.must_announce |= self.stored.as_ref().is_none_or(|stored| stored.profiles != profiles);
        self.store_holdings(&profiles, []).await?;
        if self.must_announce {
            announce(&self.leases).await?;
            (self.must_announce, self.known_changes) = (false, None);
        }
        if !is_stopping && (self.known_changes != Some(self.changes) || self.is_waiting()) {
            self.rebalance(&profiles).await?;
        }
        Ok(())
    }

    fn is_waiting(&self) -> bool {
        !self.leases.has_its_share() || !self.leases.held.read().kept_by_others.is_empty()
    }

    fn is_handing_over(&self) -> bool {
        let kept = self.stored.iter().flat_map(|stored| &stored.kept);
        self.is_waiting() || kept.into_iter().any(|id| !self.leases.has(Partition::of_endpoint(*id)))
    }

    /// Returns MongoDB's time. A worker that has no row, or has been evicted, begins anew with no partitions.
    async fn renew(&mut self) -> Result<Timestamp> {
        let (worker, asked_at) = (self.leases.worker, Instant::now());
        let mut row = self.write_renewal(not_evicted(worker), Document::new()).await?;
        if row.is_none() {
            self.start_new_term();
            let first = doc! {
                "host": { "$literal": whoami::hostname().unwrap_or_default() },
                "version": env!("CARGO_PKG_VERSION"),
                "process": { "$literal": self.store().process().map(to_bson).transpose()? },
                "extensionMs": { "$ifNull": ["$extensionMs", 0_i64] },
            };
            row = self.write_renewal(doc! { "_id": worker }, first).await?;
        }
        let row = row.ok_or_else(|| Error::fault("an upsert returned no row"))?;
        // From before the write, so that a slow one makes the lease seem shorter and never longer.
        self.leases.held.read().term.set_end(Some((asked_at + self.leases.length, row.lease_until)));
        self.changes = row.changes;
        Ok(row.renewed_at)
    }

    /// It makes the row if it is given the fields for that.
    async fn write_renewal(&self, filter: Document, mut set: Document) -> Result<Option<WorkerRow>> {
        let (rows, is_first, endpoints) = (rows(self.store()), !set.is_empty(), self.leases.in_use().len() as i32);
        let listed_until = self.store().clock().now() + LISTED_FOR;
        set.extend(doc! { "renewedAt": "$$NOW", "listedUntil": listed_until, "endpoints": endpoints });
        let update = vec![lease::grant(self.leases.worker, self.leases.length), doc! { "$set": set }];
        let renewal = rows.find_one_and_update(filter, update).upsert(is_first).return_document(ReturnDocument::After);
        Ok(renewal.projection(doc! { "partitions": 0, "kept": 0 }).await?)
    }

    fn start_new_term(&mut self) {
        mem::take(&mut self.leases.held.write().term).set_end(None);
        self.give_up_all_but(&BTreeSet::new());
        (self.stored, self.known_changes) = (None, None);
    }

    /// Only in memory. Returns whether any lease had to be recalled.
    fn give_up_all_but(&self, share: &BTreeSet<Partition>) -> bool {
        self.leases.held.write().partitions.retain(|partition| share.contains(partition));
        let mut recalled = self.leases.in_use();
        recalled.retain(|lease| !share.contains(&Partition::of_endpoint(lease.endpoint())));
        recalled.iter().for_each(|lease| lease.recalled().cancel());
        !recalled.is_empty()
    }

    /// Returns whether no lease is left.
    async fn give_up_all(&self) -> bool {
        self.leases.held.write().shares = Shares::default();
        if self.give_up_all_but(&BTreeSet::new()) {
            // Most end in this time, and then need not be stored as kept.
            sleep(HANDOVER_PAUSE).await;
        }
        self.leases.in_use().is_empty()
    }

    /// Makes its row say what it holds now, and take `more`. That fails with a duplicate key if another has one of those.
    async fn store_holdings(
        &mut self,
        profiles: &Option<BTreeSet<String>>,
        more: impl IntoIterator<Item = Partition>,
    ) -> Result<()> {
        let (mut partitions, term) = {
            let held = self.leases.held.read();
            (held.partitions.clone(), held.term.clone())
        };
        let with_wanted = |lease: Lease| (lease.clone(), lease.0.extension.lock().wanted);
        let mut kept: Vec<_> = self.leases.in_use().into_iter().map(with_wanted).collect();
        kept.retain(|(lease, wanted)| {
            !wanted.is_zero() || !partitions.contains(&Partition::of_endpoint(lease.endpoint()))
        });
        partitions.extend(more);
        let holdings = Holdings {
            profiles: profiles.clone(),
            partitions,
            kept: kept.iter().map(|(lease, _)| lease.endpoint()).collect(),
            extension: kept.iter().map(|(_, wanted)| *wanted).max().unwrap_or_default(),
        };
        if self.stored.as_ref() != Some(&holdings) {
            let set = doc! {
                "profiles": profiles.as_ref().map(Vec::from_iter),
                "partitions": Vec::from_iter(&holdings.partitions),
                "kept": Vec::from_iter(&holdings.kept),
                "extensionMs": holdings.extension.as_millis() as i64,
            };
            let (before, own) = (self.stored.take(), not_evicted(self.leases.worker));
            match rows(self.store()).update_one(own, doc! { "$set": set }).await.map_err(Error::from) {
                Ok(written) if written.matched_count > 0 => self.stored = Some(holdings),
                Ok(_) => return Err(Error::fault("this worker was taken for dead, and will join again")),
                Err(error) => {
                    self.stored = before.filter(|_| error.is_duplicate_key());
                    return Err(error);
                }
            }
        }
        for (lease, stored) in kept.into_iter().filter(|(lease, _)| Arc::ptr_eq(&lease.0.term, &term)) {
            let mut extension = lease.0.extension.lock();
            extension.stored = stored.min(extension.wanted);
        }
        Ok(())
    }

    /// Gives up what is not its share, and takes what is, as far as that is free.
    async fn rebalance(&mut self, profiles: &Option<BTreeSet<String>>) -> Result<()> {
        self.known_changes = None;
        let mut rows = workers::all_rows(self.store()).await?;
        let mut candidates: Vec<_> = rows.iter().filter_map(|row| Some((row.id, row.profiles.clone()?))).collect();
        let are_alike = candidates.windows(2).all(|pair| pair[0].1 == pair[1].1);
        if !are_alike {
            // Or the first worker to be restarted with a new profile would get all the work.
            let in_use = self.accounts.profiles_in_use().await?;
            candidates.iter_mut().for_each(|(_, profiles)| profiles.retain(|name| in_use.contains(name)));
        }
        let shares = Shares::new(&candidates);
        let mut share = shares.of(self.leases.worker);
        self.leases.held.write().shares = shares;
        if self.give_up_all_but(&share) {
            sleep(HANDOVER_PAUSE).await;
        }
        self.store_holdings(profiles, []).await?;

        rows.retain(|row| row.id != self.leases.worker);
        share.retain(|it| !self.leases.has(*it) && !rows.iter().any(|row| row.partitions.contains(it)));
        if !share.is_empty() {
            match self.store_holdings(profiles, share.clone()).await {
                Err(error) if error.is_duplicate_key() => return Ok(()),
                outcome => outcome?,
            }
            // Another worker may have had them in between, and have kept some endpoints.
            rows = workers::all_rows(self.store()).await?;
        }
        self.gain(share, &rows);
        // Which profiles are in use can change at any time.
        self.known_changes = are_alike.then_some(self.changes);
        Ok(())
    }

    fn gain(&self, partitions: BTreeSet<Partition>, rows: &[WorkerRow]) {
        let mut held = self.leases.held.write();
        held.partitions.extend(&partitions);
        let kept = rows.iter().filter(|row| row.id != self.leases.worker).flat_map(|row| &row.kept);
        let kept: HashSet<_> =
            kept.filter(|id| held.partitions.contains(&Partition::of_endpoint(**id))).copied().collect();
        let has_gained = !partitions.is_empty() || !held.kept_by_others.is_subset(&kept);
        held.kept_by_others = kept;
        if has_gained {
            held.since = (Instant::now(), self.store().clock().now());
            self.leases.gained.notify_one();
        }
    }
}

/// A worker that is dropped has all its tasks aborted. It then has no request under way, so the others need not wait for
/// its lease to run out.
impl Drop for Renewal {
    fn drop(&mut self) {
        if let Some(runtime) = Handle::try_current().ok().filter(|_| !self.leases.stop.is_cancelled()) {
            runtime.spawn(leave(self.leases.clone()));
        }
    }
}

async fn leave(leases: Arc<Leases>) -> Result<()> {
    leases.held.read().term.set_end(None);
    rows(&leases.store).delete_one(doc! { "_id": leases.worker }).await?;
    announce(&leases).await
}

/// Tells the other workers that one has joined or left.
async fn announce(Leases { store, worker, .. }: &Leases) -> Result<()> {
    rows(store).update_many(doc! { "_id": { "$ne": *worker } }, doc! { "$inc": { "changes": 1_i64 } }).await?;
    // So that they need not wait for their next renewals to find out.
    for row in workers::all_rows(store).await?.iter().filter(|row| row.id != *worker) {
        store.wakeups().pass_to(row.id, Wake::queue(Vec::new(), Timestamp::EPOCH));
    }
    Ok(())
}
