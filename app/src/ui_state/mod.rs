//! The state that outlives a page: where the reader is, what the last form came to, and whether one is on its way.

mod actions;
mod unsaved;

use std::sync::Arc;

#[cfg(feature = "ssr")]
pub use actions::RefusedForm;
pub use actions::{FormAction, refused_input, use_action};
use carteiro_model::Refusal;
use leptos::prelude::*;
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate},
};
use serde::de::DeserializeOwned;
pub use unsaved::Unsaved;

use crate::{
    address::Address,
    outcome::{NextPage, Notice, Outcome},
    problem::Problem,
    viewer::{Viewer, use_viewer},
};

/// How far the latest change has come. Forms are locked until it is `Idle`.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Idle,
    Sending,
    /// It has been made, and the page still shows what was before it.
    Reloading,
}

#[derive(Clone, Copy)]
pub struct UiState {
    pub address: Memo<Address>,
    /// False on the server, and in the browser until the page has been hydrated.
    pub is_hydrated: RwSignal<bool>,
    /// How many minutes the reader's zone is taken to be ahead of UTC until then.
    pub known_offset: i32,
    pub progress: RwSignal<Progress>,
    /// The page's data is loaded again whenever this rises.
    pub version: RwSignal<u32>,
    pub notice: RwSignal<Option<Notice>>,
    pub problem: RwSignal<Option<Problem>>,
    pub unsaved: Unsaved,
    /// A form's idempotency key is made of these two. The count stays the same while an answer may have been lost.
    key_prefix: StoredValue<String>,
    key_count: RwSignal<u32>,
    /// The page that the last form was on. The reader may have left it by the time that the answer comes.
    sent_from: StoredValue<Option<Address>>,
    /// Where the last form led, which is where its notice belongs.
    destination: StoredValue<Option<Address>>,
    viewer: StoredValue<Arc<Viewer>>,
    navigate: Callback<(String, bool)>,
}

pub fn use_ui() -> UiState {
    expect_context()
}

/// The query parameters of the page that calls it. Leptos's own `use_query` would decode each value twice.
pub fn use_query<Query: DeserializeOwned + Default + Clone + PartialEq + Send + Sync + 'static>() -> Memo<Query> {
    let address = use_ui().address;
    let own = address.read_untracked().section();
    // The address changes a moment before the page is taken down, and the next page's query is not for it to load.
    Memo::new(move |last: Option<&Query>| match (address.read(), last) {
        (address, Some(last)) if address.section() != own => last.clone(),
        (address, _) => address.query(),
    })
}

impl UiState {
    fn new(address: Memo<Address>, navigate: Callback<(String, bool)>, unsaved: Unsaved, key_prefix: String) -> Self {
        Self {
            address,
            is_hydrated: RwSignal::new(false),
            known_offset: 0,
            progress: RwSignal::new(Progress::Idle),
            version: RwSignal::new(0),
            notice: RwSignal::new(None),
            problem: RwSignal::new(use_context()),
            unsaved,
            key_prefix: StoredValue::new(key_prefix),
            key_count: RwSignal::new(0),
            sent_from: StoredValue::new(None),
            destination: StoredValue::new(None),
            viewer: StoredValue::new(use_viewer()),
            navigate,
        }
    }

    /// For a page that has no router and is never hydrated, so that it can still use the components.
    #[cfg(feature = "ssr")]
    pub fn provide_unhydrated(address: Address, known_offset: i32, key_prefix: String) {
        let ui = Self::new(Memo::new(move |_| address.clone()), Callback::new(|_| ()), Unsaved::new(), key_prefix);
        provide_context(Self { known_offset, ..ui });
    }

