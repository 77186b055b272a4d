//! What blocks a link: an outside scanner, the operator's blocklist, or reports from the public. Each has a field of
//! its own on the link, so none can lift a block that another made. The hidden links of its QR codes inherit its block.

mod blocklist;
mod deprecated;
mod inheritance;
mod rates;
mod reports;

pub use blocklist::Blocklist;
use bson::doc;
use carteiro_accounts::Workspace;
use carteiro_model::{AuditAction, LinkId, OnField, Reason, Risk};
use carteiro_operator::Operator;
use carteiro_store::{Result, Transaction};
pub(crate) use inheritance::{MIGRATION, inherit_block};
pub(crate) use reports::tables;
pub use reports::{Report, ReportInput};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Links,
    drafts::Draft,
    link::{Destination, Link},
};

const BLOCKING_REPORTS: u32 = 3;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Blocker {
    Reports,
    Scan,
}

impl Link {
    pub(crate) fn highest_risk(&self) -> Option<Risk> {
        self.risk.max(self.is_listed.then_some(Risk::High))
    }

    pub(crate) fn blocked_by(&self) -> Option<Blocker> {
        let by_scan = (self.highest_risk() == Some(Risk::High)).then_some(Blocker::Scan);
        (self.reports >= BLOCKING_REPORTS).then_some(Blocker::Reports).or(by_scan).or(self.inherited_block)
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanResult {
    /// The destination that was scanned.
    url: Option<String>,
    #[schema(value_type = Option<Risk>)]
    risk: Option<String>,
}

impl Links {
    /// Returns false when the result was discarded, since the link now leads elsewhere.
    pub async fn take_scan_result(&self, operator: &Operator, id: LinkId, result: &ScanResult) -> Result<bool> {
        operator.may_change()?;
        let scanned = Destination::parse(result.url.as_deref()).on("url")?;
        let risk = result.risk.as_deref().ok_or(Reason::Required).and_then(str::parse).on("risk")?;
        self.judge(Some(operator), id, &scanned.url, |links| links[0].risk = Some(risk)).await
    }

    /// Sets a verdict on the link as it is now, which keeps whatever has changed since the scan began. `verdict` is
    /// given the link, and then the hidden links of its QR codes. The blocklist's verdicts have no `operator`.
    async fn judge(
        &self,
        operator: Option<&Operator>,
        id: LinkId,
        scanned_url: &str,
        verdict: impl Fn(&mut [Draft]) + Copy,
    ) -> Result<bool> {
        let workspace = &self.workspace_of(id).await?;
        let judge = |mut transaction: Transaction| async move {
            let mut links = self.with_backing_links(&mut transaction, workspace, id).await?;
            if links[0].url != scanned_url {
                return Ok(false);
            }
            let before = links[0].risk;
            verdict(&mut links);
            if let Some(operator) = operator.filter(|_| links[0].risk != before) {
                let entry = operator.did_in(&self.store, &workspace.id, AuditAction::LinkScanned, id);
                entry.with_any("risk", links[0].risk).write(&self.store, &mut transaction).await?;
            }
            self.save_safety(&mut transaction, workspace, links).await?;
            Ok(true)
        };
        self.change(judge).await
    }

    /// Saves a link and the hidden links of its QR codes. A verdict or a report that changes neither a link's risk nor
    /// its block is stored, but is no event.
    async fn save_safety(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        mut links: Vec<Draft>,
    ) -> Result<()> {
        inherit_block(&mut links);
        let shown = |link: &Link| (link.highest_risk(), link.blocked_by());
        let (mut announced, unannounced): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|draft| draft.before.as_ref().map(shown) != Some(shown(draft)));
        self.save_without_events(transaction, &unannounced).await?;
        self.save(transaction, workspace, &mut announced).await
    }

    async fn workspace_of(&self, id: LinkId) -> Result<Workspace> {
        let link = self.links().find_one(doc! { "_id": id }).await?.ok_or_else(|| Reason::not_found("link"))?;
        self.accounts.workspace(&link.workspace_id).await
    }
}
