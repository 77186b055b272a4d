//! Fields, with their labels, hints and refusals tied to them for screen readers.

use leptos::prelude::*;

use super::focus::takes_focus;
use crate::{i18n::language, ui_state::use_ui};

/// What refusals call the control with this `name`, as `events` for `endpoint[events][]`. It is also the control's id.
fn field_of(name: &str) -> &str {
    name.split(['[', ']']).rfind(|part| !part.is_empty()).unwrap_or(name)
}

/// What the last form's refusals say about one field.
pub fn use_mistakes(field: String) -> Signal<Vec<String>> {
    let (ui, language) = (use_ui(), language());
    Signal::derive(move || {
        let about_it = ui.refusals().into_iter().filter(|refusal| refusal.field.as_ref() == Some(&field));
        about_it.map(|refusal| language.reason(&refusal.reason)).collect()
    })
}

/// A field's mistakes and its hint. Its id is the field's with `-notes` added.
#[component]
pub fn Notes(#[prop(into)] field: String, #[prop(optional_no_strip)] hint: Option<String>) -> impl IntoView {
    let (id, mistakes) = (format!("{field}-notes"), use_mistakes(field));
    let refusal = |sentence: String| view! { <p class="refusal" role="alert">{sentence}</p> };
    view! {
        <div id=id class="notes">
            {move || mistakes.get().into_iter().map(refusal).collect_view()}
            {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
        </div>
    }
    .into_any()
}

/// An input that its field's [`Notes`] describe.
#[component]
pub fn Input(
    #[prop(into)] field: String,
    #[prop(into)] name: String,
    #[prop(into)] value: Signal<String>,
    #[prop(default = "text")] kind: &'static str,
    /// For an input that has no `<label>`.
    #[prop(optional)]
    label: Option<String>,
    /// Which keyboard a phone shows.
    #[prop(optional_no_strip)]
    keyboard: Option<&'static str>,
    #[prop(optional_no_strip)] placeholder: Option<String>,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    let (notes, mistakes) = (format!("{field}-notes"), use_mistakes(field.clone()));
    view! {
        <input
            id=field
            name=name
            type=kind
            value=move || value.get()
            inputmode=keyboard
            placeholder=placeholder
            required=required
            autocomplete="off"
            autocapitalize="off"
            spellcheck="false"
            {..takes_focus(!mistakes.read_untracked().is_empty())}
            aria-label=label
            aria-invalid=move || (!mistakes.read().is_empty()).then_some("true")
            aria-describedby=notes
        />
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
    #[prop(optional)] keyboard: Option<&'static str>,
    #[prop(optional, into)] placeholder: Option<String>,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    let field = field_of(name);
    view! {
        <div class="field">
            <label for=field>{move || label.get()}</label>
            <Input field name value kind keyboard placeholder required />
            <Notes field hint />
        </div>
    }
    .into_any()
}

/// For JSON or PEM.
#[component]
pub fn TextArea(
    name: &'static str,
    label: String,
    value: String,
    #[prop(optional)] hint: Option<String>,
    #[prop(into)] placeholder: String,
) -> impl IntoView {
    let field = field_of(name);
    let mistakes = use_mistakes(field.into());
    view! {
        <div class="field">
            <label for=field>{label}</label>
            <textarea
                id=field
                name=name
                placeholder=placeholder
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                {..takes_focus(!mistakes.read_untracked().is_empty())}
                aria-invalid=move || (!mistakes.read().is_empty()).then_some("true")
                aria-describedby=format!("{field}-notes")
                inner_html=escaped(&value)
            />
            <Notes field hint />
        </div>
    }
    .into_any()
}

/// Leptos does not escape the children of a `<textarea>`, so a text that held `</textarea>` would end it.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// Several controls that are checked as one field.
#[component]
pub fn FieldGroup(
    field: &'static str,
    label: String,
    #[prop(optional)] hint: Option<String>,
    children: Children,
) -> impl IntoView {
    let mistakes = use_mistakes(field.into());
    view! {
        <fieldset
            id=field
            class="field"
            class:invalid=move || !mistakes.read().is_empty()
            tabindex="-1"
            aria-describedby=format!("{field}-notes")
        >
            // A browser would centre a long group that had the focus, which can leave its message off a small screen.
            <legend tabindex="-1" {..takes_focus(!mistakes.read_untracked().is_empty())}>{label}</legend>
            <Notes field hint />
            {children()}
        </fieldset>
    }
    .into_any()
}

/// A checkbox or a radio button.
#[component]
pub fn Choice(
    kind: &'static str,
    name: &'static str,
    #[prop(into)] value: String,
    checked: bool,
    /// By default it is labelled by its value.
    #[prop(optional)]
    label: Option<String>,
    #[prop(optional)] description: String,
    #[prop(default = "choice")] class: &'static str,
) -> impl IntoView {
    let label = label.map_or_else(|| view! { <code>{value.clone()}</code> }.into_any(), String::into_any);
    view! {
        <label class=class>
            <input type=kind name=name value=value checked=checked />
            {label}
            <span>{description}</span>
        </label>
    }
    .into_any()
}

/// A filter. Each option is its value and its text, and `any` is the text of the one that filters nothing.
#[component]
pub fn Select(
    name: &'static str,
    label: String,
    any: String,
    options: Vec<(String, String)>,
    chosen: Option<String>,
) -> impl IntoView {
    let chosen = chosen.unwrap_or_default();
    let option = |(value, text): (String, String)| view! { <option selected=value == chosen value=value.clone()>{text}</option> };
    let options = [(String::new(), any)].into_iter().chain(options).map(option).collect_view();
    view! { <select name=name aria-label=label>{options}</select> }.into_any()
}
