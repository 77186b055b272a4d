use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

/// The text of each item of a list, up to one more than `MAX`, so that a longer list costs no more memory.
pub struct Texts<'a, const MAX: usize>(pub Vec<&'a RawValue>);

impl<'de: 'a, 'a, const MAX: usize> Deserialize<'de> for Texts<'a, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Texts(Vec::new()))
    }
}

impl<'de: 'a, 'a, const MAX: usize> Visitor<'de> for Texts<'a, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<Items: SeqAccess<'de>>(mut self, mut items: Items) -> Result<Self, Items::Error> {
        while let Some(item) = items.next_element()? {
            self.0.push(item);
            if self.0.len() > MAX {
                IgnoredAny.visit_seq(items)?;
                break;
            }
        }
        Ok(self)
    }
}
