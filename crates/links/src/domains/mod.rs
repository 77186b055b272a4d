//! Custom domains. A workspace claims a hostname, proves it with a TXT record and working TLS, and can then put links on it.

mod moves;
mod verification;

use std::time::Duration;

use bson::{Document, doc};
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{
    DomainId, ErrorCode, OnField, Page, PageRequest, Reason, Scope, Timestamp, WorkspaceId, limits, text,
};
use carteiro_net::hostname;
use carteiro_store::{
    Result, Table, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};
use futures_util::future::BoxFuture;
use mongodb::Collection;
pub use moves::{Assignment, Recovered};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Links, cache::domain_entry, detaching::Deleted};

pub(crate) const DOMAINS: &str = "domains";
const KIND: &str = "custom";
/// How long a claim that was never proven keeps other workspaces from the hostname.
const RESERVED_FOR: Duration = Duration::from_hours(7 * 24);
/// Settings may be reached under a name that is no domain, and should not cost a lookup each time.
const UNKNOWN_FOR: Duration = Duration::from_secs(10);

pub(crate) fn table() -> Table {
    Table::new(DOMAINS)
        .unique(doc! { "hostname": 1, "removal": 1 })
        .index(doc! { "workspaceId": 1, "_id": 1 })
        .index(doc! { "checkAt": 1 })
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = DomainStatus)]
#[serde(rename_all = "lowercase")]
enum Status {
    Pending,
    Active,
    /// It was active, and then failed several checks in a row.
    Lapsed,
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[schema(as = DomainCheck)]
#[serde(rename_all = "camelCase")]
struct Check {
    at: Timestamp,
    has_record: bool,
    tls_error: Option<ErrorCode>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DomainRecord {
    #[serde(rename = "_id")]
    pub id: DomainId,
    workspace_id: WorkspaceId,
    hostname: String,
    token: String,
    claimed_at: Timestamp,
    status: Status,
    last_check: Option<Check>,
    failures_in_a_row: u32,
    check_at: Option<Timestamp>,
    /// Its own id, once it has been removed. That frees the hostname, while links that could not leave still have a row.
    removal: Option<DomainId>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Domain {
    id: DomainId,
    hostname: String,
    kind: String,
    status: Status,
    verification: TxtRecord,
    last_check: Option<Check>,
    created_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct TxtRecord {
    name: String,
    value: String,
}

impl DomainRecord {
    fn record_name(&self) -> String {
        format!("_carteiro.{}", self.hostname)
    }

    fn view(self) -> Domain {
        let name = self.record_name();
        let Self { id, hostname, status, token, last_check, .. } = self;
        let verification = TxtRecord { name, value: token };
        Domain { id, hostname, kind: KIND.into(), status, verification, last_check, created_at: id.created_at() }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DomainInput {
    #[schema(example = "go.example.com")]
    hostname: Option<String>,
}

fn not_found() -> Reason {
    Reason::not_found("domain")
}

fn not_removed(mut filter: Document) -> Document {
    filter.insert("removal", bson::Bson::Null);
    filter
}

fn removal(id: DomainId) -> Document {
    doc! { "$set": { "removal": id, "checkAt": null } }
}

fn check_add_on(workspace: &Workspace) -> Result<(), Reason> {
    if workspace.plan.custom_domains { Ok(()) } else { Err(Reason::NoCustomDomains) }
}

/// A name in the public DNS: not an address, and not a single label.
fn is_public_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let has_top_level =
        name.rsplit_once('.').is_some_and(|(_, top)| top.starts_with(|first: char| first.is_ascii_alphabetic()));
    has_top_level && name.split('.').all(is_label)
}

impl Links {
    fn domains(&self) -> Collection<DomainRecord> {
        self.store.collection(DOMAINS)
    }

    pub async fn add_domain(
        &self,
        caller: &Caller,
        input: &DomainInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<Domain> {
        caller.require(Scope::LinksWrite)?;
        let workspace = &caller.workspace;
        check_add_on(workspace)?;
        let name = hostname(text::required(input.hostname.as_deref(), limits::NAME_LENGTH).on("hostname")?);
        let name = &name
            .filter(|name| is_public_name(name) && *name != *self.default_host)
            .ok_or(Reason::BadHostname)
            .on("hostname")?;
        let add = |mut transaction: Transaction| async move {
            let id = self.make_room_for(&mut transaction, workspace, name).await?;
            self.stop_detaching(&mut transaction, Deleted::Domain(id)).await?;
            let mut domain = DomainRecord {
                id,
                workspace_id: workspace.id.clone(),
                hostname: name.clone(),
                token: format!("carteiro-verify={:032x}", rand::random::<u128>()),
                claimed_at: self.store.clock().now(),
                status: Status::Pending,
                last_check: None,
                failures_in_a_row: 0,
                check_at: None,
                removal: None,
            };
            domain.schedule_check(self.store.clock().now());
            self.domains().replace_one(doc! { "_id": id }, &domain).upsert(true).session(transaction.session()).await?;
            Ok(domain.view())
        };
        self.store.transact_claimed(plain_claim(key, &workspace.id, "add domain", input)?, add).await
    }

    /// Returns the id for a new claim. It is that of the workspace's earlier one, so links that stayed are on it again.
    async fn make_room_for(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        name: &str,
    ) -> Result<DomainId> {
        transaction.lock(&workspace.id, "domains").await?;
        let (domains, ours) = (self.domains(), not_removed(doc! { "workspaceId": &workspace.id }));
        if domains.count_documents(ours).session(transaction.session()).await? >= limits::DOMAINS as u64 {
            return Err(Reason::limit_reached(limits::DOMAINS, "domains").into());
        }
        let claims = transaction.all(domains.find(doc! { "hostname": name })).await?;
        if let Some(holder) = claims.iter().find(|claim| claim.removal.is_none()) {
            let is_stale =
                holder.status == Status::Pending && self.store.clock().now().since(holder.claimed_at) >= RESERVED_FOR;
            if !is_stale || holder.workspace_id == workspace.id {
                return Err(Reason::Taken.on("hostname").into());
            }
            domains.update_one(doc! { "_id": holder.id }, removal(holder.id)).session(transaction.session()).await?;
        }
        let earlier = claims.into_iter().find(|claim| claim.workspace_id == workspace.id);
        Ok(earlier.map_or_else(|| self.store.clock().new_id(), |earlier| earlier.id))
    }

    pub async fn domain(&self, caller: &Caller, id: DomainId) -> Result<Domain> {
        caller.require(Scope::LinksRead)?;
        Ok(self.domains().find_one(not_removed(caller.workspace.own(id))).await?.ok_or_else(not_found)?.view())
    }

    pub async fn list_domains(&self, caller: &Caller, page: PageRequest<DomainId>) -> Result<Page<Domain>> {
        caller.require(Scope::LinksRead)?;
        let ours = not_removed(doc! { "workspaceId": &caller.workspace.id });
        Ok(caller.request.newest_first(&self.domains(), ours, page, |domain| domain.id).await?.map(DomainRecord::view))
    }

    /// The domain behind a request's `Host`, if that is one which has been verified.
    pub async fn domain_at(&self, host: &str) -> Result<Option<DomainId>> {
        let Some(name) = hostname(host).filter(|name| *name != *self.default_host && is_public_name(name)) else {
            return Ok(None);
        };
        self.cached(&domain_entry(&name), UNKNOWN_FOR, self.verified_domain(&name)).await
    }

    fn verified_domain<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<DomainId>>> {
        Box::pin(async move {
            let domain = self.domains().find_one(not_removed(doc! { "hostname": name })).await?;
            Ok(domain.filter(|domain| domain.status != Status::Pending).map(|domain| domain.id))
        })
    }

    /// Matches the links' `domainId` for a host that someone has named. `None` when no such host is served.
    pub(crate) async fn domain_named(&self, typed: &str) -> Result<Option<Option<DomainId>>> {
        let Some(name) = hostname(typed) else { return Ok(None) };
        if name == *self.default_host {
            return Ok(Some(None));
        }
        Ok(self.domains().find_one(not_removed(doc! { "hostname": name })).await?.map(|domain| Some(domain.id)))
    }
}
