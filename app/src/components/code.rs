//! Text that people copy.

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen_futures::JsFuture;

use crate::{i18n::t, ui_state::UiState};

/// Browsers offer the clipboard only over HTTPS and on localhost, and may refuse it even there, as in a frame.
async fn copy(text: &str) -> bool {
    window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok()
}

fn select(id: &str) -> Option<()> {
    window().get_selection().ok()??.select_all_children(document().get_element_by_id(id)?.as_ref()).ok()
}

/// It appears once the page is hydrated, since it cannot work before.
#[component]
pub fn CopyButton(
    text: String,
    /// The element that shows the text, which is selected if it cannot be copied.
    shown_in: String,
    #[prop(optional_no_strip)] label: Option<String>,
) -> impl IntoView {
    // The public catalog has no such state, and is never hydrated.
    let (ui, was_copied) = (use_context::<UiState>(), RwSignal::new(None));
    let on_click = move |_| {
        let (text, shown_in) = (text.clone(), shown_in.clone());
        spawn_local(async move {
            let is_copied = copy(&text).await;
            if !is_copied {
                select(&shown_in);
            }
            was_copied.set(Some(is_copied));
        });
    };
    let label = move || match was_copied.get() {
        None => label.clone().unwrap_or_else(|| t!("copy")),
        Some(true) => t!("copied"),
        Some(false) => t!("copy-failed"),
    };
    view! {
        <button type="button" class="button small copy" hidden=move || ui.is_none_or(|ui| !ui.is_hydrated.get()) aria-live="polite" on:click=on_click>
            {label}
        </button>
    }
    .into_any()
}

#[component]
pub fn CodeBlock(
    #[prop(into)] id: String,
    #[prop(into)] caption: String,
    shown: String,
    /// What copying gives, which may be laid out differently from what is shown.
    exact: String,
    #[prop(optional)] copy_label: Option<String>,
) -> impl IntoView {
    view! {
        <div class="code">
            <div class="code-head">
                <span>{caption.clone()}</span>
                <CopyButton text=exact shown_in=id.clone() label=copy_label />
            </div>
            <pre id=id tabindex="0" role="group" aria-label=caption><code>{shown}</code></pre>
        </div>
    }
    .into_any()
}
