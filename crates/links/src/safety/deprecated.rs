//! The operator's operations under the names that they had before they took an [`Operator`].

use carteiro_model::{LinkId, Page, PageRequest, ReportId};
use carteiro_operator::Operator;
use carteiro_store::Result;

use crate::{LinkView, Links, Report, ScanResult};

impl Links {
    #[deprecated = "use `take_scan_result`, which checks who is calling"]
    pub async fn apply_scan_result(&self, id: LinkId, result: &ScanResult) -> Result<bool> {
        self.take_scan_result(&Operator::of_this_process(), id, result).await
    }

    #[deprecated = "use `list_reports`, which checks who is calling"]
    pub async fn reports_of(&self, id: LinkId, page: PageRequest<ReportId>) -> Result<Page<Report>> {
        self.list_reports(&Operator::of_this_process(), id, page).await
    }

    #[deprecated = "use `dismiss_all_reports`, which checks who is calling"]
    pub async fn dismiss_reports(&self, id: LinkId) -> Result<LinkView> {
        self.dismiss_all_reports(&Operator::of_this_process(), id).await
    }
}
