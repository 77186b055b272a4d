use leptos::prelude::*;

use super::code::copy_button;
use crate::{
    desk::desk,
    submission::{Intent, ShownSecret},
    words::t,
};

/// Shows the secret that the last form gave, until it is acknowledged or the page is left.
pub fn shown_secret() -> AnyView {
    let desk = desk();
    (move || desk.secret.get().map(panel)).into_any()
}

fn panel(ShownSecret { value, from, can_be_read_again, then }: ShownSecret) -> AnyView {
    let (desk, action, value) = (desk(), then.path.clone(), value.expose().to_owned());
    let (title, verb) = match from {
        Intent::CreateKey => (t!("secret-key-title"), t!("secret-key-saved")),
        Intent::Reveal => (t!("secret-revealed-title"), t!("secret-hide")),
        Intent::Rotate => (t!("secret-rotated-title"), t!("secret-saved")),
        _ => (t!("secret-created-title"), t!("secret-saved")),
    };
    let acknowledge = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        desk.secret.set(None);
        desk.go(then.clone());
    };
    view! {
        <section class="card panel secret" aria-labelledby="secret-title">
            <h2 id="secret-title" tabindex="-1" autofocus>{title}</h2>
            <p>{if can_be_read_again { t!("secret-readable") } else { t!("secret-once") }}</p>
            <div class="secret-value">
                <code id="secret-value">{value.clone()}</code>
                {copy_button("secret-value".into(), value)}
            </div>
            <form method="get" action=action on:submit=acknowledge>
                <button class="button primary">{verb}</button>
            </form>
        </section>
    }
    .into_any()
}
