//! The state that outlives a reload of the screen: what the last form came to, and whether one is on its way.

use leptos::{ev, prelude::*, task::spawn_local};
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate},
};

use crate::{
    doors,
    place::{Fields, Place},
    problem::Problem,
    submission::{Notice, Outcome, ShownSecret, Submission},
};

/// What the server has to show for a form that the browser posted by itself.
#[derive(Clone, Default)]
pub struct Answered {
    pub problem: Option<Problem>,
    pub typed: Option<Fields>,
    pub secret: Option<ShownSecret>,
}

#[derive(Clone, Copy)]
pub struct Desk {
    pub place: Memo<Place>,
    /// False on the server, and in the browser until the page has been hydrated.
    pub is_live: RwSignal<bool>,
    pub is_sending: RwSignal<bool>,
    /// Counts the reloads that were asked for.
    pub reloads: RwSignal<u32>,
    pub notice: RwSignal<Option<Notice>>,
    pub problem: RwSignal<Option<Problem>>,
    pub secret: RwSignal<Option<ShownSecret>>,
    /// The fields of a refused form, when the page had to be rendered anew.
    pub typed: StoredValue<Option<Fields>>,
    /// Where the last form led, which is where its notice belongs.
    landing: StoredValue<Option<Place>>,
    navigate: Callback<(Place, bool)>,
}

pub fn desk() -> Desk {
    expect_context()
}

impl Desk {
    pub fn provide(notice: Option<Notice>) {
        let (location, navigate) = (use_location(), use_navigate());
        let Answered { problem, typed, secret } = use_context().unwrap_or_default();
        let desk = Self {
            // A notice comes in the URL only after a redirect, and must not follow the reader around.
            place: Memo::new(move |_| Place::new(&location.pathname.get(), &location.search.get()).with("done", "")),
            is_live: RwSignal::new(false),
            is_sending: RwSignal::new(false),
            reloads: RwSignal::new(0),
            notice: RwSignal::new(notice),
            problem: RwSignal::new(problem),
            secret: RwSignal::new(secret),
            typed: StoredValue::new(typed),
            landing: StoredValue::new(None),
            navigate: Callback::new(move |(place, scroll): (Place, bool)| {
                navigate(&place.to_string(), NavigateOptions { scroll, ..NavigateOptions::default() });
            }),
        };
        provide_context(desk);
        Effect::new(move || {
            desk.is_live.set(true);
            // The back/forward cache keeps a page's memory, whatever its headers say.
            window_event_listener(ev::pagehide, move |_| desk.secret.set(None));
            window_event_listener(ev::popstate, move |_| desk.secret.set(None));
        });
        Effect::watch(move || desk.place.get(), move |place, left, _| desk.tidy(place, left), false);
    }

    fn tidy(self, place: &Place, left: Option<&Place>) {
        if self.landing.write_value().take().as_ref() == Some(place) {
            return;
        }
        self.notice.set(None);
        self.problem.set(None);
        if left.is_none_or(|left| left.path != place.path) {
            self.secret.set(None);
        }
    }

    pub fn reload(self) {
        self.reloads.update(|count| *count += 1);
    }

    pub fn go(self, next: Place) {
        let here = self.place.get_untracked();
        if here.section() == next.section() {
            self.reload();
        }
        let scroll = here.path != next.path;
        self.navigate.run((next, scroll));
    }

    pub fn send(self, fields: Fields) {
        if self.is_sending.get_untracked() {
            return;
        }
        self.is_sending.set(true);
        self.notice.set(None);
        self.problem.set(None);
        let place = self.place.get_untracked();
        spawn_local(async move {
            let answer = doors::submit(Submission { place, fields }).await;
            match answer {
                Ok(outcome) if outcome.notice == Some(Notice::Left) => _ = window().location().assign(&outcome.url()),
                Ok(outcome) => self.arrive(outcome),
                Err(problem) => self.refuse(problem),
            }
        });
    }

    /// The form stays locked until the next screen has replaced it.
    fn arrive(self, Outcome { next, notice, secret }: Outcome) {
        self.notice.set(notice);
        if secret.is_some() || next.path != self.place.read_untracked().path {
            self.secret.set(secret);
        }
        self.land(next);
    }

    /// Goes to `next`, taking along what the last form came to.
    fn land(self, next: Place) {
        self.landing.set_value((next != self.place.get_untracked()).then(|| next.clone()));
        self.go(next);
    }

    fn refuse(self, problem: Problem) {
        self.is_sending.set(false);
        match problem.status() {
            401 => start_over(),
            _ if problem.is_repeat() => self.land(self.place.get_untracked().with("panel", "")),
            // The page offered something that is no longer so.
            403 | 404 | 409 => self.reload(),
            _ => {}
        }
        self.problem.set(Some(problem));
    }
}

/// Has the server render this address again, for whoever is signed in now.
pub fn start_over() {
    let _ = window().location().reload();
}
