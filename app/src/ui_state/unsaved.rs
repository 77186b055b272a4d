//! Asks before a secret that is shown once, or a half-typed form, is thrown away.

use carteiro_language::Language;
use leptos::{ev, prelude::*};
use wasm_bindgen::JsValue;

use crate::{address::Address, i18n::language, outcome::ShownSecret};

#[derive(Clone, Copy)]
pub struct Unsaved {
    /// The secret that the last form gave, and where to go once it has been saved.
    pub secret: RwSignal<Option<(ShownSecret, Address)>>,
    /// Whether the reader has typed in the open panel.
    pub is_edited: StoredValue<bool>,
    /// The URL to put back when the reader presses Back and then decides to stay.
    pub(super) shown_at: StoredValue<Option<String>>,
    language: &'static Language,
}

impl Unsaved {
    /// It must be called before the `<Router>` is made, so that it hears of Back before that does.
    pub fn new() -> Self {
        let unsaved = Self {
            secret: RwSignal::new(use_context()),
            is_edited: StoredValue::new(false),
            shown_at: StoredValue::new(None),
            language: language(),
        };
        if cfg!(feature = "hydrate") {
            unsaved.listen();
        }
        unsaved
    }

    fn listen(self) {
        window_event_listener(ev::beforeunload, move |event| _ = self.exists().then(|| event.prevent_default()));
        // The back/forward cache keeps a page's memory, whatever its headers say.
        window_event_listener(ev::pagehide, move |_| self.secret.set(None));
        window_event_listener(ev::popstate, move |event| {
            if !self.discard_if_confirmed() {
                event.stop_immediate_propagation();
                let url = self.shown_at.get_value();
                _ = window()
                    .history()
                    .and_then(|history| history.push_state_with_url(&JsValue::NULL, "", url.as_deref()));
            }
        });
    }

    pub fn has_secret_shown_once(self) -> bool {
        self.secret.read().as_ref().is_some_and(|(secret, _)| secret.kind.is_shown_once())
    }

    fn warning(self) -> Option<String> {
        match untrack(|| self.has_secret_shown_once()) {
            true => Some(self.language.say("discard-secret", &[])),
            false => self.is_edited.get_value().then(|| self.language.say("discard-form", &[])),
        }
    }

    pub fn exists(self) -> bool {
        self.warning().is_some()
    }

    pub fn discard(self) {
        self.secret.set(None);
        self.is_edited.set_value(false);
    }

    /// Returns false if the reader would rather stay.
    pub fn discard_if_confirmed(self) -> bool {
        let is_confirmed = self.warning().is_none_or(|warning| window().confirm_with_message(&warning).unwrap_or(true));
        if is_confirmed {
            self.discard();
        }
        is_confirmed
    }
}
