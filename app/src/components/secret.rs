use leptos::prelude::*;

use super::code::copy_button;
use crate::{
    desk::desk,
    submission::{Advice, Intent, ShownSecret},
    words::t,
};

/// Shows the secret that the last form gave, until it is acknowledged or the page is left.
pub fn shown_secret() -> AnyView {
    let desk = desk();
    (move || desk.secret.get().map(panel)).into_any()
}

fn panel(ShownSecret { value, from, advice, then }: ShownSecret) -> AnyView {
    let (desk, action, value) = (desk(), then.path.clone(), value.expose().to_owned());
    let (title, verb) = match from {
        Intent::CreateKey => (t!("secret-key-title"), t!("secret-key-saved")),
        Intent::Invite => (t!("invited-title"), t!("invited-done")),
        Intent::Reveal => (t!("secret-revealed-title"), t!("secret-hide")),
        Intent::Rotate => (t!("secret-rotated-title"), t!("secret-saved")),
        _ => (t!("secret-created-title"), t!("secret-saved")),
    };
    let advice = t!(match advice {
        Advice::ShownOnce => "secret-once",
        Advice::CanBeReadAgain => "secret-readable",
        Advice::AlsoMailed => "invited-mailed",
        Advice::PassItOn => "invited-not-mailed",
    });
    let acknowledge = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        desk.secret.set(None);
        desk.go(then.clone());
    };
    view! {
        <section class="card panel secret" aria-labelledby="secret-title">
            <h2 id="secret-title" tabindex="-1" autofocus>{title}</h2>
            <p>{advice}</p>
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
