//! What lists have in common: their pages, and what they show in place of rows.

use carteiro_model::Refusal;
use leptos::prelude::*;

use super::form::link_button;
use crate::{
    place::Place,
    words::{language, t},
};

/// How many earlier pages the URL remembers. Before those, going back leads to the first.
const TRAIL: usize = 12;

/// `first` is the list's first page. Cursors only lead on, so the URL carries those of the pages behind it.
pub fn pager(here: &Place, first: &Place, next_cursor: Option<String>, next_label: String) -> AnyView {
    let cursor = here.get("cursor");
    if cursor.is_none() && next_cursor.is_none() {
        return ().into_any();
    }
    let behind: Vec<_> = here.get("back").into_iter().flat_map(|trail| trail.split('.')).collect();
    let previous = match behind.split_last() {
        Some((last, rest)) => first.with("cursor", last).with("back", rest.join(".")),
        None => first.clone(),
    };
    let trail: Vec<_> = behind.iter().copied().chain(cursor).collect();
    let trail = trail[trail.len().saturating_sub(TRAIL)..].join(".");
    let has_next = next_cursor.is_some();
    let next = first.with("cursor", next_cursor.unwrap_or_default()).with("back", trail);
    view! {
        <nav class="pager" aria-label=t!("pages")>
            {link_button(previous, t!("page-previous"), "button small", cursor.is_some())}
            {link_button(next, next_label, "button small", has_next)}
        </nav>
    }
    .into_any()
}

/// What stands in a list's place, with the way on from there.
pub fn blank(title: String, text: String, next_step: AnyView) -> AnyView {
    view! {
        <div class="blank">
            <p class="blank-title">{title}</p>
            <p>{text}</p>
            {next_step}
        </div>
    }
    .into_any()
}

/// For a search, filter or cursor that was refused.
pub fn refused_query(refusal: &Refusal, start: Place) -> AnyView {
    let start_again = link_button(start, t!("list-start-again"), "button", true);
    view! { <div role="alert">{blank(t!("list-refused"), language().reason(&refusal.reason), start_again)}</div> }
        .into_any()
}

pub fn badge(tone: &'static str, label: String) -> AnyView {
    view! { <span class=format!("badge {tone}")>{label}</span> }.into_any()
}

/// On a narrow screen a table's rows become cards, and each cell shows its column's name.
pub fn cell(label: String, class: &'static str, content: impl IntoAny) -> AnyView {
    view! { <td data-label=label class=class>{content.into_any()}</td> }.into_any()
}

pub fn table(class: &'static str, label: String, columns: Vec<String>, rows: Vec<AnyView>) -> AnyView {
    view! {
        <table class=class aria-label=label>
            <thead>
                <tr>{columns.into_iter().map(|column| view! { <th scope="col">{column}</th> }).collect_view()}</tr>
            </thead>
            <tbody>{rows}</tbody>
        </table>
    }
    .into_any()
}

/// One entry of a `<dl>`.
pub fn fact(term: String, value: impl IntoAny) -> AnyView {
    view! { <div><dt>{term}</dt><dd>{value.into_any()}</dd></div> }.into_any()
}

pub fn names(names: impl IntoIterator<Item = String>) -> AnyView {
    let items: Vec<_> = names.into_iter().map(|name| view! { <li><code>{name}</code></li> }).collect();
    view! { <ul class="names">{items}</ul> }.into_any()
}
