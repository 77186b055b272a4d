//! A profile's catalog as its customers see it: the types of its file in their order, and then the others by name.

use std::collections::HashSet;

use bson::{Document, doc};
use carteiro_model::{
    Locale, WorkspaceId,
    profile::{CatalogEntry, Descriptions, Profile},
    text,
};
use carteiro_store::{Result, all};
use serde::Deserialize;

use super::{EventTypes, Record, id_of, json};

/// Whose catalog it is.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub profile: &'a Profile,
    /// With `None`, it is the public's, and has no type that is only for some workspaces.
    pub workspace: Option<&'a WorkspaceId>,
    /// It has the types with one of these flags, and those with none. With `None`, flags leave out no type.
    pub feature_flags: Option<&'a [String]>,
}

/// A type without its example and its schema, which can be large.
pub struct TypeSummary {
    pub name: String,
    pub description: String,
    pub deprecated: bool,
}

impl<'a> Reader<'a> {
    pub fn public(profile: &'a Profile) -> Self {
        Self { profile, workspace: None, feature_flags: Some(&[]) }
    }

    /// Every type that the workspace can be sent.
    pub fn of_operator(profile: &'a Profile, workspace: &'a WorkspaceId) -> Self {
        Self { profile, workspace: Some(workspace), feature_flags: None }
    }

    /// Matches its registered types, the archived ones too.
    pub(super) fn ever_registered(&self) -> Document {
        let in_file: Vec<_> = self.profile.events.keys().collect();
        let mut filter = doc! { "profile": &self.profile.name, "name": { "$nin": in_file } };
        filter.insert("workspaces", doc! { "$in": [null, self.workspace] });
        if let Some(flags) = self.feature_flags {
            filter.insert("$or", vec![doc! { "featureFlags": null }, doc! { "featureFlags": { "$in": flags } }]);
        }
        filter
    }

    fn registered(&self) -> Document {
        let mut filter = self.ever_registered();
        filter.insert("archivedAt", None::<bool>);
        filter
    }
}

impl Record {
    fn entry(self, locale: Locale) -> Result<CatalogEntry> {
        Ok(CatalogEntry {
            description: self.descriptions.get(locale).into(),
            name: self.name,
            aggregate: None,
            batched: false,
            example: json(self.example)?,
            schema: self.schema.map(json).transpose()?,
            deprecated: self.deprecated,
        })
    }
}

impl EventTypes {
    pub async fn catalog(&self, reader: Reader<'_>, locale: Locale) -> Result<Vec<CatalogEntry>> {
        let mut records: Vec<Record> = all(self.records().find(reader.registered()).batch_size(10_000)).await?;
        records.sort_by(|one, other| one.name.cmp(&other.name));
        let registered = records.into_iter().map(|record| record.entry(locale));
        reader.profile.catalog(locale).into_iter().map(Ok).chain(registered).collect()
    }

    /// Those of `names` that are in the catalog, in no order.
    pub async fn entries(&self, reader: Reader<'_>, names: &[&str], locale: Locale) -> Result<Vec<CatalogEntry>> {
        let in_file = reader.profile.catalog(locale).into_iter().filter(|entry| names.contains(&entry.name.as_str()));
        let records: Vec<Record> = match among(reader.profile, reader.registered(), names.iter().copied()) {
            Some(filter) => all(self.records().find(filter)).await?,
            None => Vec::new(),
        };
        in_file.map(Ok).chain(records.into_iter().map(|record| record.entry(locale))).collect()
    }

    pub async fn entry(&self, reader: Reader<'_>, name: &str, locale: Locale) -> Result<Option<CatalogEntry>> {
        Ok(self.entries(reader, &[name], locale).await?.pop())
    }

    pub async fn summaries(&self, reader: Reader<'_>, locale: Locale) -> Result<Vec<TypeSummary>> {
        #[derive(Deserialize)]
        struct Row {
            name: String,
            descriptions: Descriptions,
            deprecated: bool,
        }
        let (records, fields) = (self.records::<Row>(), doc! { "name": 1, "descriptions": 1, "deprecated": 1 });
        let mut rows = all(records.find(reader.registered()).projection(fields).batch_size(10_000)).await?;
        rows.sort_by(|one, other| one.name.cmp(&other.name));
        let summary = |name: &String, descriptions: &Descriptions, deprecated| TypeSummary {
            name: name.clone(),
            description: descriptions.get(locale).into(),
            deprecated,
        };
        let in_file = reader.profile.events.iter().map(|(name, event)| summary(name, &event.descriptions, false));
        Ok(in_file.chain(rows.iter().map(|row| summary(&row.name, &row.descriptions, row.deprecated))).collect())
    }

    /// Those of `names` that are registered, and in the reader's catalog.
    pub async fn registered_among(&self, reader: Reader<'_>, names: &[String]) -> Result<HashSet<String>> {
        self.names_among(reader.profile, reader.registered(), names).await
    }

    /// As [`EventTypes::registered_among`], with the archived ones, whose events can still be in a log.
    pub async fn ever_registered_among(&self, reader: Reader<'_>, names: &[String]) -> Result<HashSet<String>> {
        self.names_among(reader.profile, reader.ever_registered(), names).await
    }

    async fn names_among(&self, profile: &Profile, filter: Document, names: &[String]) -> Result<HashSet<String>> {
        let Some(filter) = among(profile, filter, names.iter().map(|name| text::trim(name))) else {
            return Ok(HashSet::new());
        };
        let found = self.records::<Document>().distinct("name", filter).await?;
        Ok(found.iter().filter_map(|name| name.as_str().map(str::to_owned)).collect())
    }
}

/// Narrows `filter` to `names`. `None` if the file has them all, so that there is nothing to read.
fn among<'a>(profile: &Profile, mut filter: Document, names: impl Iterator<Item = &'a str>) -> Option<Document> {
    let others = names.filter(|name| !profile.events.contains_key(*name));
    let ids: Vec<_> = others.map(|name| id_of(&profile.name, name)).collect();
    filter.insert("_id", doc! { "$in": &ids });
    (!ids.is_empty()).then_some(filter)
}
