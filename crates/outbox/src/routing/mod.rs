//! Whether an endpoint gets an event. [`route`] is the only place where that is decided, and it does no I/O.
//!
//! `Subscribers::recipients` asks it when an event is published, and again if the event had to wait in the outbox. An
//! endpoint worker asks once more just before each request. Tests, redeliveries and recoveries ask it too, and so
//! does [`why_skipped`], which the event log shows.
//!
//! For example, an event waits in the outbox, and its endpoint is paused before fan-out reaches it. The endpoint was on
//! when the event was acknowledged, so it is owed a delivery, but nothing may be sent to it now. The answer is
//! [`Route::Cancel`]: the delivery goes straight to the log, where a recovery can find it.

mod selection;
#[cfg(test)]
mod tests;

pub use carteiro_model::SkipReason as Reason;
use carteiro_model::{Environment, profile::Profile};
use carteiro_store::Stamp;
pub use selection::{Content, Selection, StoredFilter};
use serde::Deserialize;

/// How many [`FormerRules`] an endpoint keeps.
pub const FORMER_RULES_KEPT: usize = 16;

/// What routing needs to know of an event.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub event_type: &'a str,
    /// `None` skips this check, for an event that has passed it before. An endpoint's environment never changes.
    pub environment: Option<Environment>,
    /// `None` skips the checks of channels and filter, for a caller that has not read the event.
    pub content: Option<Content<'a>>,
    pub stage: Stage,
}

/// Where the event is now. An event that has waited is also compared with the endpoint's earlier rules.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    /// It is being published now, or a recovery asks whether the endpoint would get it if it were.
    Publishing,
    /// It has waited in the outbox since its stamp. A batch has the stamps of its first and last events, and for any
    /// other event the two are the same.
    Waiting { first: Stamp, last: Stamp },
    /// Someone asks for it to be sent to this endpoint: a test or a redelivery.
    Requested,
    /// It has a delivery in the queue, which was made when the endpoint had this `epoch`.
    Queued { epoch: i32, was_requested: bool },
}

/// An endpoint's *rules* are what routing needs to know of it.
#[derive(Clone, Copy, Debug)]
pub struct Rules<'a> {
    pub enabled: bool,
    /// The event types that it subscribes to.
    pub events: &'a [String],
    pub selection: Selection<'a>,
    pub environment: Environment,
    /// How many times it has been switched off.
    pub epoch: i32,
    pub created_at: Stamp,
    /// When it was last enabled.
    pub enabled_at: Stamp,
    /// Oldest first. Only [`Stage::Waiting`] and [`why_skipped`] need them.
    pub former: &'a [FormerRules],
}

/// The rules that an endpoint had until they were changed.
#[derive(Clone, Debug, Deserialize)]
pub struct FormerRules {
    pub until: Stamp,
    pub enabled: bool,
    pub events: Vec<String>,
    #[serde(default)]
    pub channels: Vec<String>,
    pub filter: Option<StoredFilter>,
}

