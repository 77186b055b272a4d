//! Event types with all of their fields, one at a time or in pages.

use std::cmp::Reverse;

use bson::doc;
use carteiro_model::{
    Page, PageRequest, TimeCursor, Timestamp, Walk, WorkspaceId,
    profile::{DescriptionsInput, EventType, Profile},
};
use carteiro_operator::Operator;
use carteiro_store::{Result, all};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{
    EventTypes, Reader, Record, TypeName, by_age, id_of, json,
    manage::{not_found, of_profile},
};

pub type EventTypeCursor = TimeCursor<TypeName>;

/// Who reads a profile's types.
#[derive(Clone, Copy)]
pub enum Viewer<'a> {
    Operator(&'a Operator, &'a Profile),
    /// They get only the types of their catalog, and those that were in it before they were archived.
    Customer(Reader<'a>),
}

impl<'a> Viewer<'a> {
    /// Their profile, and a filter that matches the registered types which they may see.
    fn registered(self) -> Result<(&'a Profile, bson::Document)> {
        Ok(match self {
            Self::Operator(operator, profile) => {
                operator.may_read()?;
                (profile, doc! { "profile": &profile.name, "name": { "$nin": Vec::from_iter(profile.events.keys()) } })
            }
            Self::Customer(reader) => (reader.profile, reader.ever_registered()),
        })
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
    pub feature_flags: Vec<String>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Box<RawValue>>,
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
            feature_flags: Vec::new(),
            metadata: None,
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
    pub(super) fn view(self) -> Result<EventTypeView> {
        Ok(EventTypeView {
            name: self.name,
            description: self.descriptions.into(),
            example: json(self.example)?,
            schema: self.schema.map(json).transpose()?,
            validate: self.validate,
            deprecated: self.deprecated,
            workspaces: self.workspaces,
            feature_flags: self.feature_flags,
            metadata: self.metadata.map(json).transpose()?,
            archived: self.archived_at.is_some(),
            read_only: false,
            created_at: Some(self.created_at),
            updated_at: Some(self.updated_at),
        })
    }
}

impl EventTypes {
    pub async fn get(&self, operator: &Operator, profile: &Profile, name: &TypeName) -> Result<EventTypeView> {
        self.view(Viewer::Operator(operator, profile), name).await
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

    pub async fn view(&self, viewer: Viewer<'_>, TypeName(name): &TypeName) -> Result<EventTypeView> {
        let (profile, mut filter) = viewer.registered()?;
        if let Some(event) = profile.events.get(name) {
            return Ok(EventTypeView::of_file(name, event));
        }
        filter.insert("_id", id_of(&profile.name, name));
        self.records::<Record>().find_one(filter).await?.ok_or_else(not_found)?.view()
    }

    /// In the order of their names.
    pub async fn walk(
        &self,
        viewer: Viewer<'_>,
        with_archived: bool,
        walk: &Walk<TypeName>,
    ) -> Result<Page<EventTypeView>> {
        let (profile, mut filter) = viewer.registered()?;
        let (later, order) = walk.by_key(|TypeName(name)| id_of(&profile.name, name));
        filter.extend(later);
        if !with_archived {
            filter.insert("archivedAt", None::<bool>);
        }
        let records: Vec<Record> = all(self.records().find(filter).sort(order).limit(walk.limit as i64 + 1)).await?;
        let in_file = profile.events.iter().map(|(name, event)| Ok(EventTypeView::of_file(name, event)));
        let views = records.into_iter().map(Record::view).chain(in_file).collect::<Result<_>>()?;
        Ok(walk.page(views, |view| TypeName(view.name.clone())))
    }
}
