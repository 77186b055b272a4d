//! The event log: the workspace's events, or one of them.

mod erasure;
mod event;
pub mod list;

use leptos::prelude::*;

use self::{event::OneEvent, list::EventList};
use super::delivery_state::{POLLS, until_next_attempt};
use crate::{
    components::{
        heading::Message,
        link::LinkButton,
        loading::{load_page, reload_after},
    },
    i18n::t,
    page_data::{EventLog, ShownEvents},
    queries::EventsQuery,
    server_fns::events::show_events,
    ui_state::use_query,
};

#[component]
pub fn EventsPage() -> impl IntoView {
    load_page(use_query(), show_events, |query: EventsQuery, EventLog { rules, shown, read_at }| match shown {
        ShownEvents::List(events) => view! { <EventList query events rules /> }.into_any(),
        ShownEvents::One(detail, endpoints) => {
            let wait = detail.deliveries.iter().filter_map(|it| until_next_attempt(&it.delivery, read_at)).min();
            if let Some(wait) = wait.filter(|_| rules.is_open && query.panel.is_none()) {
                Effect::new(move || reload_after(wait.clamp(POLLS.0, POLLS.1), || ()));
            }
            view! { <OneEvent query detail endpoints rules /> }.into_any()
        }
        ShownEvents::Gone => view! {
            <Message title=t!("event-gone-title") text=t!("event-gone")>
                <LinkButton to=query.list() label=t!("events-show-all") class="button primary" />
            </Message>
        }
        .into_any(),
    })
}
