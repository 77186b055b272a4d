//! What the operator can see across workspaces.

mod deprecated;
mod outcomes;
mod overview;
mod trace;

use bson::{Document, doc};
use carteiro_model::{DisabledReason, EndpointId, Failure, Page, PageRequest, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::{Result, newest_first};
pub use outcomes::Outcomes;
pub use overview::Overview;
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

fn failing() -> Document {
    let mut filter = has_failure();
    filter.extend(doc! { "disabledReason": { "$ne": DisabledReason::Paused }, "chore": { "$ne": Cleanup::Purge } });
    filter
}

impl Webhooks {
    /// Those whose latest attempt failed, and those that were switched off for failing.
    pub async fn list_failing_endpoints(
        &self,
        operator: &Operator,
        page: PageRequest<EndpointId>,
    ) -> Result<Page<FailingEndpoint>> {
        operator.may_read()?;
        let view = |EndpointRecord { id, workspace_id, name, url, enabled, disabled_reason, failing, .. }| {
            let failure = failing.map(|failing| failing.latest);
            FailingEndpoint { id, workspace_id, name, url, enabled, disabled_reason, failure }
        };
        Ok(newest_first(&records(&self.store), failing(), page, |record| record.id).await?.map(view))
    }

    /// `None` if there is no such endpoint.
    pub async fn workspace_of_endpoint(&self, operator: &Operator, id: EndpointId) -> Result<Option<WorkspaceId>> {
        operator.may_read()?;
        let found = records(&self.store).find_one(doc! { "_id": id, "chore": { "$ne": Cleanup::Purge } }).await?;
        Ok(found.map(|endpoint| endpoint.workspace_id))
    }
}
