//! The operator's operations on event types.

use std::{cmp::Reverse, fmt, str::FromStr};

use bson::{Document, doc};
use carteiro_model::{
    AuditAction, Page, PageRequest, Reason, Refusal, TimeCursor, Timestamp, WorkspaceId, limits,
    profile::{DescriptionsInput, EventType, Profile, check_type_name},
    text,
};
use carteiro_operator::Operator;
use carteiro_store::{Error, Outdated, Result, Transaction, Unpropagated, all};
use serde::Serialize;
use serde_json::value::RawValue;
use tokio::task::spawn_blocking;
use utoipa::ToSchema;

use super::{CATALOGS, EventTypeInput, EventTypes, Record, by_age, id_of, json};

/// A name that a type may have.
#[derive(Clone, Debug)]
pub struct TypeName(String);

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

pub type EventTypeCursor = TimeCursor<TypeName>;

/// What a change takes the type to be now, so that a form cannot overwrite what its sender has not seen.
#[derive(Clone, Copy)]
pub enum Expected {
    Anything,
    Missing,
    UpdatedAt(Timestamp),
}

impl Expected {
    fn check(self, known: Option<&Record>) -> Result<(), Refusal> {
        match (self, known) {
            (Self::Missing, Some(_)) => Err(Reason::Taken.on("name")),
            (Self::UpdatedAt(time), Some(known)) if known.updated_at != time => Err(Reason::StaleEventType.into()),
            _ => Ok(()),
        }
    }
}

/// An event type as the operator sees it.
#[derive(Serialize, ToSchema)]
#[schema(as = EventType)]
#[serde(rename_all = "camelCase")]
pub struct EventTypeView {
    pub name: String,
    pub description: DescriptionsInput,
    #[schema(value_type = Object)]
    pub example: Box<RawValue>,
    #[schema(value_type = Option<Object>)]
    pub schema: Option<Box<RawValue>>,
    pub validate: bool,
    pub deprecated: bool,
    pub workspaces: Option<Vec<WorkspaceId>>,
    pub archived: bool,
    /// It is in the profile's file, and so has no times and cannot be changed here.
    pub read_only: bool,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

impl EventTypeView {
    fn of_file(name: &str, event: &EventType) -> Self {
        Self {
            name: name.into(),
            description: event.descriptions.clone().into(),
            example: event.example.clone(),
            schema: None,
            validate: false,
            deprecated: false,
            workspaces: None,
            archived: false,
            read_only: true,
            created_at: None,
            updated_at: None,
        }
    }

    /// A file's types count as the oldest.
    fn place(&self) -> (Timestamp, String) {
        (self.created_at.unwrap_or(Timestamp::EPOCH), self.name.clone())
    }
}

impl Record {
    fn view(self) -> Result<EventTypeView> {
        Ok(EventTypeView {
            name: self.name,
            description: self.descriptions.into(),
            example: json(self.example)?,
            schema: self.schema.map(json).transpose()?,
            validate: self.validate,
            deprecated: self.deprecated,
            workspaces: self.workspaces,
            archived: self.archived_at.is_some(),
            read_only: false,
            created_at: Some(self.created_at),
            updated_at: Some(self.updated_at),
        })
    }
}

fn not_found() -> Reason {
    Reason::not_found("event type")
}

/// Matches the profile's registered types that are archived, or those that are not.
fn of_profile(profile: &Profile, is_archived: bool) -> Document {
    let (in_file, operator) = (Vec::from_iter(profile.events.keys()), if is_archived { "$ne" } else { "$eq" });
    doc! { "profile": &profile.name, "name": { "$nin": in_file }, "archivedAt": { operator: null } }
}

impl EventTypes {
    pub async fn get(
        &self,
        operator: &Operator,
        profile: &Profile,
        TypeName(name): &TypeName,
    ) -> Result<EventTypeView> {
        operator.may_read()?;
        if let Some(event) = profile.events.get(name) {
            return Ok(EventTypeView::of_file(name, event));
        }
        let record = self.records::<Record>().find_one(doc! { "_id": id_of(&profile.name, name) }).await?;
        record.ok_or_else(not_found)?.view()
    }

