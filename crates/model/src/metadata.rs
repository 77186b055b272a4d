//! Texts that an owner keeps with a workspace or an endpoint, for their own use.

use std::collections::BTreeMap;

use crate::{Reason, limits};

pub type Metadata = BTreeMap<String, String>;

/// It is stored as JSON text, since MongoDB gives some names a meaning of its own. `None` if it is empty.
pub fn to_stored(given: Option<&Metadata>) -> Result<Option<String>, Reason> {
    let Some(given) = given.filter(|given| !given.is_empty()) else { return Ok(None) };
    match serde_json::to_string(given).map_err(|_| Reason::NotTexts)? {
        text if text.len() > limits::METADATA_SIZE => Err(Reason::TooManyBytes { max: limits::METADATA_SIZE }),
        text => Ok(Some(text)),
    }
}

pub fn from_stored(text: Option<&str>) -> Metadata {
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}
