//! What an event type is for, in each language that it has been written in.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};

use crate::{Locale, OnField, Refusal, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Descriptions(pub BTreeMap<Locale, String>);

impl Descriptions {
    /// In English, or else in any language, when there is none in this one.
    pub fn get(&self, locale: Locale) -> &str {
        self.0.get(&locale).or(self.0.values().next()).map_or("", String::as_str)
    }
}

/// Descriptions as they are written, in a file or over REST: one text, which is English, or one for each language.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema), schema(as = Description))]
#[serde(untagged)]
pub enum DescriptionsInput {
    Text(String),
    ByLanguage(BTreeMap<String, String>),
}

impl DescriptionsInput {
    /// A refusal's field is the language at fault.
    pub fn parse(&self) -> Result<Descriptions, Refusal> {
        let described = |(tag, text): (&String, &String)| Ok((Locale::from_tag(tag).on(tag)?, text::trim(text).into()));
        match self {
            Self::Text(text) => Ok(Descriptions([(Locale::English, text::trim(text).into())].into())),
            Self::ByLanguage(texts) => texts.iter().map(described).collect::<Result<_, _>>().map(Descriptions),
        }
    }
}

impl From<Descriptions> for DescriptionsInput {
    fn from(descriptions: Descriptions) -> Self {
        match descriptions.0.keys().all(|locale| *locale == Locale::English) {
            true => Self::Text(descriptions.get(Locale::English).into()),
            false => Self::ByLanguage(descriptions.0.into_iter().map(|(tag, text)| (tag.to_string(), text)).collect()),
        }
    }
}

/// By hand, since an untagged enum would not say what is wrong.
impl<'de> Deserialize<'de> for DescriptionsInput {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Texts;
        impl<'de> Visitor<'de> for Texts {
            type Value = DescriptionsInput;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a text, or one for each of en, pt and es")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(DescriptionsInput::Text(text.into()))
            }

            fn visit_map<Map: MapAccess<'de>>(self, map: Map) -> Result<Self::Value, Map::Error> {
                BTreeMap::deserialize(MapAccessDeserializer::new(map)).map(DescriptionsInput::ByLanguage)
            }
        }
        deserializer.deserialize_any(Texts)
    }
}
