use bson::{Document, doc};
use carteiro_model::{Actor, ActorKind, Invitation, Locale, Role, Secret};
use carteiro_store::{Result, Transaction};

use super::Status;
use crate::{Accounts, Workspace, passes::Pass, token};

/// What an invitation's link shows before it is accepted.
pub struct OfferDetail {
    pub workspace: Workspace,
    pub invitation: Invitation,
    pub locale: Option<Locale>,
}

/// An [`OfferDetail`] with only the name of its workspace.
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
    pub async fn offer_detail(&self, link: &str) -> Result<Option<OfferDetail>> {
        let Some(record) = self.invitation_records().find_one(self.with_link(link)).await? else { return Ok(None) };
        let workspace = self.find_workspace(&record.workspace_id).await?.filter(|it| it.may_have_invitations().is_ok());
        Ok(workspace.map(|workspace| OfferDetail { workspace, locale: record.locale, invitation: record.view() }))
    }

    #[deprecated = "use `offer_detail`, which has the whole workspace"]
    pub async fn offer(&self, link: &str) -> Result<Option<Offer>> {
        let offer = |OfferDetail { workspace, invitation, locale }| Offer {
            workspace_name: workspace.name,
            invitation,
            locale,
        };
        Ok(self.offer_detail(link).await?.map(offer))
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
            workspace.may_have_invitations()?;
            let invitee = &Actor::new(ActorKind::Member, record.email.as_str());
            let member = self
                .write_member(&mut transaction, invitee, &workspace, &record.email, record.role, record.locale)
                .await?;
            self.note_ending(&mut transaction, &record, Status::Accepted, Some(member.id)).await?;
            let mut pass = Pass::for_member(&member);
            pass.locale = record.locale;
            let session = self.start_session(&mut transaction, pass, replaces).await?;
            Ok(Some((member.role, session)))
        };
        self.store.transact(accept).await
    }
}
