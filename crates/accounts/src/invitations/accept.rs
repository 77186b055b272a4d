use bson::{Document, doc};
use carteiro_model::{Invitation, Locale, Role, Secret};
use carteiro_store::{Result, Transaction};

use super::Status;
use crate::{Accounts, passes::Grant, token};

/// What an invitation's link shows before it is accepted.
pub struct Offer {
    pub workspace_name: String,
    pub invitation: Invitation,
    pub locale: Option<Locale>,
}

impl Accounts {
    fn with_link(&self, link: &str) -> Document {
        self.still_open(doc! { "hash": token::hash(link) })
    }

    /// Looks at a link without using it up. `None` when it is no longer good.
    pub async fn offer(&self, link: &str) -> Result<Option<Offer>> {
        let Some(record) = self.invitation_records().find_one(self.with_link(link)).await? else { return Ok(None) };
        let workspace = self.find_workspace(&record.workspace_id).await?;
        Ok(workspace.map(|workspace| Offer {
            workspace_name: workspace.name,
            locale: record.locale,
            invitation: record.view(),
        }))
    }

    /// Returns the new member's role and their session's token, which `replaces` the one that the browser had.
    pub async fn accept_invitation(&self, link: &str, replaces: Option<&Secret>) -> Result<Option<(Role, Secret)>> {
        let accept = |mut transaction: Transaction| async move {
            let records = self.invitation_records();
            let spend = records.find_one_and_delete(self.with_link(link));
            let Some(record) = spend.session(transaction.session()).await? else { return Ok(None) };
            if transaction.is_retired(&record.workspace_id).await? {
                return Ok(None);
            }
            let workspace = self.workspace_in(&mut transaction, &record.workspace_id).await?;
            let member =
                self.write_member(&mut transaction, &workspace, &record.email, record.role, record.locale).await?;
            self.note_ending(&mut transaction, &record, Status::Accepted, Some(member.id)).await?;
            let grant = Grant { locale: record.locale, ..Grant::to(&member) };
            let session = self.start_session(&mut transaction, grant, replaces).await?;
            Ok(Some((member.role, session)))
        };
        self.store.transact(accept).await
    }
}
