use leptos::prelude::*;

use crate::{
    address::Address,
    i18n::t,
    ui_state::use_ui,
    viewer::{href, use_viewer},
};

/// A link that looks like a button. While it is disabled it is a button, since a link cannot be that.
#[component]
pub fn LinkButton(
    to: Address,
    label: String,
    #[prop(default = "button")] class: &'static str,
    #[prop(optional)] disabled: bool,
    /// The id of the element to bring into view there.
    #[prop(optional)]
    fragment: Option<&'static str>,
) -> impl IntoView {
    if disabled {
        return view! { <button type="button" class=class disabled>{label}</button> }.into_any();
    }
    let href = href(&to) + &fragment.map(|id| format!("#{id}")).unwrap_or_default();
    view! { <a class=class href=href data-noscroll>{label}</a> }.into_any()
}

/// Opens a form that makes a secret. One that is on show must be acknowledged first.
#[component]
pub fn AddButton(to: Address, label: String, #[prop(optional)] disabled: bool) -> impl IntoView {
    let ui = use_ui();
    move || {
        let disabled = disabled || ui.unsaved.secret.read().is_some();
        view! { <LinkButton to=to.clone() label=label.clone() class="button primary" disabled /> }
    }
}

/// The way back to the adopter's application, if it gave one.
#[component]
pub fn ReturnLink(#[prop(optional)] class: &'static str) -> impl IntoView {
    let viewer = use_viewer();
    let link = |url| view! { <a class=class href=url target="_top">{return_label(viewer.is_from_console)}</a> };
    viewer.return_url.clone().map(link).into_any()
}

pub fn return_label(is_to_console: bool) -> String {
    if is_to_console { t!("return-to-console") } else { t!("return") }
}
