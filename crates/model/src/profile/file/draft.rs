//! One profile as its file has it, and the rules that span its keys.

use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;

use super::{
    Flaw, as_written,
    body::body,
    events::{EventDraft, catalog},
    headers::{self, HeadersDraft},
    portal::{PortalDraft, ReadFile},
    values::{
        Capture, Choice, Count, HeaderPrefix, Payload, Period, Removable, Retention, SecretSize, Timeout, Wait,
        WebhooksScope, Window,
    },
};
use crate::{
    Environment, RETENTION, limits,
    profile::{EmptySubscription, EventIdStyle, PlainHttp, Profile, SequenceScope, Signature, UnknownTypes},
    text,
};

/// Each attempt is kept in its delivery's row, so there must be a bound on them.
const MOST_WAITS: usize = 100;
const MOST_REPEATS: u32 = 1_440;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as [profiles.acme]")]
pub(super) struct Draft {
    extends: Option<String>,
    header_prefix: Option<Removable<HeaderPrefix>>,
    headers: Option<HeadersDraft>,
    user_agent: Option<Removable<String>>,
    signature: Option<Removable<Signature>>,
    event_id: Option<Choice<EventIdStyle>>,
    body: Option<toml::Value>,
    sequence_scope: Option<Choice<SequenceScope>>,
    max_payload: Option<Payload>,
    unknown_types: Option<Choice<UnknownTypes>>,
    empty_subscription: Option<Choice<EmptySubscription>>,
    plain_http: Option<Choice<PlainHttp>>,
    secret_readable: Option<bool>,
    any_secret: Option<bool>,
    max_secret_bytes: Option<SecretSize>,
    headers_readable: Option<bool>,
    rotation_overlap: Option<Period>,
    timeout: Option<Timeout>,
    max_timeout: Option<Timeout>,
    retry_waits: Option<Vec<Wait>>,
    retry_window: Option<Window>,
    repeat_last_wait: Option<bool>,
    disable_after_failing: Option<Period>,
    disable_after_exhausted: Option<Count>,
    disable_on_gone: Option<bool>,
    record_while_disabled: Option<bool>,
    keep_unrouted: Option<bool>,
    response_capture: Option<Capture>,
    retention: Option<Retention>,
    read_scope: Option<WebhooksScope>,
    write_scope: Option<WebhooksScope>,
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
                optional!($key, self.$key.clone().map(Into::into), Default::default())
            };
            ($key:ident, $own:expr, $default:expr) => {
                $own.or_else(|| Some(parent?.$key.clone())).unwrap_or($default)
            };
        }
        macro_rules! required {
            ($key:ident) => {
                required!($key, self.$key.clone().map(Into::into))
            };
            ($key:ident, $own:expr) => {
                $own.or_else(|| Some(parent?.$key.clone())).ok_or_else(|| {
                    Flaw::at(stringify!($key), "it is missing; set it, or inherit it with extends = \"standard\"")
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
        let (body, body_constants) = self.body.as_ref().map(body).transpose()?.unzip();
        let header_prefix = self.header_prefix.as_ref().map(|own| own.0.iter().map(|it| it.0.as_str()).collect());
        let signature = self.signature.as_ref().map(|own| own.0.clone().map(headers::trimmed));
        let user_agent = self.user_agent.as_ref().map(|own| own.0.as_deref());
        let user_agent = user_agent.or(self.headers.as_ref().and_then(headers::user_agent_in).map(Some));
        let profile = Profile {
            name: name.into(),
            header_prefix: optional!(header_prefix, header_prefix, String::new()),
            headers: optional!(headers, self.headers.as_ref().map(headers::headers), IndexMap::new()),
            user_agent: optional!(user_agent, user_agent.map(|own| text::given(own).map(str::to_owned)), None),
            signature: optional!(signature, signature, None),
            event_id: required!(event_id, self.event_id.map(|own| own.0)),
            body: required!(body, body),
            body_constants: optional!(body_constants, body_constants, IndexMap::new()),
            sequence_scope: optional!(sequence_scope, self.sequence_scope.map(|own| own.0), Default::default()),
            max_payload: optional!(max_payload, self.max_payload.map(|own| own.0), limits::DATA_SIZE),
            unknown_types: optional!(unknown_types, self.unknown_types.map(|own| own.0), Default::default()),
            empty_subscription: required!(empty_subscription, self.empty_subscription.map(|own| own.0)),
            plain_http: optional!(plain_http, self.plain_http.map(|own| own.0), Default::default()),
            secret_readable: required!(secret_readable),
            any_secret: optional!(any_secret),
            max_secret_bytes: optional!(max_secret_bytes, self.max_secret_bytes.map(|own| own.0), limits::SECRET_SIZE),
            headers_readable: optional!(headers_readable),
            rotation_overlap: optional!(rotation_overlap),
            timeout: optional!(timeout, self.timeout.map(|own| own.0), Profile::DEFAULT_TIMEOUT),
            max_timeout: optional!(max_timeout, self.max_timeout.map(|own| Some(own.0)), None),
            retry_waits: required!(retry_waits, waits),
            retry_window: optional!(retry_window, self.retry_window.map(|own| own.0), Profile::RETRY_WINDOW),
            repeat_last_wait: self.repeat_last_wait.unwrap_or(inherits_repeat),
            disable_after_failing: optional!(disable_after_failing),
            disable_after_exhausted: optional!(disable_after_exhausted),
            disable_on_gone: optional!(disable_on_gone),
            record_while_disabled: optional!(record_while_disabled),
            keep_unrouted: optional!(keep_unrouted),
            response_capture: optional!(response_capture, self.response_capture.map(|own| own.0), Default::default()),
            retention: optional!(retention, self.retention.map(|own| own.0), RETENTION),
            read_scope: required!(read_scope, self.read_scope.map(|own| own.0)),
            write_scope: required!(write_scope, self.write_scope.map(|own| own.0)),
            needs_rollout: required!(needs_rollout),
            environments: required!(environments),
            events: optional!(events, events, IndexMap::new()),
            portal,
        };
        if self.max_timeout.is_some_and(|most| most.0 < profile.timeout) {
            let least = as_written(profile.timeout);
            return Err(Flaw::at("max_timeout", format!("it is less than `timeout`; write {least:?} or more")));
        }
        check(&profile).map(|()| profile)
    }
}

fn check(profile: &Profile) -> Result<(), Flaw> {
    let must = |holds: bool, key, advice: &str| if holds { Ok(()) } else { Err(Flaw::at(key, advice)) };
    must(profile.retry_waits.len() <= MOST_WAITS, "retry_waits", &format!("list at most {MOST_WAITS}"))?;
    let shortest = Duration::from_mins(profile.retry_window.as_secs().div_ceil(60 * u64::from(MOST_REPEATS)).max(1));
    must(
        !profile.repeat_last_wait || profile.retry_waits.last().is_some_and(|wait| *wait >= shortest),
        "repeat_last_wait",
        &format!(
            "a wait that repeats through the retry_window must be {:?} or more; end retry_waits with such a one",
            as_written(shortest)
        ),
    )?;
    must(
        matches!(
            profile.environments[..],
            [Environment::Live] | [Environment::Live, Environment::Test] | [Environment::Test, Environment::Live]
        ),
        "environments",
        "write [\"live\"] or [\"live\", \"test\"]",
    )?;
    headers::check(profile)
}
