//! Forms that work before the page is hydrated, and better after.
//!
//! [`ChangeForm`] is used in place of Leptos's `ActionForm`. With no JavaScript, that posts to the server function and
//! is redirected back, which cannot show a secret or keep what was typed. Nor can its address have a path prefix.

use leptos::{ev::SubmitEvent, form::form_data_from_event, prelude::*};
use web_sys::UrlSearchParams;

use super::{focus::takes_focus, link::LinkButton};
use crate::{
    address::{ACCOUNT, Address},
    i18n::t,
    ui_state::{FormAction, Progress, use_ui},
    viewer::use_viewer,
};

#[component]
pub fn Hidden(#[prop(into)] name: String, value: impl ToString) -> impl IntoView {
    hidden_input(name, value.to_string())
}

fn hidden_input(name: String, value: String) -> AnyView {
    view! { <input type="hidden" name=name value=value /> }.into_any()
}

/// A form that calls a server function, whose arguments are its fields. The server does the checking, so that the
/// messages are in the page's language.
#[component]
pub fn ChangeForm(
    action: FormAction,
    #[prop(optional)] class: &'static str,
    /// Whether it has fields to type in, which are not to be lost without a warning.
    #[prop(optional)]
    is_editable: bool,
    children: Children,
) -> impl IntoView {
    let (ui, viewer) = (use_ui(), use_viewer());
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        if is_editable || ui.unsaved.discard_if_confirmed() {
            action.submit.run(event);
        }
    };
    view! {
        <form
            method="post"
            action=move || viewer.href(&ui.address.read())
            class=class
            novalidate
            aria-busy=move || (ui.progress.get() != Progress::Idle).then_some("true")
            on:input=move |_| _ = is_editable.then(|| ui.unsaved.is_edited.set_value(true))
            on:submit=on_submit
        >
            <Hidden name="function" value=action.function />
            <input type="hidden" name="key" value=move || ui.form_key(action.function) />
            {children()}
        </form>
    }
    .into_any()
}

/// A form that is only a button. Its children are its hidden fields.
#[component]
pub fn ActionButton(
    action: FormAction,
    label: String,
    #[prop(default = "button")] class: &'static str,
    #[prop(optional)] disabled: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <ChangeForm action>
            {children()}
            <button class=class disabled=disabled>{label}</button>
        </ChangeForm>
    }
    .into_any()
}

/// A form in the page's flow, which the URL opens.
#[component]
pub fn FormPanel(
    action: FormAction,
    title: String,
    /// The label of its button.
    verb: String,
    /// Where closing it leads.
    back: Address,
    /// For what cannot be undone.
    #[prop(optional)]
    danger: bool,
    #[prop(optional)] disabled: bool,
    children: Children,
) -> impl IntoView {
    let ui = use_ui();
    let is_refused = ui.problem.read_untracked().is_some();
    view! {
        <section class=if danger { "card panel danger" } else { "card panel" } aria-labelledby="panel-title">
            <h2 id="panel-title" tabindex="-1" {..takes_focus(!is_refused)}>{title}</h2>
            <ChangeForm action class="stack" is_editable=true>
                {children()}
                <div class="actions">
                    <button class=if danger { "button danger" } else { "button primary" } disabled=disabled>{verb}</button>
                    <span on:click=move |_| ui.unsaved.discard()>
                        <LinkButton to=back label=t!("cancel") />
                    </span>
                </div>
            </ChangeForm>
        </section>
    }
    .into_any()
}

/// A form whose fields are added to the query of `base`.
#[component]
pub fn SearchForm(
    base: Address,
    label: String,
    /// The id of the list that it narrows.
    list: &'static str,
    children: Children,
) -> impl IntoView {
    let (ui, viewer) = (use_ui(), use_viewer());
    let action = format!("{}{}#{list}", viewer.prefix, base.path);
    let Address { path, parameters } = base.with(ACCOUNT, &viewer.account);
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let data = form_data_from_event(&event).ok();
        if let Some(query) = data.and_then(|data| UrlSearchParams::new_with_str_sequence_sequence(&data).ok()) {
            ui.go(&Address::new(&path, &String::from(query.to_string())).of_page());
        }
    };
    view! {
        <form method="get" action=action class="toolbar" role="search" aria-label=label autocomplete="off" on:submit=on_submit>
            {children()}
            {parameters.into_iter().map(|(name, value)| hidden_input(name, value)).collect_view()}
        </form>
    }
    .into_any()
}
