use carteiro_language::zone_name;
use carteiro_model::Timestamp;
use js_sys::Date;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::{field::TextField, time::offset};
use crate::{i18n::language, typed_time::TypedTime, ui_state::use_ui};

/// The two inputs of a [`TypedTime`].
#[component]
pub fn TimeField(
    name: &'static str,
    offset_name: &'static str,
    /// The id of a message that has `$zone`.
    label: &'static str,
    /// What was typed before. It stays in its own zone until it is edited.
    typed: TypedTime,
    /// What it shows if nothing was.
    #[prop(optional_no_strip)]
    default: Option<Timestamp>,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    let (ui, edited) = (use_ui(), RwSignal::new(None::<String>));
    let shown = Signal::derive(move || match (&typed.text, default) {
        (Some(text), _) => (text.clone(), typed.offset),
        (None, Some(time)) => {
            let local = time.shifted(offset(ui, time)).to_string();
            (local.chars().take("2026-10-13T12:00".len()).collect(), offset(ui, time))
        }
        (None, None) => (String::new(), if ui.is_hydrated.get() { offset_at("") } else { 0 }),
    });
    let current = move || edited.get().map_or_else(|| shown.get(), |text| (text.clone(), offset_at(&text)));
    let read = move || {
        let text = document().get_element_by_id(name).map(|field| field.unchecked_into::<HtmlInputElement>().value());
        if let Some((unedited, _)) = shown.try_get_untracked() {
            edited.set(text.filter(|text| *text != unedited));
        }
    };
    // The field keeps what was typed when the page is rendered again, but the signal is new.
    Effect::new(move || request_animation_frame(read));
    let language = language();
    let label = Signal::derive(move || language.say(label, &[("zone", zone_name(current().1).into())]));
    // A blank parameter is left out of the page's address.
    let minutes =
        move || Some(current()).filter(|(text, minutes)| !text.is_empty() && *minutes != 0).map(|it| it.1.to_string());
    view! {
        <div class="time" on:input=move |_| read()>
            <TextField name kind="datetime-local" label value=Signal::derive(move || shown.get().0) required />
            <input type="hidden" name=offset_name value=move || minutes().unwrap_or_default() />
        </div>
    }
    .into_any()
}

/// The browser's offset at a local time, which may be on the other side of a daylight-saving change, or else now.
fn offset_at(local: &str) -> i32 {
    let minutes = Date::new(&local.into()).get_timezone_offset();
    -(if minutes.is_finite() { minutes } else { Date::new_0().get_timezone_offset() }) as i32
}
