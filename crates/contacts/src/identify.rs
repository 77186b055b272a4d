use carteiro_accounts::Caller;
use carteiro_model::{ContactId, OnField, Reason, Scope, text::Email};
use carteiro_store::{Result, Transaction};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::{Contact, Contacts, IDENTIFIED, contact::not_found};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    #[schema(example = "someone@example.com")]
    email: Option<String>,
}

impl Contacts {
    /// Gives a visitor its address. Doing it again with the same one changes nothing.
    pub async fn identify(&self, caller: &Caller, id: ContactId, identity: &Identity) -> Result<Contact> {
        caller.require(Scope::ContactsWrite)?;
        let email = &Email::parse(identity.email.as_deref()).on("email")?;
        let identify = |mut transaction: Transaction| async move {
            let mut contact = self.load(&mut transaction, caller, id).await?.ok_or_else(not_found)?;
            contact.check_not_merged()?;
            match &contact.email {
                Some(known) if known == email => return Ok(contact.view()),
                Some(_) => return Err(Reason::IdentifiedOtherwise.on("email").into()),
                None => contact.email = Some(email.clone()),
            }
            self.save(&mut transaction, &mut contact).await?;
            let event = contact.event(IDENTIFIED, &json!({}))?;
            self.outbox.record(&mut transaction, &caller.workspace.profile, &[event]).await?;
            Ok(contact.view())
        };
        self.store.transact(identify).await
    }
}
