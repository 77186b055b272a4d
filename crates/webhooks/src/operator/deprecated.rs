//! The operator's operations under the names that they had before they took an [`Operator`].

use carteiro_accounts::Accounts;
use carteiro_model::{EndpointId, EventId, Page, PageRequest};
use carteiro_operator::Operator;
use carteiro_store::Result;

use crate::{FailingEndpoint, Trace, Webhooks};

impl Webhooks {
    #[deprecated = "use `list_failing_endpoints`, which checks who is calling"]
    pub async fn failing_endpoints(&self, page: PageRequest<EndpointId>) -> Result<Page<FailingEndpoint>> {
        self.list_failing_endpoints(&Operator::of_this_process(), page).await
    }

    #[deprecated = "use `trace_event`, which checks who is calling"]
    pub async fn trace(&self, accounts: &Accounts, id: EventId) -> Result<Trace> {
        self.trace_event(&Operator::of_this_process(), accounts, id).await
    }
}
