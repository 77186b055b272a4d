//! Who is told when something has gone wrong with a workspace's webhooks.

use bson::doc;
use carteiro_model::{Locale, WorkspaceId, text::Email};
use carteiro_store::Result;
use sha2::{Digest, Sha256};

use crate::Accounts;

pub struct NoticeRecipient {
    /// It stays the same for one recipient, and can be part of a mail's key.
    pub id: String,
    pub email: Email,
    pub locale: Locale,
    /// Anyone else is in the workspace's `notifyEmails`.
    pub is_owner: bool,
}

impl Accounts {
    /// Its owners and its `notifyEmails`, each once.
    pub async fn notice_recipients(&self, workspace: &WorkspaceId) -> Result<Vec<NoticeRecipient>> {
        let mut recipients = Vec::new();
        for owner in self.owners(workspace).await? {
            let locale = self.mail_locale(&owner).await?;
            recipients.push(NoticeRecipient { id: owner.id.to_string(), email: owner.email, locale, is_owner: true });
        }
        let Some(record) = self.workspace_records().find_one(doc! { "_id": workspace }).await? else {
            return Ok(recipients);
        };
        let members = self.members_among(workspace, &Vec::from_iter(&record.notify_emails)).await?;
        for email in record.notify_emails {
            if recipients.iter().any(|known| known.email == email) {
                continue;
            }
            let locale = match members.iter().find(|member| member.email == email) {
                Some(member) => self.mail_locale(member).await?,
                None => record.notify_locale.unwrap_or_default(),
            };
            let id = hex::encode(&Sha256::digest(email.as_str())[..16]);
            recipients.push(NoticeRecipient { id, email, locale, is_owner: false });
        }
        Ok(recipients)
    }
}
