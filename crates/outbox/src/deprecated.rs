//! The operator's operations under the names that they had before they took an [`Operator`].

use carteiro_model::{Page, PageRequest};
use carteiro_operator::Operator;
use carteiro_store::Result;

use crate::{Outbox, Requeued, SetAsideId, SetAsideRow};

impl Outbox {
    #[deprecated = "use `list_set_aside`, which checks who is calling"]
    pub async fn set_aside_rows(&self, page: PageRequest<SetAsideId>) -> Result<Page<SetAsideRow>> {
        self.list_set_aside(&Operator::of_this_process(), page).await
    }

    #[deprecated = "use `read_set_aside`, which checks who is calling"]
    pub async fn set_aside_row(&self, id: SetAsideId) -> Result<SetAsideRow> {
        self.read_set_aside(&Operator::of_this_process(), id).await
    }

    #[deprecated = "use `discard_set_aside`, which checks who is calling"]
    pub async fn discard(&self, id: SetAsideId) -> Result<()> {
        self.discard_set_aside(&Operator::of_this_process(), id).await
    }

    #[deprecated = "use `requeue_set_aside`, which checks who is calling"]
    pub async fn requeue(&self, id: SetAsideId) -> Result<String> {
        self.requeue_set_aside(&Operator::of_this_process(), id).await
    }

    #[deprecated = "use `requeue_set_aside_page`, which checks who is calling"]
    pub async fn requeue_page(&self, page: PageRequest<SetAsideId>) -> Result<Requeued> {
        self.requeue_set_aside_page(&Operator::of_this_process(), page).await
    }
}
