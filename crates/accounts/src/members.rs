use bson::doc;
use carteiro_model::{Locale, MemberId, Reason, Role, WorkspaceId, text::Email};
use carteiro_store::{Result, Transaction, all};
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
    /// The language that they picked themselves.
    pub chosen_locale: Option<Locale>,
}

impl Member {
    pub fn mail_locale(&self) -> Locale {
        self.chosen_locale.or(self.locale).unwrap_or_default()
    }
}

impl Accounts {
    pub(crate) fn members(&self) -> Collection<Member> {
        self.store.collection(MEMBERS)
    }

    pub async fn member(&self, workspace: &WorkspaceId, email: &Email) -> Result<Member> {
        let found = self.members().find_one(doc! { "workspaceId": workspace, "email": email.as_str() }).await?;
        Ok(found.ok_or_else(|| Reason::not_found("member"))?)
    }

    pub async fn owners(&self, workspace: &WorkspaceId) -> Result<Vec<Member>> {
        all(self.members().find(doc! { "workspaceId": workspace, "role": Role::Owner })).await
    }

    pub async fn choose_locale(&self, member: &Member, locale: Locale) -> Result<()> {
        self.members().update_one(doc! { "_id": member.id }, doc! { "$set": { "chosenLocale": locale } }).await?;
        Ok(())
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
                Member { id, workspace_id: workspace.clone(), email: email.clone(), role, locale, chosen_locale: None }
            }
        };
        self.members().replace_one(same_person, &member).upsert(true).session(session).await?;
        Ok(member)
    }
}
