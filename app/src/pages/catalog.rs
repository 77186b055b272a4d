//! Each event type with an example, beside the code that verifies a delivery.

use leptos::prelude::*;

use super::heading;
use crate::{
    components::{
        code::{code_block, indented},
        listing::badge,
    },
    screens::{Catalog, EventChoice},
    words::t,
};

const VERIFIER: &str = include_str!("verifier.mjs");

pub fn page(Catalog { header_prefix, events }: Catalog) -> AnyView {
    let header = format!("{header_prefix}-Signature");
    let verifier = VERIFIER.trim_end().replace("prefix-signature", &header.to_lowercase());
    view! {
        {heading(t!("catalog-title"), t!("catalog-lead"), ().into_any())}
        <div class="catalog">
            <div class="card flush">{events.into_iter().enumerate().map(event).collect_view()}</div>
            <section class="card verify" aria-labelledby="verify-title">
                <h2 id="verify-title">{t!("verify-title")}</h2>
                <p>{t!("verify-lead", header = header)}</p>
                {code_block("verifier".into(), "Node.js".into(), verifier.clone(), verifier)}
                <p class="hint">{t!("verify-standard")}</p>
            </section>
        </div>
    }
    .into_any()
}

fn event((at, (event, example)): (usize, (EventChoice, String))) -> AnyView {
    let (caption, shown) = (t!("catalog-example", name = &event.name), indented(&example));
    view! {
        <details class="event" open=at == 0>
            <summary>
                <code>{event.name}</code>
                {event.batched.then(|| badge("quiet", t!("catalog-batched")))}
                <span class="aside">{event.description}</span>
            </summary>
            {code_block(format!("example-{at}"), caption, shown, example)}
        </details>
    }
    .into_any()
}
