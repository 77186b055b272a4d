//! Who belongs to a workspace. Every change takes the workspace's lock on members, and commits with its event.

pub(crate) mod ended;
mod locale;
mod manage;

use bson::{Document, doc};
use carteiro_model::{
    Actor, ActorKind, AuditAction, Locale, MemberId, Membership, Reason, Role, WorkspaceId, text::Email,
};
use carteiro_store::{Result, Transaction, all, to_bson};
pub use ended::MembershipDetail;
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Accounts, AuditRecord, MEMBERS, Workspace, events::Change, invitations::ended::Status};

/// Without it, two owners who step down at once would each see the other as remaining.
pub(crate) const LOCK: &str = "members";

/// One person's place in one workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    #[serde(rename = "_id")]
    pub id: MemberId,
    pub workspace_id: WorkspaceId,
    pub email: Email,
    pub role: Role,
    /// The language that the operator's application gave for them.
    pub locale: Option<Locale>,
    /// The language that they picked themselves.
    pub chosen_locale: Option<Locale>,
}

impl Member {
    #[deprecated = "use `Accounts::mail_locale`, which also knows the language of their browser"]
    pub fn mail_locale(&self) -> Locale {
        self.stated_locale().unwrap_or_default()
    }

    pub fn actor(&self) -> Actor {
        Actor::new(ActorKind::Member, self.email.as_str())
    }

    pub fn view(self) -> Membership {
        Membership { id: self.id, email: self.email, role: self.role, created_at: self.id.created_at() }
    }
}

/// Matches someone's membership, or their invitation.
pub(crate) fn person(workspace: &WorkspaceId, email: &Email) -> Document {
    doc! { "workspaceId": workspace, "email": email.as_str() }
}

fn not_found() -> Reason {
    Reason::not_found("member")
}

impl Accounts {
    pub(crate) fn members(&self) -> Collection<Member> {
        self.store.collection(MEMBERS)
    }

    pub async fn member(&self, workspace: &WorkspaceId, email: &Email) -> Result<Member> {
        let found = self.members().find_one(person(workspace, email)).await?;
        Ok(found.ok_or_else(not_found)?)
    }

    /// Those of `emails` who are members.
    pub async fn members_among(&self, workspace: &WorkspaceId, emails: &[&Email]) -> Result<Vec<Member>> {
        let emails: Vec<_> = emails.iter().map(|email| email.as_str()).collect();
        all(self.members().find(doc! { "workspaceId": workspace, "email": { "$in": emails } })).await
    }

    pub async fn owners(&self, workspace: &WorkspaceId) -> Result<Vec<Member>> {
        all(self.members().find(doc! { "workspaceId": workspace, "role": Role::Owner })).await
    }

    /// Adds a member or changes their role. With no `locale`, theirs stays as it is.
    pub async fn set_member(
        &self,
        workspace: &WorkspaceId,
        email: &Email,
        role: Role,
        locale: Option<Locale>,
    ) -> Result<Member> {
        let workspace = &self.workspace(workspace).await?;
        let set = |mut transaction: Transaction| async move {
            self.write_member(&mut transaction, &Actor::operator(), workspace, email, role, locale).await
        };
        self.store.transact(set).await
    }

    pub(crate) async fn write_member(
        &self,
        transaction: &mut Transaction,
        actor: &Actor,
        workspace: &Workspace,
        email: &Email,
        role: Role,
        locale: Option<Locale>,
    ) -> Result<Member> {
        transaction.lock(&workspace.id, LOCK).await?;
        let (members, same_person) = (self.members(), person(&workspace.id, email));
        let entry = |action, id: MemberId| {
            AuditRecord::new(&self.store, &workspace.id, actor, action, id).named(email.as_str()).with("role", role)
        };
        let member = match members.find_one(same_person.clone()).session(transaction.session()).await? {
            Some(known) => {
                if role != known.role {
                    self.give_up_role(transaction, &known, Some(role)).await?;
                    self.record(transaction, workspace, Change::RoleChanged(known.id)).await?;
                    entry(AuditAction::MemberUpdated, known.id)
                        .changing(["role"])
                        .write(&self.store, transaction)
                        .await?;
                }
                Member { role, locale: locale.or(known.locale), ..known }
            }
            None => {
                let (id, workspace_id) = (self.store.clock().new_id(), workspace.id.clone());
                // An invitation that stayed would let them back in after a removal.
                self.end_invitations(transaction, same_person.clone(), Status::Replaced, Some(id)).await?;
                entry(AuditAction::MemberAdded, id).write(&self.store, transaction).await?;
                Member { id, workspace_id, email: email.clone(), role, locale, chosen_locale: None }
            }
        };
        members
            .update_one(same_person, doc! { "$set": to_bson(&member)? })
            .upsert(true)
            .session(transaction.session())
            .await?;
        Ok(member)
    }

    /// Refuses to lose the last owner, and withdraws the invitations that the member could no longer make.
    async fn give_up_role(&self, transaction: &mut Transaction, member: &Member, next: Option<Role>) -> Result<()> {
        let owners = doc! { "workspaceId": &member.workspace_id, "role": Role::Owner };
        if member.role == Role::Owner
            && self.members().count_documents(owners).session(transaction.session()).await? == 1
        {
            return Err(Reason::LastOwner.into());
        }
        let beyond: Vec<_> =
            Role::ALL.iter().copied().filter(|role| !next.is_some_and(|next| next.governs(*role))).collect();
        let theirs = doc! { "workspaceId": &member.workspace_id, "inviterId": member.id, "role": { "$in": beyond } };
        self.end_invitations(transaction, theirs, Status::Revoked, None).await
    }
}
