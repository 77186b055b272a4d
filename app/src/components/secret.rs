use leptos::{ev::MouseEvent, prelude::*};

use super::{
    code::CopyButton,
    focus::{after_render, focus, takes_focus},
};
use crate::{
    address::Address,
    i18n::t,
    outcome::{SecretKind, ShownSecret},
    ui_state::use_ui,
    viewer::href,
};

/// Shows the secret that the last form gave, until it is acknowledged. That leads to `then`.
#[component]
pub fn SecretPanel(secret: ShownSecret, then: Address) -> impl IntoView {
    let (ui, value) = (use_ui(), secret.value.expose().to_owned());
    let (title, verb) = match secret.kind {
        SecretKind::Created { .. } => (t!("secret-created-title"), t!("secret-saved")),
        SecretKind::Rotated { .. } => (t!("secret-rotated-title"), t!("secret-saved")),
        SecretKind::Revealed => (t!("secret-revealed-title"), t!("secret-hide")),
        SecretKind::ApiKey => (t!("secret-key-title"), t!("secret-key-saved")),
        SecretKind::Invitation { .. } => (t!("invited-title"), t!("invited-done")),
    };
    let advice = match secret.kind {
        SecretKind::Invitation { is_mailed: true } => t!("invited-mailed"),
        SecretKind::Invitation { is_mailed: false } => t!("invited-not-mailed"),
        kind if kind.is_shown_once() => t!("secret-once"),
        _ => t!("secret-readable"),
    };
    Effect::new(|| after_render(|| _ = focus("#secret-title")));
    let acknowledge = move |_: MouseEvent| {
        ui.unsaved.discard();
        after_render(|| _ = focus("main h1"));
    };
    view! {
        <section class="card panel secret" aria-labelledby="secret-title">
            <h2 id="secret-title" tabindex="-1" {..takes_focus(true)}>{title}</h2>
            <p>{advice}</p>
            <div class="secret-value">
                <code id="secret-value">{value.clone()}</code>
                <CopyButton text=value shown_in="secret-value".into() />
            </div>
            <div><a class="button primary" href=href(&then) on:click=acknowledge>{verb}</a></div>
        </section>
    }
    .into_any()
}
