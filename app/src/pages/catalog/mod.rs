//! The event types in their groups, beside the code that verifies a delivery.

mod event_type;

use event_type::event_type;
use leptos::prelude::*;

use crate::{
    address::{Address, Section},
    components::{code::CodeBlock, form::SearchForm, heading::Heading, listing::EmptyList, loading::load_page},
    i18n::t,
    page_data::{Catalog, Verifier},
    queries::CatalogQuery,
    server_fns::catalog::show_catalog,
    type_groups::{Group, SHORT_LIST, grouped},
    ui_state::use_query,
    viewer::href,
};

#[component]
pub fn CatalogPage() -> impl IntoView {
    load_page(use_query(), show_catalog, |query: CatalogQuery, catalog| {
        let here = Section::Catalog.address();
        let (base, fields) = (here.clone(), search_fields(&query, &catalog));
        let search =
            fields.map(|fields| view! { <SearchForm base label=t!("types-search") list="types">{fields}</SearchForm> });
        view! {
            <Heading title=t!("catalog-title") lead=t!("catalog-lead") />
            {search}
            {content(catalog, &query, &here, &href)}
        }
        .into_any()
    })
}

/// `None` for a catalog that is too short to need them.
pub fn search_fields(query: &CatalogQuery, catalog: &Catalog) -> Option<AnyView> {
    let search = query.search.clone().or((catalog.events.len() > SHORT_LIST).then(String::new))?;
    let fields = view! {
        <input type="search" name="search" value=search aria-label=t!("types-search") placeholder=t!("types-search") spellcheck="false" autocapitalize="off" />
        <button class="button">{t!("search")}</button>
    };
    Some(fields.into_any())
}

/// What Settings and the public page have in common. `here` is the page, with no search and no type open.
pub fn content(catalog: Catalog, query: &CatalogQuery, here: &Address, href: &dyn Fn(&Address) -> String) -> AnyView {
    let Catalog { events, is_empty, verifier } = catalog;
    let (is_long, searched) =
        (events.len() > SHORT_LIST, query.search.iter().fold(here.clone(), |page, it| page.with("search", it)));
    let first = events.first().filter(|_| !is_long).map(|(event, _)| event.name.clone());
    let opened = query.event_type.clone().or(first);
    let none = events.is_empty().then(|| match is_empty {
        true => view! { <EmptyList title=t!("catalog-empty-title") text=t!("catalog-empty") /> }.into_any(),
        false => {
            let all = href(here);
            view! { <EmptyList title=t!("types-none-found") text=t!("catalog-search-hint")><a class="button" href=all>{t!("catalog-show-all")}</a></EmptyList> }.into_any()
        }
    });
    let groups = grouped(events, |(event, _)| &event.name).into_iter().map(|Group { prefix, items }| {
        let has_opened = items.iter().any(|(event, _)| Some(&event.name) == opened.as_ref());
        let (title, count) = (if prefix.is_empty() { t!("types-other") } else { format!("{prefix}*") }, items.len());
        let rows = items.into_iter().map(|(event, detail)| {
            let (is_open, link) =
                (Some(&event.name) == opened.as_ref(), href(&searched.clone().with("type", &event.name)));
            event_type(event, detail, is_open, link)
        });
        view! {
            <details class="type-group" open=!is_long || has_opened || query.search.is_some()>
                <summary><strong>{title}</strong><span>{t!("type-count", count = count)}</span></summary>
                {rows.collect_view()}
            </details>
        }
    });
    let Verifier { header, code, is_standard } = verifier;
    view! {
        <div class="catalog">
            <div class="card flush" id="types" tabindex="-1">{none}{groups.collect_view()}</div>
            <section class="card verify" aria-labelledby="verify-title">
                <h2 id="verify-title">{t!("verify-title")}</h2>
                <p>{t!("verify-lead", header = header)}</p>
                <CodeBlock id="verifier" caption="Node.js" shown=code.clone() exact=code />
                <p class="hint">{if is_standard { t!("verify-libraries") } else { t!("verify-standard") }}</p>
            </section>
        </div>
    }
    .into_any()
}
