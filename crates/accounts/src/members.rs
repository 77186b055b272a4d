use bson::doc;
use carteiro_model::{Locale, MemberId, Reason, Role, WorkspaceId, text::Email};
use carteiro_store::{Result, Transaction};
use mongodb::Collection;
use serde::{Deserialize, Serialize};

use crate::{Accounts, MEMBERS};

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
}

impl Accounts {
    pub(crate) fn members(&self) -> Collection<Member> {
        self.store.collection(MEMBERS)
    }

    /// Adds a member or changes their role. With no `locale`, theirs stays as it is.
    pub async fn set_member(
        &self,
        workspace: &WorkspaceId,
        email: &Email,
        role: Role,
        locale: Option<Locale>,
    ) -> Result<Member> {
        self.workspace(workspace).await?;
        let set = |mut transaction: Transaction| async move {
            let member = self.write_member(&mut transaction, workspace, email, role, locale).await?;
            transaction.commit().await?;
            Ok(member)
        };
        self.store.transact(set).await
    }

    pub(crate) async fn write_member(
        &self,
        transaction: &mut Transaction,
        workspace: &WorkspaceId,
        email: &Email,
        role: Role,
        locale: Option<Locale>,
    ) -> Result<Member> {
        // Two owners who step down at once must not both see the other as remaining.
        transaction.lock(workspace, "members").await?;
        let session = transaction.session();
        let same_person = doc! { "workspaceId": workspace, "email": email.as_str() };
        let known = self.members().find_one(same_person.clone()).session(&mut *session).await?;
        if known.as_ref().is_some_and(|known| known.role == Role::Owner && role != Role::Owner) {
            let owners = doc! { "workspaceId": workspace, "role": Role::Owner };
            if self.members().count_documents(owners).session(&mut *session).await? == 1 {
                return Err(Reason::LastOwner.into());
            }
        }
        let member = match known {
            Some(known) => Member { role, locale: locale.or(known.locale), ..known },
            None => {
                let id = self.store.clock().new_id();
                Member { id, workspace_id: workspace.clone(), email: email.clone(), role, locale }
            }
        };
        self.members().replace_one(same_person, &member).upsert(true).session(session).await?;
        Ok(member)
    }
}
