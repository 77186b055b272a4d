//! Who the operator is. An [`Operator`] is proof that a request comes from whoever runs Carteiro, and says what it may
//! do. Every operation that reaches beyond one workspace takes one, so none can forget to ask.
//!
//! The proof comes from a key in the environment, a stored key, a session of the console, or the command line.

mod audit;
mod console;
mod keys;
mod proof;

use std::sync::Arc;

pub use audit::OperatorAuditEntry;
use carteiro_store::{Store, Table};
pub use console::{CONSOLE_SESSION_LIFETIME, ConsoleLinkInput, ConsolePass, ConsoleSessionId};
pub use keys::{NewOperatorKey, OperatorKey, OperatorKeyInput};
pub use proof::{Grant, Operator, Permission};

pub fn tables() -> Vec<Table> {
    [keys::table()].into_iter().chain(console::tables()).collect()
}

#[derive(Clone)]
pub struct Operators {
    store: Store,
    public_url: String,
    keys: Arc<keys::KeyCache>,
}

impl Operators {
    /// `public_url` is the address that the console's links begin with.
    pub fn new(store: Store, public_url: String) -> Self {
        Self { keys: keys::KeyCache::new(&store).into(), store, public_url }
    }
}
