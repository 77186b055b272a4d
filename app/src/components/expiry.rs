//! When a key stops working.

use carteiro_model::Timestamp;
use leptos::prelude::*;

use super::{
    field::{Choice, FieldGroup},
    time::sentence_at,
};
use crate::i18n::t;

const DAYS: [u16; 4] = [1, 30, 90, 365];

/// Its value is a number of days, or 0 for never.
#[component]
pub fn ExpiryField(chosen: u16) -> impl IntoView {
    let choice = move |days: u16| {
        let label = t!("key-expiry-after", days = days);
        view! { <Choice kind="radio" name="days" value=days.to_string() checked=days == chosen label /> }
    };
    view! {
        <FieldGroup field="days" label=t!("key-expiry")>
            <div class="choices beside">{[0].into_iter().chain(DAYS).map(choice).collect_view()}</div>
        </FieldGroup>
    }
    .into_any()
}

pub fn expiry_note(expires_at: Option<Timestamp>) -> AnyView {
    expires_at.map(|time| view! { <span class="aside">{sentence_at("valid-until", time)}</span> }).into_any()
}
