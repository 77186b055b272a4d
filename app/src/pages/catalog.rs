//! Each event type with an example, beside the code that verifies a delivery.

use leptos::prelude::*;

use crate::{
    components::{
        code::{CodeBlock, indented},
        heading::Heading,
        listing::Badge,
        loading::load_page,
    },
    i18n::t,
    page_data::{Catalog, EventChoice},
    server_fns::catalog::show_catalog,
};

const VERIFIER: &str = include_str!("verifier.mjs");

#[component]
pub fn CatalogPage() -> impl IntoView {
    load_page(Memo::new(|_| ()), |()| show_catalog(), |(), catalog| view! { <Content catalog /> }.into_any())
}

#[component]
fn Content(catalog: Catalog) -> impl IntoView {
    let header = format!("{}-Signature", catalog.header_prefix);
    let verifier = VERIFIER.trim_end().replace("prefix-signature", &header.to_lowercase());
    let events = catalog.events.into_iter().enumerate();
    view! {
        <Heading title=t!("catalog-title") lead=t!("catalog-lead") />
        <div class="catalog">
            <div class="card flush">
                {events.map(|(index, (event, example))| view! { <EventType index event example /> }).collect_view()}
            </div>
            <section class="card verify" aria-labelledby="verify-title">
                <h2 id="verify-title">{t!("verify-title")}</h2>
                <p>{t!("verify-lead", header = header)}</p>
                <CodeBlock id="verifier" caption="Node.js" shown=verifier.clone() exact=verifier />
                <p class="hint">{t!("verify-standard")}</p>
            </section>
        </div>
    }
}

#[component]
fn EventType(index: usize, event: EventChoice, example: String) -> impl IntoView {
    let (caption, shown) = (t!("catalog-example", name = &event.name), indented(&example));
    let badges = [
        event.batched.then(|| t!("catalog-batched")),
        event.is_live_only.then(|| t!("catalog-live-only")),
        event.only_at_creation.then(|| t!("catalog-at-creation")),
    ];
    view! {
        <details class="event" open=index == 0>
            <summary>
                <code>{event.name}</code>
                {badges.into_iter().flatten().map(|label| view! { <Badge tone="quiet" label /> }).collect_view()}
                <span class="aside">{event.description}</span>
            </summary>
            <CodeBlock id=format!("example-{index}") caption shown exact=example />
        </details>
    }
    .into_any()
}
