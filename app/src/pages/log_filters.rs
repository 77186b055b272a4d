//! The search box and the filters that both logs have.

use carteiro_model::profile::TEST_EVENT;
use leptos::prelude::*;

use crate::{
    address::Address,
    components::{field::Select, form::SearchForm, time_field::TimeField},
    i18n::t,
    page_data::EventChoice,
    queries::LogFilter,
};

/// Its children are the log's own filters.
#[component]
pub fn LogFilters(
    base: Address,
    list: &'static str,
    filter: LogFilter,
    events: Vec<EventChoice>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let LogFilter { search, event_type, start, end } = filter;
    let mut types: Vec<_> = events.into_iter().map(|event| event.name).chain([TEST_EVENT.into()]).collect();
    // A log can hold a type that has left the catalog.
    types.extend(event_type.clone().filter(|chosen| !types.contains(chosen)));
    let types = types.into_iter().map(|name| (name.clone(), name)).collect();
    view! {
        <SearchForm base label=t!("filters") list>
            <div class="filters">
                <input type="search" name="search" value=search.unwrap_or_default() aria-label=t!("search") placeholder=t!("log-search") spellcheck="false" autocapitalize="off" />
                <Select name="type" label=t!("filter-type") any=t!("filter-any-type") options=types chosen=event_type />
                {children.map(|children| children())}
            </div>
            <div class="filters">
                <TimeField name="start" offset_name="startOffset" label="filter-start" typed=start />
                <TimeField name="end" offset_name="endOffset" label="filter-end" typed=end />
                <button class="button">{t!("filter")}</button>
            </div>
        </SearchForm>
    }
    .into_any()
}
