//! What a workspace's own people can do about its members.

use bson::doc;
use carteiro_model::{AuditAction, MemberId, Membership, OnField, Page, PageRequest, PreviousPage, Reason, Role};
use carteiro_store::{Result, Transaction};

use super::{LOCK, Member, ended::Status, not_found};
use crate::{Accounts, Caller, events::Change};

impl Accounts {
    pub async fn memberships(&self, caller: &Caller, page: PageRequest<MemberId>) -> Result<Page<Membership>> {
        caller.may_see_members()?;
        let ours = doc! { "workspaceId": &caller.workspace.id };
        Ok(caller.request.newest_first(&self.members(), ours, page, |member| member.id).await?.map(Member::view))
    }

    pub async fn memberships_before(
        &self,
        caller: &Caller,
        page: PageRequest<MemberId>,
    ) -> Result<Option<PreviousPage>> {
        caller.may_see_members()?;
        caller.request.previous_page(&self.members(), doc! { "workspaceId": &caller.workspace.id }, page).await
    }

    pub async fn membership(&self, caller: &Caller, id: MemberId) -> Result<Membership> {
        caller.may_see_members()?;
        Ok(self.members().find_one(caller.workspace.own(id)).await?.ok_or_else(not_found)?.view())
    }

    pub async fn change_role(&self, caller: &Caller, id: MemberId, role: Option<&str>) -> Result<Membership> {
        caller.may_manage_members()?;
        let role = Role::parse(role).on("role")?;
        let change = |mut transaction: Transaction| async move {
            let member = self.locked_member(&mut transaction, caller, id).await?;
            self.check_governs(&mut transaction, caller, role.max(member.role)).await?;
            let changed = self
                .write_member(&mut transaction, &caller.actor, &caller.workspace, &member.email, role, None)
                .await?;
            Ok(changed.view())
        };
        self.store.transact(change).await
    }

    /// Whoever removes their own membership has left. Either way its sessions, links and keys stop working.
    pub async fn remove_member(&self, caller: &Caller, id: MemberId) -> Result<()> {
        caller.may_see_members()?;
        let by_themselves = caller.member == Some(id);
        let remove = |mut transaction: Transaction| async move {
            let member = self.locked_member(&mut transaction, caller, id).await?;
            if !by_themselves {
                self.check_governs(&mut transaction, caller, member.role).await?;
            }
            self.give_up_role(&mut transaction, &member, None).await?;
            let status = if by_themselves { Status::Left } else { Status::Removed };
            let entry = caller.did(&self.store, AuditAction::MemberRemoved, id).named(member.email.as_str());
            entry.write(&self.store, &mut transaction).await?;
            self.end_membership(&mut transaction, member, status).await?;
            self.record(&mut transaction, &caller.workspace, Change::Removed { member: id, by_themselves }).await?;
            Ok(())
        };
        self.store.transact(remove).await
    }

    async fn locked_member(&self, transaction: &mut Transaction, caller: &Caller, id: MemberId) -> Result<Member> {
        transaction.lock(&caller.workspace.id, LOCK).await?;
        Ok(self
            .members()
            .find_one(caller.workspace.own(id))
            .session(transaction.session())
            .await?
            .ok_or_else(not_found)?)
    }

    /// Reads the caller's role again under the lock, so that two members cannot each remove the other.
    pub(crate) async fn check_governs(&self, transaction: &mut Transaction, caller: &Caller, role: Role) -> Result<()> {
        let Some(id) = caller.member else { return Ok(()) };
        match self.members().find_one(doc! { "_id": id }).session(transaction.session()).await?.map(|own| own.role) {
            Some(own) if own.governs(role) => Ok(()),
            Some(Role::Admin) => Err(Reason::NotAnOwner.into()),
            _ => Err(Reason::NotAnAdmin.into()),
        }
    }
}
