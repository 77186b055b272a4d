//! The rules that a registered type sets for its events.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use carteiro_model::{Refusal, WorkspaceId, limits, profile::Profile};
use carteiro_schema::Schema;
use carteiro_store::{Error, Result, Stamp};
use serde_json::value::RawValue;
use tokio::task::spawn_blocking;

use super::Record;

/// Roughly how many times larger than its text a schema is once it is compiled.
const COMPILED_RATIO: usize = 16;

/// Compiling can take long, so it is left to whoever needs it first, and is kept for as long as the text is the same.
struct LazySchema {
    text: String,
    /// It is an error if a later release no longer accepts the stored text.
    compiled: OnceLock<Result<Schema, Refusal>>,
}

impl LazySchema {
    fn compiled(&self) -> &Result<Schema, Refusal> {
        self.compiled.get_or_init(|| Schema::compile(&self.text).map_err(|refusal| refusal.within("schema")))
    }
}

pub struct Registration {
    archived_at: Option<Stamp>,
    workspaces: Option<HashSet<WorkspaceId>>,
    /// Only for a type with `validate`.
    schema: Option<Arc<LazySchema>>,
}

impl Registration {
    pub(super) fn new(Record { archived_at, workspaces, schema, validate, .. }: Record, former: Option<&Self>) -> Self {
        let schema = schema.filter(|_| validate).map(|text| {
            let same = former.and_then(|former| former.schema.clone()).filter(|schema| schema.text == text);
            same.unwrap_or_else(|| LazySchema { text, compiled: OnceLock::new() }.into())
        });
        Self { archived_at, workspaces: workspaces.map(HashSet::from_iter), schema }
    }

    /// An estimate, in bytes.
    pub(super) fn size(&self) -> usize {
        self.schema.as_ref().map_or(0, |schema| schema.text.len().min(limits::SCHEMA_SIZE) * COMPILED_RATIO)
            + self.workspaces.iter().flatten().map(|id| id.as_str().len()).sum::<usize>()
    }

    /// `stamp` is that of an event which has waited in the outbox. It is still owed if it came before the archiving.
    pub(crate) fn is_archived_at(&self, stamp: Option<Stamp>) -> bool {
        self.archived_at.is_some_and(|archived_at| stamp.is_none_or(|stamp| stamp > archived_at))
    }

    pub(crate) fn is_for(&self, workspace: &WorkspaceId) -> bool {
        self.workspaces.as_ref().is_none_or(|workspaces| workspaces.contains(workspace))
    }

    pub(crate) fn validates(&self) -> bool {
        self.schema.is_some()
    }

    /// Whether [`Registration::validate`] would have to compile the schema first.
    pub fn must_compile(&self) -> bool {
        self.schema.as_ref().is_some_and(|schema| schema.compiled.get().is_none())
    }

    pub fn validate(&self, data: &RawValue) -> Result<(), Refusal> {
        let Some(schema) = &self.schema else { return Ok(()) };
        schema.compiled().as_ref().map_err(Clone::clone)?.validate(data.get()).map_err(|refusal| refusal.within("data"))
    }
}

/// Those of some types that are registered, by profile and name.
#[derive(Default)]
pub struct Registered(pub(super) HashMap<String, HashMap<String, Arc<Registration>>>);

impl Registered {
    pub(crate) fn get(&self, profile: &Profile, name: &str) -> Option<&Arc<Registration>> {
        self.0.get(&profile.name)?.get(name)
    }

    /// For a caller that validates on the async runtime, where compiling would hold up other tasks.
    pub async fn compiled(self) -> Result<Self> {
        let waiting = self.0.values().flat_map(HashMap::values).filter(|registration| registration.must_compile());
        for schema in Vec::from_iter(waiting.filter_map(|registration| registration.schema.clone())) {
            spawn_blocking(move || _ = schema.compiled()).await.map_err(Error::fault)?;
        }
        Ok(self)
    }
}
