//! Deleting a workspace spans every crate that stores something of it.

use carteiro_links::{purge_public_pages, purge_redis};
use carteiro_model::{Source, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::{Purge, Result};
use carteiro_webhooks::{PurgeProgress, purge_endpoints};
use tokio_util::sync::CancellationToken;

use crate::services::{Services, tables};

impl Services {
    #[deprecated = "use `Accounts::delete_workspace`, which checks who is calling"]
    pub async fn delete_workspace(&self, id: &WorkspaceId) -> Result<()> {
        self.accounts.delete_workspace(&Operator::of_this_process(), id).await
    }

    /// Takes the retired workspaces in turn, a page each, for as long as any has something to remove.
    pub async fn purge_retired(&self, stop: &CancellationToken) -> Result<()> {
        let mut found = true;
        while std::mem::take(&mut found) && !stop.is_cancelled() {
            let mut outcome = Ok(());
            for purge in self.store.purges().await? {
                // While Redis is down none can finish, but the others' rows can still go.
                outcome = pass(purge).await.map(|more| found |= more).and(outcome);
            }
            if !found {
                return outcome;
            }
        }
        Ok(())
    }
}

/// Returns whether it removed anything.
async fn pass(purge: Purge) -> Result<bool> {
    let removed = purge_public_pages(&purge).await? | purge.remove_pages(tables(Source::ALL)).await?;
    // Deliveries are found through their endpoints, which must therefore outlast any page of fan-out that is under way.
    if removed || !purge.is_settled {
        return Ok(removed);
    }
    match purge_endpoints(&purge).await? {
        PurgeProgress::SomeRemoved => return Ok(true),
        PurgeProgress::StillLeased => {}
        PurgeProgress::Gone => {
            purge_redis(&purge).await?;
            purge.finish().await?;
        }
    }
    Ok(false)
}
