use leptos::{html::Details, prelude::*};

use crate::ui_state::use_ui;

/// A part of the form that stays closed for those who do not use it. It opens to show a refusal, and never closes by
/// itself.
#[component]
pub fn Section(
    title: String,
    is_used: bool,
    /// How the names of its fields begin.
    fields: &'static [&'static str],
    children: Children,
) -> impl IntoView {
    let (ui, details) = (use_ui(), NodeRef::<Details>::new());
    let is_inside = |field: &str| fields.iter().any(|start| field.starts_with(start));
    let is_refused = move || ui.refusals().iter().any(|refusal| refusal.field.as_deref().is_some_and(is_inside));
    Effect::new(move || {
        if let Some(details) = details.get().filter(|_| is_refused()) {
            details.set_open(true);
        }
    });
    view! {
        <details class="advanced" node_ref=details open=is_used || is_refused()>
            <summary>{title}</summary>
            <div class="stack">{children()}</div>
        </details>
    }
    .into_any()
}
