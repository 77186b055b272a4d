use carteiro_accounts::Caller;
use carteiro_model::{ContactId, OnField, Reason, Scope, text};
use carteiro_store::{Result, Transaction};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::{Contact, Contacts, IDENTIFIED, MERGED, contact::not_found};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Merge {
    into: Option<String>,
}

impl Contacts {
    /// Has another contact absorb this one, and returns this one. The survivor takes its sessions, and its address
    /// if it has none.
    pub async fn merge(&self, caller: &Caller, id: ContactId, merge: &Merge) -> Result<Contact> {
        caller.require(Scope::ContactsWrite)?;
        let into = text::given(merge.into.as_deref()).ok_or(Reason::Required).and_then(str::parse).on("into")?;
        if into == id {
            return Err(Reason::SameContact.on("into").into());
        }
        let merge = |mut transaction: Transaction| async move {
            let mut absorbed = self.load(&mut transaction, caller, id).await?.ok_or_else(not_found)?;
            if absorbed.merged_into == Some(into) {
                return Ok(absorbed.view());
            }
            absorbed.check_not_merged()?;
            let mut survivor = self.load(&mut transaction, caller, into).await?.ok_or_else(not_found).on("into")?;
            survivor.check_not_merged().on("into")?;
            if survivor.environment != absorbed.environment {
                return Err(Reason::OtherEnvironment.on("into").into());
            }

            self.count_as_one(&mut transaction, &absorbed, &survivor).await?;
            absorbed.merged_into = Some(into);
            survivor.last_signed_in_at = survivor.last_signed_in_at.max(absorbed.last_signed_in_at);
            let mut events = vec![absorbed.event(MERGED, &json!({ "into": into }))?];
            if survivor.email.is_none() && absorbed.email.is_some() {
                survivor.email.clone_from(&absorbed.email);
                events.push(survivor.event(IDENTIFIED, &json!({}))?);
            }
            self.move_sessions(&mut transaction, &absorbed, into).await?;
            self.save(&mut transaction, &mut absorbed).await?;
            self.save(&mut transaction, &mut survivor).await?;
            self.outbox.record(&mut transaction, &caller.workspace.profile, &events).await?;
            Ok(absorbed.view())
        };
        self.store.transact(merge).await
    }
}
