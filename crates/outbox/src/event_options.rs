use serde::{Deserialize, Serialize};

/// What few events have. An entry of a batch has no use for any of it but its `uid`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EventOptions {
    /// The publisher's own id for it. For a day, the workspace refuses another event with the same one.
    pub uid: Option<String>,
    pub body: Option<OwnBody>,
    /// Its body is erased this many hours after it was published, or else once no delivery of it is pending.
    pub erase_after_hours: Option<u32>,
}

/// A text that is sent in place of the body that the profile would make. It need not be JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OwnBody {
    pub text: String,
    /// Printable ASCII. With none, it is `application/json`.
    pub content_type: Option<String>,
}
