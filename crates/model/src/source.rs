use crate::{Scope, choice::choice, profile::Profile};

choice! {
    /// A built-in feature whose changes are events. The operator turns each one on.
    Source {
        Links = "links",
        Contacts = "contacts",
    }
}

impl Source {
    /// Whether the profile's catalog has its events, without which a workspace cannot use it.
    pub fn suits(self, profile: &Profile) -> bool {
        let events: &[&str] = match self {
            Self::Links => &[
                "link.created",
                "link.updated",
                "link.deleted",
                "bio.published",
                "domain.verified",
                "import.completed",
            ],
            Self::Contacts => {
                &["contact.identified", "contact.merged", "contact.signed_in", "organization.usage_threshold_reached"]
            }
        };
        events.iter().all(|name| profile.events.get(*name).is_some_and(|event| !event.batched))
    }

    /// The one that a scope is for, if it is for one.
    pub fn of(scope: Scope) -> Option<Self> {
        match scope {
            Scope::LinksRead | Scope::LinksWrite => Some(Self::Links),
            Scope::ContactsWrite => Some(Self::Contacts),
            _ => None,
        }
    }
}
