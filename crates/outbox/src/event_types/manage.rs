//! The operator's changes to event types.

use std::{fmt, str::FromStr};

use bson::{Document, doc};
use carteiro_model::{
    AuditAction, Reason, Refusal, Timestamp, limits,
    profile::{Profile, check_type_name},
    text,
};
use carteiro_operator::Operator;
use carteiro_store::{
    Error, Outdated, Result, Transaction, Unpropagated,
    idempotency::{Claim, IdempotencyKey},
};
use tokio::task::spawn_blocking;

use super::{CATALOGS, EventTypeInput, EventTypeView, EventTypes, Record, id_of};

/// A name that a type may have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TypeName(pub(super) String);

impl FromStr for TypeName {
    type Err = Reason;

    fn from_str(typed: &str) -> Result<Self, Reason> {
        let name = text::trim(typed);
        // A client would take either of these out of the type's URL.
        if matches!(name, "." | "..") {
            return Err(Reason::BadEventType);
        }
        check_type_name(name).map(|()| Self(name.into()))
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a change takes the type to be now, so that a form cannot overwrite what its sender has not seen.
#[derive(Clone, Copy)]
pub enum Expected {
    Anything,
    Missing,
    MissingOrArchived,
    UpdatedAt(Timestamp),
}

impl Expected {
    fn check(self, known: Option<&Record>) -> Result<(), Refusal> {
        match (self, known) {
            (Self::Missing, Some(_)) => Err(Reason::Taken.on("name")),
            (Self::MissingOrArchived, Some(known)) if known.archived_at.is_none() => Err(Reason::Taken.on("name")),
            (Self::UpdatedAt(time), Some(known)) if known.updated_at != time => Err(Reason::StaleEventType.into()),
            _ => Ok(()),
        }
    }
}

pub(super) fn not_found() -> Reason {
    Reason::not_found("event type")
}

/// Matches the profile's registered types that are archived, or those that are not.
pub(super) fn of_profile(profile: &Profile, is_archived: bool) -> Document {
    let (in_file, operator) = (Vec::from_iter(profile.events.keys()), if is_archived { "$ne" } else { "$eq" });
    doc! { "profile": &profile.name, "name": { "$nin": in_file }, "archivedAt": { operator: null } }
}

impl EventTypes {
    /// Creates or replaces the type, or brings it back from the archive. Returns whether it is new.
    pub async fn put(
        &self,
        operator: &Operator,
        profile: &Profile,
        name: &TypeName,
        input: EventTypeInput,
        expected: Expected,
    ) -> Result<(bool, EventTypeView)> {
        self.save(operator, (profile, name), input, expected, None).await
    }

    /// Creates the type or brings it back from the archive, and refuses a name that is in the catalog.
    pub async fn create(
        &self,
        operator: &Operator,
        profile: &Profile,
        name: &TypeName,
        input: EventTypeInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<EventTypeView> {
        let claim = key.map(|key| key.claim(None, "create event type", &(&profile.name, &name.0)).map(Claim::plain));
        Ok(self.save(operator, (profile, name), input, Expected::MissingOrArchived, claim.transpose()?).await?.1)
    }

    /// Refuses what [`EventTypes::put`] would refuse in `input`, and stores nothing.
    pub async fn check(&self, profile: &Profile, name: &TypeName, input: EventTypeInput) -> Result<()> {
        self.checked(profile, name, input).await.map(drop)
    }

    async fn checked(&self, profile: &Profile, name: &TypeName, input: EventTypeInput) -> Result<Record> {
        check_not_in_file(profile, name)?;
        let (names, now) = ((profile.name.clone(), name.0.clone()), self.store.clock().now());
        let example_size = profile.max_payload.min(limits::EXAMPLE_SIZE);
        let checked = spawn_blocking(move || input.into_record(&names.0, &names.1, example_size, now));
        Ok(checked.await.map_err(Error::fault)??)
    }

    async fn save(
        &self,
        operator: &Operator,
        (profile, name): (&Profile, &TypeName),
        input: EventTypeInput,
        expected: Expected,
        claim: Option<Claim>,
    ) -> Result<(bool, EventTypeView)> {
        operator.may_change()?;
        let (keeps_flags, keeps_metadata) = (input.feature_flags.is_none(), input.metadata.is_none());
        let checked = &self.checked(profile, name, input).await?;
        let put = |mut transaction: Transaction| async move {
            let (records, id) = (self.records::<Record>(), doc! { "_id": &checked.id });
            let (known, mut record) =
                (records.find_one(id.clone()).session(transaction.session()).await?, checked.clone());
            if let Some(known) = &known {
                record.created_at = known.created_at;
                if keeps_flags {
                    record.feature_flags.clone_from(&known.feature_flags);
                }
                if keeps_metadata {
                    record.metadata.clone_from(&known.metadata);
                }
                // A deployment may send every type again, and that should empty no cache.
                let is_same = Record { updated_at: known.updated_at, ..record.clone() } == *known;
                if is_same && !matches!(expected, Expected::MissingOrArchived) {
                    return Ok((false, known.clone()));
                }
            }
            expected.check(known.as_ref())?;
            self.raise_revision(&mut transaction, profile).await?;
            if known.as_ref().is_none_or(|known| known.archived_at.is_some()) {
                let count = records.count_documents(of_profile(profile, false)).session(transaction.session()).await?;
                if count as usize + profile.events.len() >= limits::EVENT_TYPES {
                    return Err(Reason::limit_reached(limits::EVENT_TYPES, "event types in a profile").into());
                }
            }
            records.replace_one(id, &record).upsert(true).session(transaction.session()).await?;
            let entry = operator.did(&self.store, AuditAction::EventTypeSaved, name).named(&name.0);
            entry.with("profile", &profile.name).write(&self.store, &mut transaction).await?;
            Ok((known.is_none(), record))
        };
        let saved = Unpropagated::new(self.store.transact_claimed(claim, put).await?, Outdated::EventTypes);
        let (is_new, record) = saved.propagated().await;
        Ok((is_new, record.view()?))
    }

    /// It can then be neither published nor newly subscribed to. What is owed is still delivered.
    pub async fn archive(&self, operator: &Operator, profile: &Profile, name: &TypeName) -> Result<()> {
        operator.may_change()?;
        check_not_in_file(profile, name)?;
        let archive = |mut transaction: Transaction| async move {
            self.raise_revision(&mut transaction, profile).await?;
            let (records, mut id) = (self.records::<Record>(), doc! { "_id": id_of(&profile.name, &name.0) });
            records.find_one(id.clone()).session(transaction.session()).await?.ok_or_else(not_found)?;
            id.insert("archivedAt", None::<bool>);
            transaction.will_stamp().await?;
            let archived = doc! {
                "$currentDate": { "archivedAt": { "$type": "timestamp" } },
                "$set": { "updatedAt": self.store.clock().now() },
            };
            if records.update_one(id, archived).session(transaction.session()).await?.modified_count > 0 {
                let entry = operator.did(&self.store, AuditAction::EventTypeArchived, name).named(&name.0);
                entry.with("profile", &profile.name).write(&self.store, &mut transaction).await?;
            }
            Ok(())
        };
        Unpropagated::new(self.store.transact(archive).await?, Outdated::EventTypes).propagated().await;
        Ok(())
    }

    /// Leaves no trace of the type in the catalog. Endpoints that name it keep doing so.
    pub async fn delete(&self, operator: &Operator, profile: &Profile, name: &TypeName) -> Result<()> {
        operator.may_change()?;
        check_not_in_file(profile, name)?;
        let delete = |mut transaction: Transaction| async move {
            self.raise_revision(&mut transaction, profile).await?;
            let (records, id) = (self.records::<Record>(), doc! { "_id": id_of(&profile.name, &name.0) });
            records.find_one_and_delete(id).session(transaction.session()).await?.ok_or_else(not_found)?;
            let entry = operator.did(&self.store, AuditAction::EventTypeDeleted, name).named(&name.0);
            entry.with("profile", &profile.name).write(&self.store, &mut transaction).await
        };
        Unpropagated::new(self.store.transact(delete).await?, Outdated::EventTypes).propagated().await;
        Ok(())
    }

    /// This also makes changes to one catalog conflict, which keeps its count within the limit.
    async fn raise_revision(&self, transaction: &mut Transaction, profile: &Profile) -> Result<()> {
        let (catalogs, raise) = (self.store.collection::<Document>(CATALOGS), doc! { "$inc": { "revision": 1_i64 } });
        catalogs.update_one(doc! { "_id": &profile.name }, raise).upsert(true).session(transaction.session()).await?;
        Ok(())
    }
}

fn check_not_in_file(profile: &Profile, TypeName(name): &TypeName) -> Result<(), Reason> {
    if profile.events.contains_key(name) { Err(Reason::TypeInFile) } else { Ok(()) }
}
