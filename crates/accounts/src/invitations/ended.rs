//! Invitations that have ended. `member.invited` names one by its id alone, so it can still be read for a while.
//!
//! Nothing runs when an invitation expires. So each gets its row here when it is made, saying that it expired, and any
//! other ending replaces that. The row is read only once the invitation is no longer open.

use bson::{Document, doc};
use carteiro_model::{Invitation, InvitationId, MemberId, Role, Timestamp, WorkspaceId, text::Email};
use carteiro_store::{Migration, Result, Store, Table, Transaction, insert_new, replacement};
use futures_util::TryStreamExt;
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{InvitationRecord, not_found};
use crate::{Accounts, Caller, INVITATIONS, events::READABLE_FOR};

const ENDED_INVITATIONS: &str = "ended_invitations";
const MIGRATION_PAGE: usize = 1_000;

pub(crate) fn table() -> Table {
    Table::new(ENDED_INVITATIONS).of_workspaces().expiring().migration(Migration {
        number: 4,
        description: "keeping open invitations readable after they expire",
        run: |store| Box::pin(note_expiry_of_open_ones(store)),
    })
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[schema(as = InvitationStatus)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Open,
    Accepted,
    Expired,
    /// By a member, or because whoever made it could no longer grant its role.
    Revoked,
    /// By an invitation to another role, or by a membership that was made some other way.
    Replaced,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct EndedInvitation {
    #[serde(rename = "_id")]
    id: InvitationId,
    workspace_id: WorkspaceId,
    email: Email,
    role: Role,
    valid_until: Timestamp,
    status: Status,
    membership_id: Option<MemberId>,
    ended_at: Timestamp,
    expires_at: Timestamp,
}

impl InvitationRecord {
    fn ended(&self, status: Status, membership_id: Option<MemberId>, ended_at: Timestamp) -> EndedInvitation {
        EndedInvitation {
            id: self.id,
            workspace_id: self.workspace_id.clone(),
            email: self.email.clone(),
            role: self.role,
            valid_until: self.expires_at,
            status,
            membership_id,
            ended_at,
            expires_at: ended_at + READABLE_FOR,
        }
    }

    fn expired(&self) -> EndedInvitation {
        self.ended(Status::Expired, None, self.expires_at)
    }
}

#[derive(Serialize, ToSchema)]
pub struct InvitationDetail {
    #[serde(flatten)]
    invitation: Invitation,
    status: Status,
    /// The membership that it became, or that replaced it.
    membership_id: Option<MemberId>,
    ended_at: Option<Timestamp>,
}

impl Accounts {
    fn ended_invitations(&self) -> Collection<EndedInvitation> {
        self.store.collection(ENDED_INVITATIONS)
    }

    /// For an invitation that has just been made or renewed.
    pub(super) async fn note_expiry(&self, transaction: &mut Transaction, record: &InvitationRecord) -> Result<()> {
        self.write_ended(transaction, vec![record.expired()]).await
    }

    /// For an open invitation whose row the transaction has deleted.
    pub(super) async fn note_ending(
        &self,
        transaction: &mut Transaction,
        record: &InvitationRecord,
        status: Status,
        membership: Option<MemberId>,
    ) -> Result<()> {
        self.write_ended(transaction, vec![record.ended(status, membership, self.store.clock().now())]).await
    }

    /// Ends the open invitations that match.
    pub(crate) async fn end_invitations(
        &self,
        transaction: &mut Transaction,
        filter: Document,
        status: Status,
        membership: Option<MemberId>,
    ) -> Result<()> {
        let (records, open, now) = (self.invitation_records(), self.still_open(filter), self.store.clock().now());
        let ending = transaction.all(records.find(open.clone())).await?;
        if ending.is_empty() {
            return Ok(());
        }
        records.delete_many(open).session(transaction.session()).await?;
        self.write_ended(transaction, ending.iter().map(|record| record.ended(status, membership, now)).collect()).await
    }

    async fn write_ended(&self, transaction: &mut Transaction, rows: Vec<EndedInvitation>) -> Result<()> {
        let ended = self.ended_invitations();
        let writes = rows.iter().map(|row| replacement(&ended, row.id, row)).collect::<Result<Vec<_>>>()?;
        self.store.client().bulk_write(writes).session(transaction.session()).await?;
        Ok(())
    }

    pub async fn invitation_detail(
        &self,
        caller: &Caller,
        id: InvitationId,
        include_ended: bool,
    ) -> Result<InvitationDetail> {
        match self.invitation(caller, id).await {
            Err(error) if include_ended && error.is_not_found() => {}
            open => {
                return Ok(InvitationDetail {
                    invitation: open?,
                    status: Status::Open,
                    membership_id: None,
                    ended_at: None,
                });
            }
        }
        let ended = self.ended_invitations().find_one(caller.workspace.own(id)).await?;
        let EndedInvitation { email, role, valid_until, status, membership_id, ended_at, .. } =
            ended.filter(|ended| ended.expires_at > self.store.clock().now()).ok_or_else(not_found)?;
        let invitation = Invitation { id, email, role, created_at: id.created_at(), expires_at: valid_until };
        Ok(InvitationDetail { invitation, status, membership_id, ended_at: Some(ended_at) })
    }
}

/// Format 1 kept nothing of an invitation that had ended.
async fn note_expiry_of_open_ones(store: Store) -> Result<()> {
    let mut pages = store.collection::<InvitationRecord>(INVITATIONS).find(doc! {}).await?.try_chunks(MIGRATION_PAGE);
    while let Some(page) = pages.try_next().await.map_err(|failed| failed.1)? {
        let rows: Vec<_> = page.iter().map(InvitationRecord::expired).collect();
        insert_new(&store.collection(ENDED_INVITATIONS), &rows).await?;
    }
    Ok(())
}
