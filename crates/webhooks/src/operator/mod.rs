//! What the operator can see across workspaces.

mod deprecated;
mod trace;

use carteiro_model::{DisabledReason, EndpointId, Failure, Page, PageRequest, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::{Result, newest_first};
use serde::Serialize;
pub use trace::Trace;
use utoipa::ToSchema;

use crate::{
    Webhooks,
    endpoints::{Cleanup, EndpointRecord, has_failure, records},
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailingEndpoint {
    pub id: EndpointId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub url: String,
    pub enabled: bool,
    pub disabled_reason: Option<DisabledReason>,
    pub failure: Option<Failure>,
}

impl Webhooks {
    /// Those whose latest attempt failed, and those that were switched off for failing.
    pub async fn list_failing_endpoints(
        &self,
        operator: &Operator,
        page: PageRequest<EndpointId>,
    ) -> Result<Page<FailingEndpoint>> {
        operator.may_read()?;
        let mut filter = has_failure();
        filter.extend(
            bson::doc! { "disabledReason": { "$ne": DisabledReason::Paused }, "chore": { "$ne": Cleanup::Purge } },
        );
        let view = |EndpointRecord { id, workspace_id, name, url, enabled, disabled_reason, failing, .. }| {
            let failure = failing.map(|failing| failing.latest);
            FailingEndpoint { id, workspace_id, name, url, enabled, disabled_reason, failure }
        };
        Ok(newest_first(&records(&self.store), filter, page, |record| record.id).await?.map(view))
    }
}
