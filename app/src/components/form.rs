//! Forms that work before the page is hydrated, and better after.

use js_sys::Array;
use leptos::{ev::SubmitEvent, prelude::*};
use web_sys::{FormData, HtmlFormElement};

use crate::{
    desk::desk,
    place::{Fields, Place},
    screens::Sheet,
    submission::Intent,
    viewer::Viewer,
    words::t,
};

pub fn sheet() -> Sheet {
    expect_context()
}

fn take_over(event: &SubmitEvent) -> Fields {
    event.prevent_default();
    let data = FormData::new_with_form(&event_target::<HtmlFormElement>(event));
    let entries = data.into_iter().flat_map(|data| data.entries()).flatten().map(|entry| Array::from(&entry));
    Fields(entries.filter_map(|entry| entry.get(0).as_string().zip(entry.get(1).as_string())).collect())
}

#[component]
pub fn Hidden(name: &'static str, #[prop(into)] value: String) -> impl IntoView {
    view! { <input type="hidden" name=name value=value /> }.into_any()
}

/// A form that changes something. The server does the checking, so that its messages are in the page's language.
#[component]
pub fn Action(intent: Intent, #[prop(optional)] class: &'static str, children: Children) -> impl IntoView {
    let (desk, sheet, viewer) = (desk(), sheet(), expect_context::<Viewer>());
    view! {
        <form
            method="post"
            action=sheet.place.to_string()
            class=class
            novalidate
            aria-busy=move || desk.is_sending.get().then_some("true")
            on:submit=move |event| desk.send(take_over(&event))
        >
            <Hidden name="intent" value=intent.name() />
            <Hidden name="workspace" value=viewer.workspace.to_string() />
            <Hidden name="key" value=sheet.form_key />
            {children()}
        </form>
    }
    .into_any()
}

/// A form that is only a button.
pub fn action_button(intent: Intent, label: String, is_allowed: bool) -> AnyView {
    view! {
        <Action intent>
            <button class="button" disabled=!is_allowed>{label}</button>
        </Action>
    }
    .into_any()
}

/// A form whose fields become the query of `place`.
#[component]
pub fn Query(place: Place, class: &'static str, label: String, children: Children) -> impl IntoView {
    let (desk, action) = (desk(), place.path.clone());
    let go = move |event| {
        let fields = take_over(&event).0;
        desk.go(fields.into_iter().fold(place.clone(), |place, (name, value)| place.with(&name, value)));
    };
    view! {
        <form method="get" action=action class=class role="search" aria-label=label autocomplete="off" on:submit=go>
            {children()}
        </form>
    }
    .into_any()
}

/// A link that looks like a button. While it is not allowed it is a disabled button, since a link cannot be disabled.
pub fn link_button(place: Place, label: String, class: &'static str, is_allowed: bool) -> AnyView {
    if is_allowed {
        view! { <a class=class href=place.to_string() data-noscroll>{label}</a> }.into_any()
    } else {
        view! { <button type="button" class=class disabled>{label}</button> }.into_any()
    }
}

/// A form in the page's flow, which the URL opens.
#[component]
pub fn Panel(
    title: String,
    intent: Intent,
    /// The label of its button.
    verb: String,
    /// Where closing it leads.
    back: Place,
    /// For what cannot be undone.
    #[prop(optional)]
    danger: bool,
    #[prop(default = true)] is_allowed: bool,
    children: Children,
) -> impl IntoView {
    let takes_focus = desk().typed.read_value().is_none();
    view! {
        <section class=if danger { "card panel danger" } else { "card panel" } aria-labelledby="panel-title">
            <h2 id="panel-title" tabindex="-1" autofocus=takes_focus>{title}</h2>
            <Action intent class="stack">
                {children()}
                <div class="actions">
                    <button class=if danger { "button danger" } else { "button primary" } disabled=!is_allowed>
                        {verb}
                    </button>
                    {link_button(back, t!("cancel"), "button", true)}
                </div>
            </Action>
        </section>
    }
    .into_any()
}
