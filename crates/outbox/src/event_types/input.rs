//! An event type's fields as they are sent, and their checks.

use carteiro_model::{
    OnField, Reason, Refusal, Timestamp, WorkspaceId, limits,
    profile::{Descriptions, DescriptionsInput},
    text,
};
use carteiro_schema::Schema;
use serde::Deserialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{Record, id_of};
use crate::event::check_object;

/// It replaces every field of the type, except that `featureFlags` and `metadata` stay as they are if they are left out.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EventTypeInput {
    /// A text, or one for each of `en`, `pt` and `es`.
    #[schema(example = "An invoice was paid.")]
    pub description: Option<DescriptionsInput>,
    /// The `data` that the catalog shows and that a test sends. At most 64 KiB.
    #[schema(value_type = Option<Object>)]
    pub example: Option<Box<RawValue>>,
    /// A JSON Schema of `data`, of at most 64 KiB. Each `$ref` must point inside it.
    #[schema(value_type = Option<Object>)]
    pub schema: Option<Box<RawValue>>,
    /// Whether an event whose `data` does not fit the schema is refused.
    pub validate: Option<bool>,
    /// Marks it in the catalog, and stops Settings from offering it to more endpoints.
    pub deprecated: Option<bool>,
    /// Only these workspaces have the type. Without it, all do.
    #[schema(value_type = Option<Vec<WorkspaceId>>, max_items = 1000)]
    pub workspaces: Option<Vec<String>>,
    /// With any, a customer sees the type only as a guest who has one of them. It can still be published to anyone.
    #[serde(rename = "featureFlags")]
    #[schema(max_items = 100)]
    pub feature_flags: Option<Vec<String>>,
    /// For your own use, up to 256 KiB. Customers never see it.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Box<RawValue>>,
}

impl EventTypeInput {
    /// It compiles the schema, which can take many milliseconds.
    pub(super) fn into_record(
        self,
        profile: &str,
        name: &str,
        example_size: usize,
        now: Timestamp,
    ) -> Result<Record, Refusal> {
        let validate = self.validate.unwrap_or(false);
        let (descriptions, workspaces) = (self.descriptions()?, self.workspaces()?);
        let schema = self.schema.as_ref().map(|schema| Schema::compile(schema.get())).transpose();
        let schema = schema.map_err(|refusal| refusal.within("schema"))?;
        let enforced = if validate { Some(schema.ok_or(Reason::Required).on("schema")?) } else { None };
        // A test sends the example, so it must pass the checks that real events pass.
        if let Some(example) = self.example.as_deref().map(RawValue::get) {
            check_object(example, example_size).on("example")?;
            enforced.map_or(Ok(()), |schema| schema.validate(example)).map_err(|refusal| refusal.within("example"))?;
        }
        let feature_flags =
            text::feature_flags(self.feature_flags.as_deref().unwrap_or_default()).on("featureFlags")?;
        let metadata = self.metadata.as_deref().map(RawValue::get);
        metadata.map_or(Ok(()), |text| check_object(text, limits::TYPE_METADATA_SIZE)).on("metadata")?;
        Ok(Record {
            feature_flags,
            metadata: metadata.filter(|text| *text != "{}").map(Into::into),
            id: id_of(profile, name),
            profile: profile.into(),
            name: name.into(),
            descriptions,
            example: self.example.as_deref().map_or("{}", RawValue::get).into(),
            schema: self.schema.map(|schema| schema.get().into()),
            validate,
            deprecated: self.deprecated.unwrap_or(false),
            workspaces,
            archived_at: None,
            created_at: now,
            updated_at: now,
        })
    }

    fn descriptions(&self) -> Result<Descriptions, Refusal> {
        let Some(given) = &self.description else { return Ok(Descriptions::default()) };
        let descriptions = given.parse().map_err(|refusal| refusal.within("description"))?;
        for text in descriptions.0.values() {
            if text.chars().count() > limits::DESCRIPTION_LENGTH {
                return Err(Reason::TooLong { max: limits::DESCRIPTION_LENGTH }.on("description"));
            }
            if text.contains(|letter: char| letter.is_control() && !letter.is_whitespace()) {
                return Err(Reason::ControlCharacter.on("description"));
            }
        }
        Ok(descriptions)
    }

    fn workspaces(&self) -> Result<Option<Vec<WorkspaceId>>, Refusal> {
        let Some(given) = &self.workspaces else { return Ok(None) };
        if given.len() > limits::WORKSPACES_OF_A_TYPE {
            return Err(Reason::TooMany { max: limits::WORKSPACES_OF_A_TYPE }.on("workspaces"));
        }
        let parse = |(index, id): (usize, &String)| id.parse().on(&format!("workspaces[{index}]"));
        given.iter().enumerate().map(parse).collect::<Result<_, _>>().map(Some)
    }
}
