//! Event types that the operator registers at run time. A profile's *catalog* is the types of its file and then these.
//!
//! A file's type wins over a registered one of the same name, so nothing here is read for it.

mod cache;
mod catalog;
mod input;
mod manage;
mod registration;
mod views;

use std::sync::Arc;

use bson::{Document, doc};
use cache::Cache;
use carteiro_model::{Timestamp, WorkspaceId, profile::Descriptions};
use carteiro_store::{Error, Pool, Result, Stamp, Store, Table};
pub use catalog::{Reader, TypeSummary};
pub use input::EventTypeInput;
pub use manage::{Expected, TypeName};
use mongodb::Collection;
pub use registration::{Registered, Registration};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
pub use views::{EventTypeCursor, EventTypeView, Viewer};

const EVENT_TYPES: &str = "event_types";
/// One row for each profile, whose `revision` rises with each change to one of its types.
const CATALOGS: &str = "catalogs";

pub(crate) fn tables() -> [Table; 2] {
    [Table::new(EVENT_TYPES).index(by_age()), Table::new(CATALOGS)]
}

fn by_age() -> Document {
    doc! { "profile": 1, "createdAt": -1, "name": -1 }
}

/// A profile's name has no `/`.
fn id_of(profile: &str, name: &str) -> String {
    format!("{profile}/{name}")
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "_id")]
    id: String,
    profile: String,
    name: String,
    descriptions: Descriptions,
    /// These two are JSON as it was sent, since BSON would change its numbers and refuse a name such as `$ref`.
    example: String,
    schema: Option<String>,
    validate: bool,
    deprecated: bool,
    /// With `None`, every workspace of the profile has it.
    workspaces: Option<Vec<WorkspaceId>>,
    /// With any, a customer sees the type only as a guest who has one of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    feature_flags: Vec<String>,
    /// A JSON object, as it was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<String>,
    archived_at: Option<Stamp>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

fn json(text: String) -> Result<Box<RawValue>> {
    RawValue::from_string(text).map_err(Error::fault)
}

#[derive(Clone)]
pub struct EventTypes {
    store: Store,
    cache: Arc<Cache>,
}

impl EventTypes {
    pub fn new(store: Store) -> Self {
        Self { store, cache: Arc::default() }
    }

    /// The same types and the same cache, through other connections to MongoDB.
    pub fn through(&self, pool: Pool) -> Self {
        Self { store: self.store.through(pool), cache: self.cache.clone() }
    }

    fn records<Row: Send + Sync>(&self) -> Collection<Row> {
        self.store.collection(EVENT_TYPES)
    }

    /// It rises whenever one of the profile's registered types changes.
    pub async fn revision(&self, profile: &str) -> Result<i64> {
        #[derive(Deserialize)]
        struct Row {
            revision: i64,
        }
        let row = self.store.collection::<Row>(CATALOGS).find_one(doc! { "_id": profile }).await?;
        Ok(row.map_or(0, |row| row.revision))
    }
}
