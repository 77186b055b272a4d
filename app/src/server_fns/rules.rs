//! Describes a workspace's profile to its pages.

use std::time::Duration;

use carteiro_model::{
    Environment,
    profile::{CatalogEntry, EmptySubscription, Profile},
};
use carteiro_store::Result;

use crate::{
    page_data::{EventChoice, Rules},
    session::Session,
};

pub fn rules(Session { portal, caller, locale, .. }: &Session) -> Result<Rules> {
    let profile = &caller.workspace.profile;
    let catalog = portal.webhooks.catalog(caller, *locale)?;
    Ok(Rules {
        is_open: caller.workspace.is_open,
        events: catalog.into_iter().map(|entry| event_choice(profile, entry)).collect(),
        environments: profile.environments.clone(),
        none_means_all: profile.empty_subscription == EmptySubscription::Everything,
        secret_readable: profile.secret_readable,
        record_while_disabled: profile.record_while_disabled,
        keep_unrouted: profile.keep_unrouted,
        retention_days: caller.workspace.retention.as_secs() / (24 * 3600),
        rotation_overlap: profile.rotation_overlap.map(in_symbols),
        retried_for: Some(profile.retried_for()).filter(|span| !span.is_zero()).map(|span| in_symbols(rounded(span))),
    })
}

pub fn event_choice(profile: &Profile, CatalogEntry { name, description, batched, .. }: CatalogEntry) -> EventChoice {
    let only_at_creation = profile.events.get(&name).is_some_and(|event| event.only_at_creation);
    EventChoice { is_live_only: is_live_only(profile, &name), only_at_creation, name, description, batched }
}

pub fn is_live_only(profile: &Profile, event_type: &str) -> bool {
    profile.environments.contains(&Environment::Test)
        && profile.events.get(event_type).is_some_and(|event| !event.has_environment)
}

/// To whole hours or minutes, where there are at least two of them.
fn rounded(duration: Duration) -> Duration {
    let unit = [3600, 60].into_iter().find(|unit| duration.as_secs() >= 2 * unit).unwrap_or(1);
    Duration::from_secs(((duration.as_secs() + unit / 2) / unit * unit).max(1))
}

/// These symbols are the same in each of our languages.
fn in_symbols(duration: Duration) -> String {
    match duration.as_secs() {
        seconds if seconds % 3600 == 0 => format!("{} h", seconds / 3600),
        seconds if seconds % 60 == 0 => format!("{} min", seconds / 60),
        seconds => format!("{seconds} s"),
    }
}
