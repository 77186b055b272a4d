//! Describes a workspace's profile to its pages.

use std::time::Duration;

use carteiro_model::{
    Environment,
    profile::{EmptySubscription, PlainHttp, Profile},
};
use carteiro_outbox::TypeSummary;
use carteiro_store::Result;

use crate::{
    page_data::{EventChoice, Rules},
    queries::Panel,
    session::Session,
};

pub async fn rules(Session { portal, caller, locale, .. }: &Session, panel: Option<Panel>) -> Result<Rules> {
    let profile = &caller.workspace.profile;
    let mut types = portal.webhooks.event_types().summaries(portal.webhooks.catalog_reader(caller)?, *locale).await?;
    types.iter_mut().filter(|_| panel.is_none()).for_each(|summary| summary.description.clear());
    Ok(Rules {
        is_open: caller.workspace.is_open,
        events: types.into_iter().map(|summary| event_choice(profile, summary)).collect(),
        environments: profile.environments.clone(),
        none_means_all: profile.empty_subscription == EmptySubscription::Everything,
        allows_http: profile.plain_http != PlainHttp::Never,
        egress_addresses: portal.egress_addresses.clone(),
        secret_readable: profile.secret_readable,
        any_secret: profile.any_secret,
        single_signature: profile.signature.as_ref().map(|signature| signature.header.clone()),
        timeout_seconds: profile.timeout.as_secs() as u32,
        max_timeout_seconds: profile.longest_timeout().as_secs() as u32,
        record_while_disabled: profile.record_while_disabled,
        keep_unrouted: profile.keep_unrouted,
        retention_days: caller.workspace.retention.as_secs() / (24 * 3600),
        rotation_overlap: profile.rotation_overlap.map(in_symbols),
        retried_for: Some(profile.retried_for()).filter(|span| !span.is_zero()).map(|span| in_symbols(rounded(span))),
    })
}

pub fn event_choice(profile: &Profile, TypeSummary { name, description, deprecated }: TypeSummary) -> EventChoice {
    let only_at_creation = profile.events.get(&name).is_some_and(|event| event.only_at_creation);
    let (is_live_only, batched) = (is_live_only(profile, &name), profile.is_batched(&name));
    EventChoice { name, description, batched, is_live_only, only_at_creation, deprecated }
}

pub fn is_live_only(profile: &Profile, event_type: &str) -> bool {
    profile.environments.contains(&Environment::Test) && !profile.has_environment(event_type)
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
