//! An invitation offers one address one role. Its link works once, and makes the membership and signs it in.

mod accept;
pub(crate) mod ended;
mod invite;

pub use accept::{Offer, OfferDetail};
use bson::{Bson, Document, doc};
use carteiro_model::{
    AuditAction, Invitation, InvitationId, Locale, MemberId, Page, PageRequest, PreviousPage, Reason, Role, Timestamp,
    WorkspaceId, text::Email,
};
use carteiro_store::{Result, Transaction};
pub use ended::InvitationDetail;
use ended::Status;
pub use invite::{InvitationInput, Invited};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Accounts, Caller, INVITATIONS, Workspace, members::LOCK};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InvitationRecord {
    #[serde(rename = "_id")]
    id: InvitationId,
    workspace_id: WorkspaceId,
    email: Email,
    role: Role,
    locale: Option<Locale>,
    /// `None` for the operator.
    inviter_id: Option<MemberId>,
    hash: Bson,
    expires_at: Timestamp,
}

impl InvitationRecord {
    fn view(self) -> Invitation {
        let Self { id, email, role, expires_at, .. } = self;
        Invitation { id, email, role, created_at: id.created_at(), expires_at }
    }
}

impl Workspace {
    /// A profile that turns members off refuses even the operator's invitations, and those that were made before.
    fn may_have_invitations(&self) -> Result<(), Reason> {
        if self.profile.portal.members { Ok(()) } else { Err(Reason::TurnedOff { key: "members".into() }) }
    }
}

fn not_found() -> Reason {
    Reason::not_found("invitation")
}

impl Accounts {
    fn invitation_records(&self) -> Collection<InvitationRecord> {
        self.store.collection(INVITATIONS)
    }

    /// Narrows `filter` to the invitations that have not expired.
    fn still_open(&self, mut filter: Document) -> Document {
        filter.insert("expiresAt", doc! { "$gt": self.store.clock().now() });
        filter
    }

    pub async fn invitations(&self, caller: &Caller, page: PageRequest<InvitationId>) -> Result<Page<Invitation>> {
        caller.may_manage_members()?;
        let ours = self.still_open(doc! { "workspaceId": &caller.workspace.id });
        Ok(caller
            .request
            .newest_first(&self.invitation_records(), ours, page, |record| record.id)
            .await?
            .map(InvitationRecord::view))
    }

    pub async fn invitations_before(
        &self,
        caller: &Caller,
        page: PageRequest<InvitationId>,
    ) -> Result<Option<PreviousPage>> {
        caller.may_manage_members()?;
        let ours = self.still_open(doc! { "workspaceId": &caller.workspace.id });
        caller.request.previous_page(&self.invitation_records(), ours, page).await
    }

    pub async fn invitation(&self, caller: &Caller, id: InvitationId) -> Result<Invitation> {
        caller.may_manage_members()?;
        let ours = self.still_open(caller.workspace.own(id));
        Ok(self.invitation_records().find_one(ours).await?.ok_or_else(not_found)?.view())
    }

    pub async fn revoke_invitation(&self, caller: &Caller, id: InvitationId) -> Result<()> {
        caller.may_manage_members()?;
        let revoke = |mut transaction: Transaction| async move {
            transaction.lock(&caller.workspace.id, LOCK).await?;
            let ours = self.still_open(caller.workspace.own(id));
            let revoked = self.invitation_records().find_one_and_delete(ours).session(transaction.session()).await?;
            let revoked = revoked.ok_or_else(not_found)?;
            self.check_governs(&mut transaction, caller, revoked.role).await?;
            let entry = caller.did(&self.store, AuditAction::InvitationRevoked, id).named(revoked.email.as_str());
            entry.write(&self.store, &mut transaction).await?;
            self.note_ending(&mut transaction, &revoked, Status::Revoked, None).await
        };
        self.store.transact(revoke).await
    }
}
