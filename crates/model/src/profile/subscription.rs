//! A subscription is the list of event types that an endpoint asks for. An entry such as `invoice.*` is a *wildcard*.

use indexmap::IndexSet;

use super::{EmptySubscription, Profile, check_type_name};
use crate::{Reason, text};

/// `invoice.` for the entry `invoice.*`.
pub fn wildcard_prefix(entry: &str) -> Option<&str> {
    entry.strip_suffix('*').filter(|prefix| prefix.len() > 1 && prefix.ends_with('.'))
}

/// Whether the entry names the type, or is a wildcard for it.
pub fn covers(entry: &str, event_type: &str) -> bool {
    entry == event_type || wildcard_prefix(entry).is_some_and(|prefix| event_type.starts_with(prefix))
}

impl Profile {
    /// As [`Profile::subscription_among`], with only the types of its file.
    pub fn subscription(&self, names: &[String], now: Option<&[String]>) -> Result<Vec<String>, Reason> {
        self.subscription_among(names, now, |_| false)
    }

    /// Checks a subscription list, and drops its repeats. What the endpoint has `now` stays valid, whatever has become
    /// of the catalog. A wildcard need not match anything yet.
    pub fn subscription_among(
        &self,
        names: &[String],
        now: Option<&[String]>,
        is_registered: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, Reason> {
        let kept: IndexSet<_> = now.into_iter().flatten().map(String::as_str).collect();
        let names: IndexSet<_> = names.iter().map(|name| text::trim(name)).collect();
        let is_valid = |name: &str| match wildcard_prefix(name) {
            Some(prefix) => check_type_name(prefix).is_ok(),
            None => kept.contains(name) || self.events.contains_key(name) || is_registered(name),
        };
        if let Some(name) = names.iter().find(|name| !is_valid(name)) {
            return Err(Reason::unknown_event_type(name));
        }
        if names.is_empty() && now != Some(&[]) && self.empty_subscription == EmptySubscription::Refused {
            return Err(Reason::NoEvents);
        }
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    /// A batched type has so many events that it goes only to those who name it.
    pub fn subscribes(&self, subscription: &[String], event_type: &str) -> bool {
        subscription.iter().any(|entry| entry == event_type)
            || ((subscription.is_empty() || subscription.iter().any(|entry| covers(entry, event_type)))
                && !self.is_batched(event_type))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Profiles;

    #[test]
    fn an_empty_subscription_and_a_wildcard_take_future_types_but_no_batched_one() {
        let profiles = Profiles::built_in();
        let types = ["link.created", "link.made.later", "link.clicked", "link", "linked.in", "bio.published"];
        let takes = |entries: &[&str]| {
            let entries: Vec<_> = entries.iter().map(|entry| entry.to_string()).collect();
            types.map(|name| profiles.get("shortn").unwrap().subscribes(&entries, name))
        };
        assert_eq!(takes(&[]), [true, true, false, true, true, true]);
        assert_eq!(takes(&["link.*"]), [true, true, false, false, false, false]);
        assert_eq!(takes(&["link.made.*", "link.clicked"]), [false, true, true, false, false, false]);
    }
}
