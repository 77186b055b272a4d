//! What a server function finds in its context.

use carteiro_accounts::{Accounts, Caller, Member, Person};
use carteiro_model::{Locale, Reason, Secret, Source};
use carteiro_store::Clock;
use carteiro_webhooks::Webhooks;
use leptos::prelude::use_context;

use crate::problem::Problem;

#[derive(Clone, Copy)]
pub struct AssetPaths {
    pub script: &'static str,
    pub wasm: &'static str,
    pub style: &'static str,
    pub icon: &'static str,
}

/// All that Settings needs from the rest of the server.
#[derive(Clone)]
pub struct Portal {
    pub accounts: Accounts,
    pub webhooks: Webhooks,
    /// Those that are turned on.
    pub sources: Vec<Source>,
    /// The addresses that requests come from, if the operator has listed them.
    pub egress_addresses: Vec<String>,
    pub clock: Clock,
    pub assets: AssetPaths,
}

/// A request by someone who is signed in.
#[derive(Clone)]
pub struct Session {
    pub portal: Portal,
    pub caller: Caller,
    pub person: Person,
    pub token: Secret,
    pub locale: Locale,
}

impl Session {
    /// For what a guest cannot do.
    pub fn member(&self) -> Result<&Member, Reason> {
        self.person.member().ok_or(Reason::NotAnAdmin)
    }
}

pub fn session() -> Result<Session, Problem> {
    use_context().ok_or(Problem::SessionEnded)
}
