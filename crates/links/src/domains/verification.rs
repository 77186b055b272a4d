//! Checks a domain, when someone asks and then from time to time.

use std::time::Duration;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{DomainId, Scope, Timestamp, profile::Aggregate};
use carteiro_store::{Error, Result, Transaction};
use futures_util::future::join_all;
use serde::Serialize;

use super::{Check, Domain, DomainRecord, KIND, Status, not_found, not_removed};
use crate::{Links, cache::domain_entry};

const SOON: Duration = Duration::from_mins(5);
const ROUTINELY: Duration = Duration::from_hours(1);
/// One that has failed for this many checks has been abandoned, and is checked only routinely.
const EAGER_CHECKS: u32 = 300;
/// Fewer would let a hiccup in DNS announce the domain a second time.
const LAPSES_AFTER: u32 = 3;
const AT_ONCE: usize = 16;

#[derive(Serialize)]
struct Verified<'a> {
    id: DomainId,
    hostname: &'a str,
    kind: &'static str,
    status: Status,
}

impl DomainRecord {
    pub(super) fn is_ready(&self) -> bool {
        self.status == Status::Active && self.failures_in_a_row == 0
    }

    pub(super) fn schedule_check(&mut self, now: Timestamp) {
        self.check_at =
            Some(now + if self.is_ready() || self.failures_in_a_row >= EAGER_CHECKS { ROUTINELY } else { SOON });
    }

    fn note(&mut self, check: Check) {
        if check.has_record && check.tls_error.is_none() {
            (self.status, self.failures_in_a_row) = (Status::Active, 0);
        } else {
            self.failures_in_a_row += 1;
        }
        if self.status == Status::Active && self.failures_in_a_row >= LAPSES_AFTER {
            self.status = Status::Lapsed;
        }
        self.last_check = Some(check);
        self.schedule_check(check.at);
    }
}

impl Links {
    /// A check that fails is no error: the domain says what was missing.
    pub async fn verify_domain(&self, caller: &Caller, id: DomainId) -> Result<Domain> {
        caller.require(Scope::LinksWrite)?;
        let domain = self.domains().find_one(not_removed(caller.workspace.own(id))).await?.ok_or_else(not_found)?;
        Ok(self.check_domain(&domain).await?.ok_or_else(not_found)?.view())
    }

    /// Checks a few domains that are due, and returns whether there may be more.
    pub(crate) async fn recheck_domains(&self) -> Result<bool> {
        let (now, mut due) = (self.store.clock().now(), Vec::new());
        // Putting one off first keeps other workers from it.
        let (is_due, put_off) = (doc! { "checkAt": { "$lte": now } }, doc! { "$set": { "checkAt": now + SOON } });
        while due.len() < AT_ONCE
            && let Some(domain) = self.domains().find_one_and_update(is_due.clone(), put_off.clone()).await?
        {
            due.push(domain);
        }
        join_all(due.iter().map(|domain| self.check_domain(domain))).await.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(due.len() == AT_ONCE)
    }

    /// The network is asked outside the transaction. `None` when the domain was removed meanwhile.
    async fn check_domain(&self, asked: &DomainRecord) -> Result<Option<DomainRecord>> {
        let found = self.inspector.try_inspect(&asked.hostname, &asked.record_name(), &asked.token).await;
        // A failure of ours, such as a proxy that is down, must not make the domain lapse.
        let (has_record, tls_error) = found.map_err(Error::fault)?;
        let (check, id) = (Check { at: self.store.clock().now(), has_record, tls_error }, asked.id);
        let workspace = &self.accounts.workspace(&asked.workspace_id).await?;
        let apply = |mut transaction: Transaction| async move {
            let current =
                self.domains().find_one(not_removed(doc! { "_id": id })).session(transaction.session()).await?;
            let Some(mut domain) = current else { return Ok(None) };
            let before = domain.status;
            domain.note(check);
            self.domains().replace_one(doc! { "_id": id }, &domain).session(transaction.session()).await?;
            if domain.status == Status::Active && before != Status::Active {
                let data = Verified { id, hostname: &domain.hostname, kind: KIND, status: domain.status };
                self.record(&mut transaction, workspace, "domain.verified", Aggregate::new("domain", id), &data)
                    .await?;
                self.invalidate(&mut transaction, workspace, vec![domain_entry(&domain.hostname)]).await?;
            }
            Ok(Some(domain))
        };
        self.change(apply).await
    }
}
