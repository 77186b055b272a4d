//! Fields, with their labels, hints and refusals tied to them for screen readers.

use leptos::prelude::*;

use crate::{desk::desk, problem::Problem, words::language};

/// The values that a refused form had under `name`, or else `initial`.
pub fn typed_or(name: &str, initial: Vec<String>) -> Vec<String> {
    desk().typed.read_value().as_ref().map_or(initial, |typed| typed.all(name).map(str::to_owned).collect())
}

/// The sentence of the last refusal, while that is about `name`.
pub fn refusal_of(name: &'static str) -> Signal<Option<String>> {
    let (desk, language) = (desk(), language());
    Signal::derive(move || {
        let problem = desk.problem.read();
        let problem = problem.as_ref().filter(|problem| problem.field() == Some(name));
        problem.and_then(Problem::reason).map(|reason| language.reason(reason))
    })
}

fn notes(name: &'static str, hint: Option<String>, refusal: Signal<Option<String>>) -> AnyView {
    view! {
        <div id=format!("{name}-notes") class="notes">
            {move || refusal.get().map(|sentence| view! { <p class="refusal" role="alert">{sentence}</p> })}
            {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
        </div>
    }
    .into_any()
}

#[component]
pub fn TextField(
    name: &'static str,
    #[prop(into)] label: Signal<String>,
    #[prop(optional, into)] value: Signal<String>,
    #[prop(optional)] hint: Option<String>,
    #[prop(default = "text")] kind: &'static str,
    /// Which keyboard a phone shows.
    #[prop(optional)]
    keyboard: Option<&'static str>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    let (refusal, typed) = (refusal_of(name), typed_or(name, Vec::new()).pop());
    view! {
        <div class="field">
            <label for=name>{move || label.get()}</label>
            <input
                id=name
                name=name
                type=kind
                value=move || typed.clone().unwrap_or_else(|| value.get())
                inputmode=keyboard
                placeholder=placeholder
                required=required
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                autofocus=refusal.read_untracked().is_some()
                aria-invalid=move || refusal.read().is_some().then_some("true")
                aria-describedby=format!("{name}-notes")
            />
            {notes(name, hint, refusal)}
        </div>
    }
    .into_any()
}

/// Several controls that are checked as one field.
#[component]
pub fn Group(
    name: &'static str,
    label: String,
    #[prop(optional)] hint: Option<String>,
    children: Children,
) -> impl IntoView {
    let refusal = refusal_of(name);
    view! {
        <fieldset
            id=name
            class="field"
            tabindex="-1"
            autofocus=refusal.read_untracked().is_some()
            aria-describedby=format!("{name}-notes")
        >
            <legend>{label}</legend>
            {notes(name, hint, refusal)}
            {children()}
        </fieldset>
    }
    .into_any()
}

/// A checkbox or a radio button, labelled by its value.
pub fn choice(
    kind: &'static str,
    name: &'static str,
    value: String,
    description: String,
    chosen: &[String],
) -> AnyView {
    let label = view! { <code>{value.clone()}</code> }.into_any();
    labelled_choice(kind, name, value, label, description, chosen)
}

pub fn labelled_choice(
    kind: &'static str,
    name: &'static str,
    value: String,
    label: AnyView,
    description: String,
    chosen: &[String],
) -> AnyView {
    let is_chosen = chosen.contains(&value);
    view! {
        <label class="choice">
            <input type=kind name=name value=value checked=is_chosen />
            {label}
            <span>{description}</span>
        </label>
    }
    .into_any()
}
