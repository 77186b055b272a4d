//! Memberships that have ended. `member.removed` names one by its id alone, so it can still be read for a while.
//!
//! They have a collection of their own, so that no query of members has to leave them out.

use bson::doc;
use carteiro_model::{MemberId, Membership, Role, Timestamp, WorkspaceId, text::Email};
use carteiro_store::{Result, Table, Transaction};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Member, not_found};
use crate::{Accounts, Caller, events::READABLE_FOR};

const ENDED_MEMBERS: &str = "ended_members";

pub(crate) fn table() -> Table {
    Table::new(ENDED_MEMBERS).of_workspaces().expiring()
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[schema(as = MembershipStatus)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Active,
    Removed,
    Left,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct EndedMember {
    #[serde(rename = "_id")]
    id: MemberId,
    workspace_id: WorkspaceId,
    email: Email,
    role: Role,
    status: Status,
    ended_at: Timestamp,
    expires_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
pub struct MembershipDetail {
    #[serde(flatten)]
    membership: Membership,
    status: Status,
    ended_at: Option<Timestamp>,
}

impl Accounts {
    fn ended_members(&self) -> Collection<EndedMember> {
        self.store.collection(ENDED_MEMBERS)
    }

    pub(super) async fn end_membership(
        &self,
        transaction: &mut Transaction,
        member: Member,
        status: Status,
    ) -> Result<()> {
        let (Member { id, workspace_id, email, role, .. }, ended_at) = (member, self.store.clock().now());
        let ended =
            EndedMember { id, workspace_id, email, role, status, ended_at, expires_at: ended_at + READABLE_FOR };
        self.members().delete_one(doc! { "_id": id }).session(transaction.session()).await?;
        self.ended_members().insert_one(ended).session(transaction.session()).await?;
        Ok(())
    }

    pub async fn membership_detail(
        &self,
        caller: &Caller,
        id: MemberId,
        include_ended: bool,
    ) -> Result<MembershipDetail> {
        match self.membership(caller, id).await {
            Err(error) if include_ended && error.is_not_found() => {}
            active => return Ok(MembershipDetail { membership: active?, status: Status::Active, ended_at: None }),
        }
        let ended = self.ended_members().find_one(caller.workspace.own(id)).await?;
        let EndedMember { email, role, status, ended_at, .. } =
            ended.filter(|ended| ended.expires_at > self.store.clock().now()).ok_or_else(not_found)?;
        let membership = Membership { id, email, role, created_at: id.created_at() };
        Ok(MembershipDetail { membership, status, ended_at: Some(ended_at) })
    }
}
