//! Creating, reading and saving a contact.

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    ContactId, Environment, OnField, Page, PageRequest, Reason, Scope, Timestamp, WorkspaceId,
    profile::Aggregate,
    text::{self, Email},
};
use carteiro_outbox::NewEvent;
use carteiro_store::{
    Result, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CONTACTS, Contacts};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ContactRecord {
    #[serde(rename = "_id")]
    pub id: ContactId,
    pub workspace_id: WorkspaceId,
    pub environment: Environment,
    /// A visitor has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<Email>,
    pub merged_into: Option<ContactId>,
    pub last_signed_in_at: Option<Timestamp>,
    /// Counts its changes. MongoDB skips a write that changes nothing, and that would conflict with no other.
    pub revision: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Contact {
    pub id: ContactId,
    pub environment: Environment,
    pub email: Option<Email>,
    pub merged_into: Option<ContactId>,
    pub last_signed_in_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

impl ContactRecord {
    pub fn view(self) -> Contact {
        let Self { id, environment, email, merged_into, last_signed_in_at, .. } = self;
        Contact { id, environment, email, merged_into, last_signed_in_at, created_at: id.created_at() }
    }

    /// One that was merged can still be read, but no longer changes.
    pub fn check_not_merged(&self) -> Result<(), Reason> {
        self.merged_into.map_or(Ok(()), |into| Err(Reason::Merged { into: into.to_string() }))
    }

    pub fn event(&self, event_type: &str, data: &impl Serialize) -> Result<NewEvent> {
        let event = NewEvent::about(&self.workspace_id, event_type, Aggregate::new("contact", self.id), data)?;
        Ok(NewEvent { environment: Some(self.environment), ..event })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContactInput {
    #[schema(value_type = Option<Environment>)]
    environment: Option<String>,
}

/// As someone sent it, still unchecked.
pub struct ContactFilter {
    pub environment: Option<String>,
    pub email: Option<String>,
}

pub(crate) fn not_found() -> Reason {
    Reason::not_found("contact")
}

impl Contacts {
    fn records(&self) -> Collection<ContactRecord> {
        self.store.collection(CONTACTS)
    }

    /// Makes a visitor, which is no event.
    pub async fn create(&self, caller: &Caller, input: &ContactInput, key: Option<&IdempotencyKey>) -> Result<Contact> {
        caller.require(Scope::ContactsWrite)?;
        let workspace = &caller.workspace;
        let environment = input.environment.as_ref().map(|name| workspace.profile.environment(name)).transpose();
        let environment = environment.on("environment")?.unwrap_or_default();
        let claim = plain_claim(key, &workspace.id, "create contact", input)?;
        let create = |mut transaction: Transaction| async move {
            let visitor = ContactRecord {
                id: self.store.clock().new_id(),
                workspace_id: workspace.id.clone(),
                environment,
                email: None,
                merged_into: None,
                last_signed_in_at: None,
                revision: 0,
            };
            self.records().insert_one(&visitor).session(transaction.session()).await?;
            Ok(visitor.view())
        };
        self.store.transact_claimed(claim, create).await
    }

    pub async fn read(&self, caller: &Caller, id: ContactId) -> Result<Contact> {
        caller.require(Scope::ContactsWrite)?;
        Ok(self.records().find_one(caller.workspace.own(id)).await?.ok_or_else(not_found)?.view())
    }

    pub async fn list(
        &self,
        caller: &Caller,
        filter: &ContactFilter,
        page: PageRequest<ContactId>,
    ) -> Result<Page<Contact>> {
        caller.require(Scope::ContactsWrite)?;
        let profile = &caller.workspace.profile;
        // Naming each environment lets one index serve the list with that filter and without.
        let environments = match text::given(filter.environment.as_deref()) {
            Some(name) => vec![profile.environment(name).on("environment")?],
            None => Environment::ALL.into(),
        };
        let mut query = doc! { "workspaceId": &caller.workspace.id, "environment": { "$in": environments } };
        if let Some(email) = text::given(filter.email.as_deref()) {
            query.insert("email", Email::parse(Some(email)).on("email")?.as_str());
        }
        Ok(caller
            .request
            .newest_first(&self.records(), query, page, |record| record.id)
            .await?
            .map(ContactRecord::view))
    }

    pub(crate) async fn load(
        &self,
        transaction: &mut Transaction,
        caller: &Caller,
        id: ContactId,
    ) -> Result<Option<ContactRecord>> {
        Ok(self.records().find_one(caller.workspace.own(id)).session(transaction.session()).await?)
    }

    /// Conflicts with any other change since [`Contacts::load`], and the transaction then runs again.
    pub(crate) async fn save(&self, transaction: &mut Transaction, contact: &mut ContactRecord) -> Result<()> {
        contact.revision += 1;
        self.records().replace_one(doc! { "_id": contact.id }, &*contact).session(transaction.session()).await?;
        Ok(())
    }
}
