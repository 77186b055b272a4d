//! What the operator has been told so far of one endpoint, or of the outbox.

use bson::doc;
use carteiro_model::{NoticeId, Timestamp};
use carteiro_store::{Result, Store, Table, replacement};
use mongodb::{Collection, options::WriteModel};
use serde::{Deserialize, Serialize};

use super::{allowance::Allowance, spell::Spell};

const COLLECTION: &str = "operator_topics";
/// The id of the one topic that is not an endpoint's.
pub(super) const OUTBOX_TOPIC: &str = "outbox";

pub(crate) fn table() -> Table {
    Table::new(COLLECTION).partial(doc! { "dueAt": 1 }, doc! { "dueAt": { "$exists": true } })
}

pub(super) fn topics(store: &Store) -> Collection<Topic> {
    store.collection(COLLECTION)
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Topic {
    #[serde(rename = "_id")]
    pub id: String,
    pub spell: Spell,
    /// The endpoint's, during that spell.
    pub epoch: i32,
    /// For exhausted deliveries, or for rows that were set aside.
    pub allowance: Allowance,
    /// It may still be in the endpoint's document, since it is removed only after this has committed.
    pub last_observation: Option<NoticeId>,
    /// When time alone will give it an event.
    #[serde(skip_serializing_if = "Option::is_none")]
    due_at: Option<Timestamp>,
}

impl Topic {
    pub fn new(id: impl ToString) -> Self {
        Self { id: id.to_string(), ..Self::default() }
    }

    pub fn into_write(mut self, store: &Store) -> Result<WriteModel> {
        self.due_at = self.spell.due_at().into_iter().chain(self.allowance.due_at()).min();
        replacement(&topics(store), &self.id, &self)
    }
}
