//! One profile as its file has it, and the rules that span its keys.

use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;

use super::{
    Flaw,
    events::{EventDraft, catalog},
    portal::{PortalDraft, ReadFile},
    values::{Capture, Count, HeaderPrefix, Period, Retention, Wait},
};
use crate::{
    Environment, RETENTION, Scope,
    profile::{BodyPart, EmptySubscription, EventIdStyle, Profile},
};

/// Each attempt is kept in its delivery's row, so there must be a bound on them.
const MOST_WAITS: usize = 100;
const SHORTEST_REPEATED_WAIT: Duration = Duration::from_mins(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as [profiles.acme]")]
pub(super) struct Draft {
    extends: Option<String>,
    header_prefix: Option<HeaderPrefix>,
    event_id: Option<EventIdStyle>,
    body: Option<IndexMap<String, BodyPart>>,
    empty_subscription: Option<EmptySubscription>,
    secret_readable: Option<bool>,
    rotation_overlap: Option<Period>,
    retry_waits: Option<Vec<Wait>>,
    repeat_last_wait: Option<bool>,
    disable_after_failing: Option<Period>,
    disable_after_exhausted: Option<Count>,
    disable_on_gone: Option<bool>,
    record_while_disabled: Option<bool>,
    keep_unrouted: Option<bool>,
    response_capture: Option<Capture>,
    retention: Option<Retention>,
    read_scope: Option<Scope>,
    write_scope: Option<Scope>,
    needs_rollout: Option<bool>,
    environments: Option<Vec<Environment>>,
    events: Option<IndexMap<String, EventDraft>>,
    portal: Option<PortalDraft>,
}

impl Draft {
    pub fn parent(&self) -> Option<&str> {
        self.extends.as_deref().map(str::trim)
    }

    pub fn build(&self, name: &str, parent: Option<&Profile>, read_file: ReadFile<'_>) -> Result<Profile, Flaw> {
        macro_rules! optional {
            ($key:ident) => {
                self.$key.clone().map(Into::into).or_else(|| Some(parent?.$key.clone())).unwrap_or_default()
            };
        }
        macro_rules! required {
            ($key:ident) => {
                required!($key, self.$key.clone().map(Into::into))
            };
            ($key:ident, $own:expr) => {
                $own.or_else(|| Some(parent?.$key.clone())).ok_or_else(|| {
                    Flaw::at(stringify!($key), "it is missing; set it, or inherit it with extends = \"userkit\"")
                })?
            };
        }
        let waits = self.retry_waits.as_ref().map(|waits| waits.iter().map(|wait| wait.0).collect());
        let events = self.events.as_ref().map(catalog).transpose().map_err(|flaw| flaw.within("events"))?;
        // Whoever lists waits means those, and would not expect the last to go on because the parent's did.
        let inherits_repeat = waits.is_none() && parent.is_some_and(|parent| parent.repeat_last_wait);
        let mut portal = parent.map(|parent| parent.portal.clone()).unwrap_or_default();
        if let Some(own) = &self.portal {
            portal = own.build(name, portal, read_file).map_err(|flaw| flaw.within("portal"))?;
        }
        let profile = Profile {
            name: name.into(),
            header_prefix: required!(header_prefix),
            event_id: required!(event_id),
            body: required!(body),
            empty_subscription: required!(empty_subscription),
            secret_readable: required!(secret_readable),
            rotation_overlap: optional!(rotation_overlap),
            retry_waits: required!(retry_waits, waits),
            repeat_last_wait: self.repeat_last_wait.unwrap_or(inherits_repeat),
            disable_after_failing: optional!(disable_after_failing),
            disable_after_exhausted: optional!(disable_after_exhausted),
            disable_on_gone: optional!(disable_on_gone),
            record_while_disabled: optional!(record_while_disabled),
            keep_unrouted: optional!(keep_unrouted),
            response_capture: self
                .response_capture
                .map(|own| own.0)
                .or(parent.map(|parent| parent.response_capture))
                .unwrap_or_default(),
            retention: self.retention.map(|own| own.0).or(parent.map(|parent| parent.retention)).unwrap_or(RETENTION),
            read_scope: required!(read_scope),
            write_scope: required!(write_scope),
            needs_rollout: required!(needs_rollout),
            environments: required!(environments),
            events: required!(events, events),
            portal,
        };
        check(&profile).map(|()| profile)
    }
}

fn check(profile: &Profile) -> Result<(), Flaw> {
    let must = |holds: bool, key, advice: &str| if holds { Ok(()) } else { Err(Flaw::at(key, advice)) };
    let in_body = |part| profile.body.values().any(|held| *held == part);
    must(
        [BodyPart::Id, BodyPart::Type, BodyPart::Data].into_iter().all(in_body),
        "body",
        "give it members that hold \"id\", \"type\" and \"data\"; it replaces the inherited body whole",
    )?;
    must(profile.retry_waits.len() <= MOST_WAITS, "retry_waits", &format!("list at most {MOST_WAITS}"))?;
    must(
        !profile.repeat_last_wait || profile.retry_waits.last().is_some_and(|wait| *wait >= SHORTEST_REPEATED_WAIT),
        "repeat_last_wait",
        "a wait that repeats all day must be \"1m\" or more; end retry_waits with such a one",
    )?;
    for (key, scope) in [("read_scope", profile.read_scope), ("write_scope", profile.write_scope)] {
        must(Scope::WebhooksManage.covers(scope), key, "choose webhooks:read, webhooks:write or webhooks:manage")?;
    }
    must(
        matches!(
            profile.environments[..],
            [Environment::Live] | [Environment::Live, Environment::Test] | [Environment::Test, Environment::Live]
        ),
        "environments",
        "write [\"live\"] or [\"live\", \"test\"]",
    )?;
    must(!profile.events.is_empty(), "events", "add a type, or remove this table to inherit the catalog")
}
