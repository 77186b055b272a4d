//! Contacts: the people who use a workspace's own product. A contact starts as a *visitor*, is *identified* once, can
//! then sign in, and may be *merged* into another.
//!
//! It reaches the engine only through the outbox, as an application's code would. Each change writes the contact's
//! document in the transaction that records its event, which is what puts one contact's events in commit order.

mod contact;
mod identify;
mod merge;
mod sessions;
mod usage;

use bson::doc;
use carteiro_outbox::Outbox;
use carteiro_store::{Store, Table};
pub use contact::{Contact, ContactFilter, ContactInput};
pub use identify::Identity;
pub use merge::Merge;
pub use sessions::{Session, SessionInput};
pub use usage::Usage;

const CONTACTS: &str = "contacts";
const SESSIONS: &str = "contact_sessions";
const USAGE: &str = "contact_usage";

const IDENTIFIED: &str = "contact.identified";
const MERGED: &str = "contact.merged";
const SIGNED_IN: &str = "contact.signed_in";
const THRESHOLD_REACHED: &str = "organization.usage_threshold_reached";

pub fn tables() -> Vec<Table> {
    vec![
        Table::new(CONTACTS)
            .of_workspaces()
            .index(doc! { "workspaceId": 1, "environment": 1, "_id": 1 })
            .partial(doc! { "workspaceId": 1, "email": 1, "_id": 1 }, doc! { "email": { "$exists": true } }),
        Table::new(SESSIONS).of_workspaces().index(doc! { "workspaceId": 1, "contactId": 1, "_id": 1 }).expiring(),
        Table::new(USAGE).of_workspaces(),
    ]
}

#[derive(Clone)]
pub struct Contacts {
    store: Store,
    outbox: Outbox,
}

impl Contacts {
    pub fn new(store: Store, outbox: Outbox) -> Self {
        Self { store, outbox }
    }
}
