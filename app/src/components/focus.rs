//! Moves the keyboard's focus, and the view with it.

use leptos::{attr::Attribute, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition};

use crate::viewer::use_viewer;

/// Marks an element as the one to focus when it appears. A frame in another site may not use `autofocus`.
pub fn takes_focus(is_wanted: bool) -> impl Attribute {
    view! { <{..} autofocus=is_wanted && !use_viewer().is_framed data-focus=is_wanted /> }
}

/// Returns false if the page has nothing that matches.
pub fn focus(selector: &str) -> bool {
    let Some(found) =
        document().query_selector(selector).ok().flatten().and_then(|it| it.dyn_into::<HtmlElement>().ok())
    else {
        return false;
    };
    _ = found.focus();
    // A browser does not scroll to what is partly in view, as a long group of fields is whose message is far above.
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    let message = found.query_selector(":scope > .notes").ok().flatten();
    message.as_ref().unwrap_or(&found).scroll_into_view_with_scroll_into_view_options(&options);
    true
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