    /// It must be called inside the `<Router>`.
    pub fn provide(unsaved: Unsaved, key_prefix: String, notice: Option<Notice>) -> Self {
        let (location, navigate, prefix_length) = (use_location(), use_navigate(), use_viewer().prefix.len());
        let address = Memo::new(move |_| {
            let path = location.pathname.read();
            Address::new(path.get(prefix_length..).unwrap_or_default(), &location.search.read()).of_page()
        });
        let navigate = Callback::new(move |(href, scroll): (String, bool)| {
            navigate(&href, NavigateOptions { scroll, resolve: false, ..NavigateOptions::default() });
        });
        let ui = Self { notice: RwSignal::new(notice), ..Self::new(address, navigate, unsaved, key_prefix) };
        provide_context(ui);
        actions::provide_registry();
        Effect::new(move || ui.is_hydrated.set(true));
        Effect::watch(move || ui.address.get(), move |address, _, _| ui.arrive_at(address), true);
        ui
    }

    pub fn href_here(self) -> String {
        self.viewer.read_value().href(&self.address.read_untracked())
    }

    fn arrive_at(self, address: &Address) {
        let is_first = self.unsaved.shown_at.write_value().replace(self.href_here()).is_none();
        if !is_first && self.destination.write_value().take().as_ref() != Some(address) {
            self.notice.set(None);
            self.problem.set(None);
            *self.key_count.write() += 1;
        }
    }

    /// Those of the last form, if it was refused.
    pub fn refusals(self) -> Vec<Refusal> {
        self.problem.read().iter().flat_map(Problem::refusals).cloned().collect()
    }

    pub fn form_key(self, function: &str) -> String {
        format!("{}-{}-{function}", self.key_prefix.get_value(), self.key_count.get())
    }

    pub fn reload(self) {
        *self.version.write() += 1;
    }

    pub fn go(self, next: &Address) {
        let here = self.address.get_untracked();
        if here.section() == next.section() {
            self.reload();
        }
        self.navigate.run((self.viewer.read_value().href(next), here.path != next.path));
    }

    /// Goes to `next` without clearing the notice or the problem.
    fn go_after_change(self, next: Address) {
        self.progress.set(Progress::Reloading);
        self.destination.set_value((next != self.address.get_untracked()).then(|| next.clone()));
        self.go(&next);
    }

    /// Returns false if another change is on its way.
    fn begin_change(self) -> bool {
        let is_idle = self.progress.get_untracked() == Progress::Idle;
        if is_idle {
            self.progress.set(Progress::Sending);
            self.sent_from.set_value(Some(self.address.get_untracked()));
            self.notice.set(None);
            self.problem.set(None);
        }
        is_idle
    }

    fn end_change(self, answer: Result<Outcome, Problem>) {
        if !answer.as_ref().is_err_and(Problem::is_temporary) {
            *self.key_count.write() += 1;
        }
        match answer {
            Ok(outcome) => self.show_outcome(outcome),
            Err(problem) => self.show_problem(problem),
        }
    }

    fn show_outcome(self, outcome: Outcome) {
        self.unsaved.discard();
        let changes_viewer = outcome.changes_viewer();
        let next = outcome.next_page(&self.sent_from.get_value().unwrap_or_else(|| self.address.get_untracked()));
        if changes_viewer {
            _ = window().location().assign(&self.viewer.read_value().href(&next.address_with_notice()));
            return;
        }
        let NextPage { address, notice, secret } = next;
        self.notice.set(notice);
        self.unsaved.secret.set(secret);
        self.go_after_change(address);
    }

    pub fn show_problem(self, problem: Problem) {
        self.progress.set(Progress::Idle);
        match problem.status() {
            // The server's page says why, but loading it would throw away what is unsaved.
            401 if !self.unsaved.exists() => return drop(window().location().reload()),
            _ if problem.is_repeat() => {
                self.unsaved.discard();
                self.go_after_change(self.address.get_untracked().without("panel"));
            }
            // The page offered something that is no longer so.
            403 | 404 | 409 => self.reload(),
            _ => {}
        }
        self.problem.set(Some(problem));
    }
}
