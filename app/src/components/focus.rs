//! Moves the keyboard's focus.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

pub fn focus(selector: &str) -> bool {
    let found = document().query_selector(selector).ok().flatten();
    found.and_then(|found| found.dyn_into::<HtmlElement>().ok()).is_some_and(|found| found.focus().is_ok())
}

/// None when the focus was lost, as when its element left the page.
pub fn focused() -> Option<Element> {
    document().active_element().filter(|focused| focused.tag_name() != "BODY")
}

/// Runs `move_focus` once what is being rendered is on the page, unless the reader has moved on by then.
pub fn after_render(move_focus: impl FnOnce() + 'static) {
    let before = focused();
    request_animation_frame(move || {
        if focused().is_none_or(|now| Some(now) == before) {
            move_focus();
        }
    });
}
