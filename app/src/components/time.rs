//! Times, in the browser's zone once the page is hydrated and in UTC until then. Each one names its zone.

use carteiro_model::Timestamp;
use js_sys::Date;
use leptos::prelude::*;

use crate::{
    i18n::language,
    ui_state::{UiState, use_ui},
};

/// How many minutes the reader's zone is ahead of UTC at `time`.
pub fn offset(ui: UiState, time: Timestamp) -> i32 {
    if ui.is_hydrated.get() {
        -Date::new(&(time.millis() as f64).into()).get_timezone_offset() as i32
    } else {
        ui.known_offset
    }
}

#[component]
pub fn Time(at: Timestamp) -> impl IntoView {
    let (ui, language) = (use_ui(), language());
    view! { <time datetime=at.to_string()>{move || language.time(at, offset(ui, at))}</time> }.into_any()
}

/// A message that has a time in it, under the name `$time`.
pub fn sentence_at(id: impl Into<String>, at: Timestamp) -> AnyView {
    let (ui, language, id) = (use_ui(), language(), id.into());
    (move || language.say(&id, &[("time", language.time(at, offset(ui, at)).into())])).into_any()
}
