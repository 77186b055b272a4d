//! Abuse reports, which anyone may send. A reporter is known only by a keyed hash of their address.

use std::net::IpAddr;

use bson::{Bson, doc};
use carteiro_model::{
    AuditAction, LinkId, OnField, Page, PageRequest, Reason, ReportId, Timestamp, WorkspaceId, limits, text,
};
use carteiro_net::hostname;
use carteiro_operator::Operator;
use carteiro_store::{Result, Table, Transaction, newest_first};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::rates::{self, network_of};
use crate::{LinkView, Links, campaigns::VariantNumber};

const REPORTS: &str = "reports";
const MOST_IN_A_MINUTE: i32 = 10;

pub(crate) fn tables() -> [Table; 2] {
    [
        Table::new(REPORTS)
            .of_workspaces()
            .unique(doc! { "linkId": 1, "reporter": 1 })
            .index(doc! { "linkId": 1, "_id": 1 }),
        rates::table(),
    ]
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReportRecord {
    #[serde(rename = "_id")]
    id: ReportId,
    workspace_id: WorkspaceId,
    link_id: LinkId,
    reporter: Bson,
    reason: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    id: ReportId,
    reason: String,
    created_at: Timestamp,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportInput {
    domain: Option<String>,
    key: Option<String>,
    reason: Option<String>,
}

impl Links {
    fn reports(&self) -> Collection<ReportRecord> {
        self.store.collection(REPORTS)
    }

    /// A report of the link at an `address` that someone has pasted. It may lack its scheme, be a variant's, have a
    /// query, or be a bare key of the default host.
    pub fn report_about(&self, address: &str, reason: &str) -> ReportInput {
        let address = text::trim(address).split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let (host, path) = address.split_once('/').unwrap_or(("", address));
        let is_default = hostname(host).is_none_or(|name| name == *self.default_host);
        let prefix = self.accounts.public_url().prefix().trim_start_matches('/');
        let after_route = path.strip_prefix(&format!("{prefix}/r/")).or(path.strip_prefix("r/"));
        let (key, _) = VariantNumber::split_from(after_route.filter(|_| is_default).unwrap_or(path));
        ReportInput { domain: Some(host.into()), key: Some(key.into()), reason: Some(reason.into()) }
    }

    /// A reporter's second report of a link is accepted, and changes nothing.
    pub async fn report(&self, from: IpAddr, input: &ReportInput) -> Result<()> {
        self.check_rate(from, "reports", MOST_IN_A_MINUTE).await?;
        let key = text::given(input.key.as_deref()).ok_or(Reason::Required).on("key")?;
        let reason = text::given(input.reason.as_deref()).ok_or(Reason::Required).on("reason")?;
        if reason.chars().nth(limits::REPORT_LENGTH).is_some() {
            return Err(Reason::TooLong { max: limits::REPORT_LENGTH }.on("reason").into());
        }
        let domain = self.domain_named(text::given(input.domain.as_deref()).unwrap_or(&self.default_host)).await?;
        let named = doc! { "domainId": domain.ok_or_else(|| Reason::not_found("link"))?, "keys": key };
        let link = self.links().find_one(named).await?.ok_or_else(|| Reason::not_found("link"))?;
        let (workspace, id) = (&self.accounts.workspace(&link.workspace_id).await?, link.id);
        // With the link in the hash, one person's reports of different links cannot be matched up.
        let reporter = &self.store.vault().digest(&format!("{} reports {id}", network_of(from)))?;

        let report = |mut transaction: Transaction| async move {
            let (reports, mut links) =
                (self.reports(), self.with_backing_links(&mut transaction, workspace, id).await?);
            if reports
                .find_one(doc! { "linkId": id, "reporter": reporter })
                .session(transaction.session())
                .await?
                .is_some()
            {
                return Ok(());
            }
            let report = ReportRecord {
                id: self.store.clock().new_id(),
                workspace_id: workspace.id.clone(),
                link_id: id,
                reporter: reporter.clone(),
                reason: reason.into(),
            };
            reports.insert_one(report).session(transaction.session()).await?;
            links[0].reports += 1;
            self.save_safety(&mut transaction, workspace, links).await
        };
        self.change(report).await
    }

    pub async fn list_reports(
        &self,
        operator: &Operator,
        id: LinkId,
        page: PageRequest<ReportId>,
    ) -> Result<Page<Report>> {
        operator.may_read()?;
        self.workspace_of(id).await?;
        let reports = newest_first(&self.reports(), doc! { "linkId": id }, page, |report| report.id).await?;
        Ok(reports.map(|ReportRecord { id, reason, .. }| Report { id, reason, created_at: id.created_at() }))
    }

    /// Lifts the block that reports made. Those who sent them cannot count again.
    pub async fn dismiss_all_reports(&self, operator: &Operator, id: LinkId) -> Result<LinkView> {
        operator.may_change()?;
        let workspace = &self.workspace_of(id).await?;
        let dismiss = |mut transaction: Transaction| async move {
            let mut links = self.with_backing_links(&mut transaction, workspace, id).await?;
            if std::mem::take(&mut links[0].reports) > 0 {
                let entry = operator.did_in(&self.store, &workspace.id, AuditAction::ReportsDismissed, id);
                entry.write(&self.store, &mut transaction).await?;
            }
            self.save_safety(&mut transaction, workspace, links).await?;
            Ok(self.draft(&mut transaction, workspace, id).await?.link)
        };
        self.show(self.change(dismiss).await?).await
    }
}