    /// The types that are archived, or else those that are not. `search` is a part of their names, in any letter case.
    pub async fn list(
        &self,
        operator: &Operator,
        profile: &Profile,
        archived: bool,
        search: Option<&str>,
        page: PageRequest<EventTypeCursor>,
    ) -> Result<Page<EventTypeView>> {
        operator.may_read()?;
        let before = page.before.as_ref().map(|TimeCursor(time, name)| (*time, name.0.clone()));
        let mut filter = of_profile(profile, archived);
        let search = search.unwrap_or_default().to_lowercase();
        if !search.is_empty() {
            let place = doc! { "$indexOfCP": [{ "$toLower": "$name" }, { "$literal": &search }] };
            filter.insert("$expr", doc! { "$gte": [place, 0] });
        }
        if let Some((time, name)) = &before {
            filter.extend(
                doc! { "$or": [{ "createdAt": { "$lt": *time } }, { "createdAt": *time, "name": { "$lt": name } }] },
            );
        }
        let records: Vec<Record> = all(self.records().find(filter).sort(by_age()).limit(page.probe())).await?;
        let mut views = records.into_iter().map(Record::view).collect::<Result<Vec<_>>>()?;
        let in_file = profile
            .events
            .iter()
            .filter(|(name, _)| !archived && name.to_lowercase().contains(&search))
            .map(|(name, event)| EventTypeView::of_file(name, event));
        views.extend(in_file.filter(|view| before.as_ref().is_none_or(|before| view.place() < *before)));
        views.sort_by_cached_key(|view| Reverse(view.place()));
        Ok(page.page(views, |view| TimeCursor(view.place().0, TypeName(view.name.clone()))))
    }

    /// Creates or replaces the type, or brings it back from the archive. Returns whether it is new.
    pub async fn put(
        &self,
        operator: &Operator,
        profile: &Profile,
        name: &TypeName,
        input: EventTypeInput,
        expected: Expected,
    ) -> Result<(bool, EventTypeView)> {
        operator.may_change()?;
        check_not_in_file(profile, name)?;
        let (names, now) = ((profile.name.clone(), name.0.clone()), self.store.clock().now());
        let example_size = profile.max_payload.min(limits::EXAMPLE_SIZE);
        let checked = spawn_blocking(move || input.into_record(&names.0, &names.1, example_size, now));
        let record = &checked.await.map_err(Error::fault)??;
        let put = |mut transaction: Transaction| async move {
            let (records, id) = (self.records::<Record>(), doc! { "_id": &record.id });
            let known = records.find_one(id.clone()).session(transaction.session()).await?;
            // A deployment may send every type again, and that should empty no cache.
            if let Some(same) =
                known.clone().filter(|known| Record { created_at: now, updated_at: now, ..known.clone() } == *record)
            {
                return Ok((false, same.view()?));
            }
            expected.check(known.as_ref())?;
            self.raise_revision(&mut transaction, profile).await?;
            if known.as_ref().is_none_or(|known| known.archived_at.is_some()) {
                let count = records.count_documents(of_profile(profile, false)).session(transaction.session()).await?;
                if count as usize + profile.events.len() >= limits::EVENT_TYPES {
                    return Err(Reason::limit_reached(limits::EVENT_TYPES, "event types in a profile").into());
                }
            }
            let record = Record { created_at: known.as_ref().map_or(now, |known| known.created_at), ..record.clone() };
            records.replace_one(id, &record).upsert(true).session(transaction.session()).await?;
            let entry = operator.did(&self.store, AuditAction::EventTypeSaved, name).named(&name.0);
            entry.with("profile", &profile.name).write(&self.store, &mut transaction).await?;
            Ok((known.is_none(), record.view()?))
        };
        Ok(Unpropagated::new(self.store.transact(put).await?, Outdated::EventTypes).propagated().await)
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
