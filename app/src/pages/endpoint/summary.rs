use carteiro_model::Endpoint;
use leptos::prelude::*;

use crate::{
    components::{
        form::{Action, link_button, sheet},
        listing::{fact, names},
        time::time,
    },
    place::Place,
    screens::Choices,
    submission::Intent,
    words::t,
};

/// How the endpoint is set up.
pub fn summary(endpoint: &Endpoint, choices: &Choices) -> AnyView {
    let (base, is_open) = (Place::of_endpoint(endpoint.id), sheet().is_open);
    let events = if endpoint.events.is_empty() { t!("events-all").into_any() } else { names(endpoint.events.clone()) };
    let pace = match endpoint.rate_limit {
        Some(rate) => t!("pace-limited", count = endpoint.max_concurrency, rate = rate),
        None => t!("pace", count = endpoint.max_concurrency),
    };
    let reveal =
        || view! { <Action intent=Intent::Reveal><button class="button small">{t!("reveal")}</button></Action> };
    let secret = view! {
        <div class="actions">
            {choices.secret_readable.then(reveal)}
            {link_button(base.with("panel", "rotate"), t!("rotate"), "button small", is_open)}
        </div>
    };
    view! {
        <section class="card" aria-labelledby="summary-title">
            <div class="card-head">
                <h2 id="summary-title">{t!("summary-title")}</h2>
                {link_button(base.with("panel", "delete"), t!("delete"), "button small warning", true)}
            </div>
            <dl class="facts">
                {fact(t!("field-events"), events)}
                {(choices.environments.len() > 1).then(|| fact(t!("field-environment"), names([endpoint.environment.to_string()])))}
                {fact(t!("summary-pace"), pace)}
                {(!endpoint.headers.is_empty()).then(|| fact(t!("field-headers"), names(endpoint.headers.keys().cloned())))}
                {fact(t!("summary-secret"), secret)}
                {fact(t!("column-created"), time(endpoint.created_at))}
            </dl>
        </section>
    }
    .into_any()
}
