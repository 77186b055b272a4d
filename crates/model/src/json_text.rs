use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A JSON value that is kept as text, so that its numbers stay exact. Only `serde_json` can read or write one, and it
/// cannot read one inside a flattened struct.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JsonText(Box<RawValue>);

impl JsonText {
    /// `None` if `text` is not JSON.
    pub fn new(text: &str) -> Option<Self> {
        RawValue::from_string(text.into()).ok().map(Self)
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for JsonText {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}
