//! Trying a filter and a template on an event, without sending anything.

use serde::{Deserialize, Serialize};

use crate::{JsonText, text::present};

/// It names a stored event, or else a type. A filter or template that is left out is the endpoint's own.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct PreviewInput {
    pub event_id: Option<String>,
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    /// In the place of the event's own data, or of the type's example.
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Object>))]
    pub data: Option<JsonText>,
    #[serde(deserialize_with = "present")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<Object>))]
    pub filter: Option<Option<JsonText>>,
    #[serde(deserialize_with = "present")]
    #[cfg_attr(not(target_family = "wasm"), schema(value_type = Option<String>))]
    pub template: Option<Option<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct Preview {
    /// Whether the data matches the filter. The endpoint's types, channels and environment play no part.
    pub matches: bool,
    /// The text that would be sent.
    pub body: String,
}
