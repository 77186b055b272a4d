use carteiro_model::{Locale, WorkspaceId, profile::CatalogEntry, text};
use carteiro_outbox::Reader;
use carteiro_schema::Field;
use carteiro_store::Result;

use super::verifier::verifier;
use crate::{
    page_data::{Catalog, FieldRow, TypeDetail},
    queries::CatalogQuery,
    server_fns::rules::event_choice,
    session::Portal,
    type_groups::matches,
};

/// A list of up to this many types comes with every example and schema, if those have no more than this many bytes.
const MOST_IN_DETAIL: usize = 50;
const MOST_BYTES: usize = 256 * 1024;

pub async fn catalog(portal: &Portal, reader: Reader<'_>, query: &CatalogQuery, locale: Locale) -> Result<Catalog> {
    let (event_types, profile) = (portal.webhooks.event_types(), reader.profile);
    let mut types = event_types.summaries(reader, locale).await?;
    let (is_empty, search) = (types.is_empty(), text::trim(query.search.as_deref().unwrap_or_default()));
    types.retain(|it| matches(&format!("{} {}", it.name, it.description), search));

    let names = types.iter().map(|summary| summary.name.as_str());
    let in_detail: Vec<_> =
        names.filter(|name| types.len() <= MOST_IN_DETAIL || query.event_type.as_deref() == Some(name)).collect();
    let mut entries = event_types.entries(reader, &in_detail, locale).await?;
    let texts = entries.iter().flat_map(|entry| entry.schema.iter().chain([&entry.example]));
    if texts.map(|text| text.get().len()).sum::<usize>() > MOST_BYTES {
        entries.retain(|entry| query.event_type.as_ref() == Some(&entry.name));
    }
    let workspace: WorkspaceId = reader.workspace.cloned().map_or_else(|| "your-workspace".parse(), Ok)?;
    let detail = |entry: &CatalogEntry| {
        let (fields, lists_every_field) = entry.schema.as_deref().map_or((Vec::new(), true), carteiro_schema::fields);
        TypeDetail {
            example: profile.example_body(entry, portal.clock.new_id(), &workspace),
            schema: entry.schema.as_ref().map(ToString::to_string),
            fields: fields.into_iter().map(field_row).collect(),
            lists_every_field,
        }
    };
    let events = types.into_iter().map(|summary| {
        let detail = entries.iter().find(|entry| entry.name == summary.name).map(detail);
        (event_choice(profile, summary), detail)
    });
    Ok(Catalog { events: events.collect(), is_empty, verifier: verifier(profile) })
}

fn field_row(Field { path, types, is_required, description, values, is_deprecated }: Field) -> FieldRow {
    let (types, values) = (Vec::from_iter(types).join(" | "), Vec::from_iter(values));
    FieldRow { path, types, is_required, is_deprecated, description, values }
}
