//! Workspaces, their members and API keys, and the gates that decide whether a workspace may send webhooks.
//!
//! A [`Caller`] is someone proven to belong to one workspace. Operations take one, so none can forget to ask whose
//! data it is reading.

mod api_keys;
mod caller;
mod gates;
mod members;
mod token;
mod workspaces;

pub use api_keys::NewApiKey;
use bson::doc;
pub use caller::Caller;
use carteiro_model::profile::Profiles;
use carteiro_outbox::WORKSPACES;
use carteiro_store::{Store, Table};
pub use gates::Gates;
pub use members::Member;
pub use workspaces::{Provisioned, Workspace, WorkspaceInput, WorkspaceView};

const MEMBERS: &str = "members";
const API_KEYS: &str = "api_keys";

pub fn tables() -> Vec<Table> {
    vec![
        Table::new(WORKSPACES),
        Table::new(MEMBERS).unique(doc! { "workspaceId": 1, "email": 1 }),
        Table::new(API_KEYS).unique(doc! { "hash": 1 }),
    ]
}

#[derive(Clone)]
pub struct Accounts {
    store: Store,
    profiles: Profiles,
    gates: Gates,
}

impl Accounts {
    pub fn new(store: Store, profiles: Profiles, gates: Gates) -> Self {
        // Without the key, no secret can be made or used.
        let gates = Gates { enabled: gates.enabled && store.vault().has_key(), ..gates };
        Self { store, profiles, gates }
    }

    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }
}