impl FormerRules {
    fn in_place_of<'a>(&'a self, present: Rules<'a>) -> Rules<'a> {
        let selection = Selection { channels: &self.channels, filter: self.filter.as_ref() };
        Rules { enabled: self.enabled, events: &self.events, selection, ..present }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Deliver,
    /// The endpoint is owed a delivery that may not be sent, so the log gets a cancelled one.
    Cancel(Reason),
    /// The endpoint gets no delivery.
    Skip(Reason),
}

pub fn route(event: Event<'_>, endpoint: Rules<'_>, profile: &Profile) -> Route {
    // A new endpoint must not get what happened before it existed, nor a batch that begins with such an event.
    if matches!(event.stage, Stage::Waiting { first, .. } if first <= endpoint.created_at) {
        return Route::Skip(Reason::CreatedLater);
    }
    if event.environment.is_some_and(|environment| environment != endpoint.environment) {
        return Route::Skip(Reason::OtherEnvironment);
    }

    // What someone asked for is sent whatever the endpoint's types, channels and filter.
    let was_requested = matches!(event.stage, Stage::Requested | Stage::Queued { was_requested: true, .. });
    let unwanted = if was_requested { None } else { why_unwanted(event, endpoint, profile) };
    // Enabling an endpoint again does not resume earlier deliveries, so it must also have stayed on since the event. A
    // batch cannot be divided, so it is sent whole if its last event may be.
    let has_stayed_on = endpoint.enabled
        && match event.stage {
            Stage::Publishing | Stage::Requested => true,
            Stage::Waiting { last, .. } => endpoint.enabled_at < last,
            Stage::Queued { epoch, .. } => epoch >= endpoint.epoch,
        };
    if unwanted.is_none() && has_stayed_on {
        return Route::Deliver;
    }

    // Some profiles log every event that a subscriber misses while it is off, so that it can be recovered.
    let records_missed = unwanted.is_none() && profile.record_while_disabled;
    let is_owed = match event.stage {
        Stage::Publishing => records_missed,
        Stage::Waiting { first, last } => records_missed || was_owed(event, first, last, endpoint, profile),
        Stage::Requested => false,
        Stage::Queued { .. } => true,
    };
    if is_owed {
        Route::Cancel(unwanted.filter(|_| has_stayed_on).unwrap_or(Reason::EndpointDisabled))
    } else {
        Route::Skip(unwanted.unwrap_or(Reason::EndpointDisabled))
    }
}

/// The filter comes last, since it is the only rule that parses anything.
fn why_unwanted(event: Event<'_>, endpoint: Rules<'_>, profile: &Profile) -> Option<Reason> {
    match profile.subscribes(endpoint.events, event.event_type) {
        true => endpoint.selection.why_not(event.content?),
        false => Some(Reason::NotSubscribed),
    }
}

/// Why an event from `stamp` got no delivery to the endpoint. It asks [`route`] again, with the rules of that time.
pub fn why_skipped(event: Event<'_>, stamp: Stamp, endpoint: Rules<'_>, profile: &Profile) -> Reason {
    if stamp <= endpoint.created_at {
        return Reason::CreatedLater;
    }
    let former = endpoint.former.iter().map(|rules| rules.in_place_of(endpoint));
    let ended_before = endpoint.former.iter().take_while(|rules| rules.until < stamp).count();
    // A publisher may have cached the rules just before a change, so the earlier ones are asked too, latest first.
    let up_to_then: Vec<_> = former.chain([endpoint]).take(ended_before + 1).collect();
    let reason = up_to_then.into_iter().rev().find_map(|rules| match route(event, rules, profile) {
        Route::Deliver => None,
        Route::Skip(reason) | Route::Cancel(reason) => Some(reason),
    });
    // No rules that are kept explain it, so it is the likeliest change that they do not show.
    reason.unwrap_or(if stamp.0.time <= endpoint.created_at.0.time + 1 {
        Reason::CreatedLater
    } else if stamp <= endpoint.enabled_at {
        Reason::EndpointDisabled
    } else if endpoint.selection.filter.is_some() && event.content.is_some_and(|content| content.data.is_none()) {
        // Its data has been erased.
        Reason::Filtered
    } else {
        Reason::NotSubscribed
    })
}

/// Whether the endpoint's former rules would have given it the event at some time between `first` and `last`.
fn was_owed(event: Event<'_>, first: Stamp, last: Stamp, endpoint: Rules<'_>, profile: &Profile) -> bool {
    // The rules of that time may no longer be kept. A needless cancelled delivery is better than a lost one.
    if endpoint.former.len() >= FORMER_RULES_KEPT && first <= endpoint.former[0].until {
        return true;
    }
    let mut since = Stamp::ZERO;
    endpoint.former.iter().any(|rules| {
        let were_in_force = since < last && first <= rules.until;
        since = rules.until;
        let was_on = rules.enabled || profile.record_while_disabled;
        were_in_force && was_on && why_unwanted(event, rules.in_place_of(endpoint), profile).is_none()
    })
}
