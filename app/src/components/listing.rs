//! What lists have in common: their tables, their pages, and what they show in place of rows.

use carteiro_model::Refusal;
use leptos::prelude::*;

use super::link::LinkButton;
use crate::{
    address::Address,
    i18n::{language, t},
    page_data::Cursors,
};

/// The start of a list that has no heading to be seen. Turning its page leads here.
#[component]
pub fn ListStart(id: &'static str, title: String) -> impl IntoView {
    view! { <h2 id=id class="unseen list-start" tabindex="-1">{title}</h2> }.into_any()
}

#[component]
pub fn Pager(
    cursors: Cursors,
    /// The list's first page.
    first: Address,
    /// The id of the list's heading.
    list: &'static str,
    #[prop(default = t!("page-next"))] next_label: String,
) -> impl IntoView {
    let Cursors { previous, next } = cursors;
    let (is_first, is_last) = (previous.is_none(), next.is_none());
    if is_first && is_last {
        return ().into_any();
    }
    let page =
        |cursor: Option<String>| cursor.into_iter().fold(first.clone(), |page, cursor| page.with("cursor", cursor));
    let (previous, next) = (page(previous.and_then(|previous| previous.cursor)), page(next));
    view! {
        <nav class="pager" aria-labelledby=list>
            <LinkButton to=previous label=t!("page-previous") class="button small" fragment=list disabled=is_first />
            <LinkButton to=next label=next_label class="button small" fragment=list disabled=is_last />
        </nav>
    }
    .into_any()
}

/// What stands in a list's place. Its children are the way on from there.
#[component]
pub fn EmptyList(title: String, text: String, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <div class="blank">
            <p class="blank-title">{title}</p>
            <p>{text}</p>
            {children.map(|children| children())}
        </div>
    }
    .into_any()
}

/// For a search, filter or cursor that was refused.
#[component]
pub fn RefusedQuery(refusal: Refusal, start: Address) -> impl IntoView {
    view! {
        <div role="alert">
            <EmptyList title=t!("list-refused") text=language().reason(&refusal.reason)>
                <LinkButton to=start label=t!("list-start-again") />
            </EmptyList>
        </div>
    }
    .into_any()
}

#[component]
pub fn Badge(tone: &'static str, label: String) -> impl IntoView {
    view! { <span class=format!("badge {tone}")>{label}</span> }.into_any()
}

#[component]
pub fn Table(class: &'static str, label: String, columns: Vec<String>, rows: Vec<AnyView>) -> impl IntoView {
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

/// On a narrow screen a table's rows become cards, and each cell shows its column's name.
#[component]
pub fn Cell(column: String, class: &'static str, children: Children) -> impl IntoView {
    view! { <td data-label=column class=class>{children()}</td> }.into_any()
}

/// One entry of a `<dl>`.
#[component]
pub fn Fact(term: String, children: Children) -> impl IntoView {
    view! { <div><dt>{term}</dt><dd>{children()}</dd></div> }.into_any()
}

#[component]
pub fn Names(names: Vec<String>) -> impl IntoView {
    let items: Vec<_> = names.into_iter().map(|name| view! { <li><code>{name}</code></li> }).collect();
    view! { <ul class="names">{items}</ul> }.into_any()
}
