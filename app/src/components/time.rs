//! Times, in the browser's zone once the page is hydrated and in UTC until then. Each one names its zone.

use carteiro_model::Timestamp;
use js_sys::Date;
use leptos::prelude::*;

use crate::{
    desk::{Desk, desk},
    words::language,
};

/// How many minutes the reader's zone is ahead of UTC at `time`.
pub fn offset(desk: Desk, time: Timestamp) -> i32 {
    if desk.is_live.get() { -Date::new(&(time.millis() as f64).into()).get_timezone_offset() as i32 } else { 0 }
}

pub fn time(at: Timestamp) -> AnyView {
    let (desk, language) = (desk(), language());
    view! { <time datetime=at.to_string()>{move || language.time(at, offset(desk, at))}</time> }.into_any()
}

/// A message that has a time in it, under the name `$time`.
pub fn sentence_at(id: impl Into<String>, at: Timestamp) -> AnyView {
    let (desk, language, id) = (desk(), language(), id.into());
    (move || language.say(&id, &[("time", language.time(at, offset(desk, at)).into())])).into_any()
}
