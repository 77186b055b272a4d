//! What blocks a link: an outside scanner, the operator's blocklist, or reports from the public. Each has a field of
//! its own on the link, so none can lift a block that another made.

mod blocklist;
mod rates;
mod reports;

pub use blocklist::Blocklist;
use bson::doc;
use carteiro_accounts::Workspace;
use carteiro_model::{LinkId, OnField, Reason, Risk};
use carteiro_store::{Result, Transaction};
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
        (self.reports >= BLOCKING_REPORTS).then_some(Blocker::Reports).or(by_scan)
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
    /// For the operator. Returns false when the result was discarded, since the link now leads elsewhere.
    pub async fn apply_scan_result(&self, id: LinkId, result: &ScanResult) -> Result<bool> {
        let scanned = Destination::parse(result.url.as_deref()).on("url")?;
        let risk = result.risk.as_deref().ok_or(Reason::Required).and_then(str::parse).on("risk")?;
        self.judge(id, &scanned.url, |link| link.risk = Some(risk)).await
    }

    /// Sets a verdict on the link as it is now, which keeps whatever has changed since the scan began.
    async fn judge(&self, id: LinkId, scanned_url: &str, verdict: impl Fn(&mut Link) + Copy) -> Result<bool> {
        let workspace = &self.workspace_of(id).await?;
        let judge = |mut transaction: Transaction| async move {
            let mut link = self.draft(&mut transaction, workspace, id).await?;
            if link.url != scanned_url {
                return Ok(false);
            }
            verdict(&mut link);
            self.save_safety(&mut transaction, workspace, link).await?;
            Ok(true)
        };
        self.change(judge).await
    }

    /// A verdict or a report that changes neither the risk nor the block is stored, but is no event.
    async fn save_safety(&self, transaction: &mut Transaction, workspace: &Workspace, draft: Draft) -> Result<()> {
        let standing = |link: &Link| (link.highest_risk(), link.blocked_by());
        if draft.before.as_ref().map(standing) != Some(standing(&draft)) {
            return self.save(transaction, workspace, &mut [draft]).await;
        }
        self.links().replace_one(doc! { "_id": draft.id }, &draft.link).session(transaction.session()).await?;
        Ok(())
    }

    async fn workspace_of(&self, id: LinkId) -> Result<Workspace> {
        let link = self.links().find_one(doc! { "_id": id }).await?.ok_or_else(|| Reason::not_found("link"))?;
        self.accounts.workspace(&link.workspace_id).await
    }
}
