//! Checkboxes for event types, in groups. A group's own checkbox stands for its wildcard, such as `invoice.*`.

use carteiro_model::profile::wildcard_prefix;
use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::field::Choice;
use crate::{
    i18n::t,
    page_data::EventChoice,
    type_groups::{Group, SHORT_LIST, grouped, matches},
    ui_state::use_ui,
};

/// A choice for each entry of a subscription that `offered` lacks: a wildcard, or a type that has left the catalog.
pub fn unlisted(subscribed: &[String], offered: &[EventChoice]) -> Vec<EventChoice> {
    let choice = |name: &String| {
        let description = if wildcard_prefix(name).is_some() { t!("event-wildcard") } else { t!("event-dropped") };
        EventChoice { name: name.clone(), description, ..EventChoice::default() }
    };
    subscribed.iter().filter(|name| offered.iter().all(|event| event.name != **name)).map(choice).collect()
}

#[component]
pub fn TypePicker(name: &'static str, offered: Vec<EventChoice>, chosen: Vec<String>) -> impl IntoView {
    let is_long = offered.len() > SHORT_LIST;
    let groups = grouped(offered, |event| &event.name).into_iter();
    view! {
        <div class="picker">
            {is_long.then(Search)}
            <div class="subjects">{groups.map(|group| group_view(name, group, &chosen, is_long)).collect_view()}</div>
        </div>
    }
    .into_any()
}

fn group_view(name: &'static str, group: Group<EventChoice>, chosen: &[String], is_long: bool) -> AnyView {
    let Group { prefix, mut items } = group;
    let all = (!prefix.is_empty()).then(|| {
        let (value, is_live_only) = (format!("{prefix}*"), items.iter().all(|event| event.is_live_only));
        let class = if is_live_only { "choice group live-only" } else { "choice group" };
        items.retain(|event| event.name != value);
        let has_batched = items.iter().any(|event| event.batched);
        let description = if has_batched { t!("event-wildcard-but-batched") } else { t!("event-wildcard") };
        view! { <Choice kind="checkbox" name checked=chosen.contains(&value) value description class /> }
    });
    let (count, has_chosen) = (items.len(), items.iter().any(|event| chosen.contains(&event.name)));
    let checkbox = |event: EventChoice| {
        let EventChoice { name: value, description, batched, is_live_only, deprecated, .. } = event;
        let description = if batched { t!("event-batched", description = description) } else { description };
        let description = if deprecated { t!("event-deprecated", description = description) } else { description };
        // The style sheet hides what is `live-only` while `test` is chosen, and marks what the group's checkbox covers.
        let class = match (batched, is_live_only) {
            (false, false) => "choice covered",
            (false, true) => "choice covered live-only",
            (true, false) => "choice",
            (true, true) => "choice live-only",
        };
        view! { <Choice kind="checkbox" name checked=chosen.contains(&value) value description class /> }
    };
    let checkboxes = items.into_iter().map(checkbox).collect_view();
    let members = match is_long && count > 0 {
        true => view! { <details open=has_chosen><summary>{t!("type-count", count = count)}</summary>{checkboxes}</details> }.into_any(),
        false => checkboxes.into_any(),
    };
    let legend = if prefix.is_empty() { t!("types-other") } else { prefix.trim_end_matches('.').into() };
    view! {
        <fieldset class="subject">
            <legend class:unseen=all.is_some()>{legend}</legend>
            {all}
            <div class="members">{members}</div>
        </fieldset>
    }
    .into_any()
}

/// It only hides checkboxes, so those that are ticked are still sent. With no script, the browser's own search opens
/// the groups.
#[component]
fn Search() -> impl IntoView {
    let ui = use_ui();
    let on_input = |event: ev::Event| {
        // Searching changes nothing that could be lost.
        event.stop_propagation();
        if let Ok(Some(picker)) = event_target::<Element>(&event).closest(".picker") {
            show_matching(&picker, &event_target_value(&event));
        }
    };
    let keep_form = |event: ev::KeyboardEvent| _ = (event.key() == "Enter").then(|| event.prevent_default());
    view! {
        <input type="search" hidden=move || !ui.is_hydrated.get() aria-label=t!("types-search") placeholder=t!("types-search") spellcheck="false" autocapitalize="off" on:input=on_input on:keydown=keep_form />
        <p class="hint none-found" role="status" hidden>{t!("types-none-found")}</p>
    }
    .into_any()
}

fn show_matching(picker: &Element, search: &str) {
    let mut has_any = false;
    for group in select_all(picker, ".subject") {
        let mut has_match = false;
        for choice in select_all(&group, ".members .choice") {
            let is_match = matches(&choice.text_content().unwrap_or_default(), search);
            has_match |= is_match;
            _ = choice.toggle_attribute_with_force("hidden", !is_match);
        }
        let is_searching = !search.trim().is_empty();
        _ = group.toggle_attribute_with_force("hidden", is_searching && !has_match);
        for details in select_all(&group, "details") {
            _ = details
                .toggle_attribute_with_force("open", is_searching || !select_all(&details, ":checked").is_empty());
        }
        has_any |= has_match;
    }
    select_all(picker, ".none-found").iter().for_each(|note| _ = note.toggle_attribute_with_force("hidden", has_any));
}

fn select_all(parent: &Element, selector: &str) -> Vec<Element> {
    let Ok(found) = parent.query_selector_all(selector) else { return Vec::new() };
    (0..found.length()).filter_map(|at| found.item(at)?.dyn_into().ok()).collect()
}
