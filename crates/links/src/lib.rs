//! Short links and what goes with them, as a source of events. It is also an example of how to use the outbox.
//!
//! Every mutation has one shape. Inside a transaction it loads links as *drafts*, changes them and saves them. Saving
//! works out each draft's event and records it in the outbox, in that same transaction. A failed change therefore emits
//! nothing, and neither does one that changed nothing. Start reading at `drafts.rs`.

mod bio_pages;
mod cache;
mod campaigns;
mod detaching;
mod domains;
mod drafts;
mod imports;
mod link;
mod purge;
mod qr_codes;
mod safety;
mod tags;
mod turns;
mod visits;
mod worker;

use std::sync::Arc;

pub use bio_pages::{BioPage, BioPageInput, PublicPage};
pub use campaigns::{Campaign, CampaignInput, UtmInput};
use carteiro_accounts::{Accounts, Workspace};
use carteiro_model::profile::Aggregate;
use carteiro_net::Inspector;
use carteiro_outbox::{NewEvent, Outbox};
use carteiro_store::{Result, Store, Table, Transaction};
pub use domains::{Assignment, Domain, DomainInput, Recovered};
pub use imports::{Import, ImportInput, LinkRow, QrCodeRow};
pub use link::{LinkFilter, LinkInput, LinkView};
pub use purge::{purge_public_pages, purge_redis};
pub use qr_codes::{QrCode, QrCodeChange, QrCodeInput, ScanCursor, ScanView};
pub use safety::{Blocklist, Report, ReportInput, ScanResult};
use serde::Serialize;
pub use tags::{Tag, TagInput};
pub use visits::{Answer, Stats, Visitor};

pub fn tables() -> Vec<Table> {
    let single = [
        link::table(),
        tags::table(),
        campaigns::table(),
        domains::table(),
        detaching::table(),
        bio_pages::table(),
        cache::table(),
        visits::table(),
    ];
    single.into_iter().chain(qr_codes::tables()).chain(safety::tables()).chain(imports::tables()).collect()
}

#[derive(Clone)]
pub struct Links {
    store: Store,
    accounts: Accounts,
    outbox: Outbox,
    inspector: Inspector,
    /// Where a link lives until it is given a domain: the public URL's host.
    default_host: Arc<str>,
    cache: Arc<cache::Cache>,
    meters: Arc<visits::Meters>,
}

impl Links {
    pub fn new(store: Store, accounts: Accounts, outbox: Outbox, inspector: Inspector) -> Self {
        let (cache, meters) = (cache::Cache::new().into(), visits::Meters::new().into());
        Self { cache, meters, default_host: accounts.public_url().host().into(), store, accounts, outbox, inspector }
    }

    /// Records one event about something other than a link.
    async fn record(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        event_type: &str,
        aggregate: Aggregate,
        data: &impl Serialize,
    ) -> Result<()> {
        let event = NewEvent::about(&workspace.id, event_type, aggregate, data)?;
        self.outbox.record(transaction, &workspace.profile, &[event]).await
    }
}
