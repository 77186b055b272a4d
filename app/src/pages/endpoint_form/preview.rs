//! The form's two previews. Both show one answer of the server, which is asked again as the form is typed in.

use std::{mem, time::Duration};

use carteiro_model::{Refusal, SkipReason};
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::FormData;

use crate::{
    components::listing::Badge,
    i18n::{language, t},
    json_layout::indented,
    page_data::FormPreview,
    problem::Problem,
    server_fns::preview::preview_form,
};

const PAUSE_IN_TYPING: Duration = Duration::from_millis(300);
/// Only these are sent, and so no credential is.
const PREVIEWED: [&str; 5] =
    ["endpoint[environment]", "endpoint[events][]", "endpoint[channels]", "endpoint[filter]", "endpoint[template]"];

#[derive(Clone, Copy)]
pub struct LivePreview {
    latest: RwSignal<Option<Result<FormPreview, Problem>>>,
    /// Counts the changes, so that only the last of a run is asked about.
    changes: StoredValue<u32>,
    asked_about: StoredValue<Vec<(String, String)>>,
}

impl LivePreview {
    pub fn new() -> Self {
        let this =
            Self { latest: RwSignal::new(None), changes: StoredValue::new(0), asked_about: StoredValue::default() };
        Effect::new(move || this.refresh());
        this
    }

    /// It asks for nothing while neither preview can be seen, or if nothing that they show has changed.
    pub fn refresh(self) {
        let change = self.changes.get_value() + 1;
        self.changes.set_value(change);
        let ask = move || {
            let is_last = self.changes.try_get_value() == Some(change);
            let Some(fields) = is_last.then(fields_to_preview).flatten() else { return };
            if mem::replace(&mut *self.asked_about.write_value(), fields.clone()) == fields {
                return;
            }
            spawn_local(async move {
                let answer = preview_form(fields.clone()).await;
                // An answer may come after that to a later question.
                if self.asked_about.try_get_value() == Some(fields) {
                    answer.is_err().then(|| self.asked_about.write_value().clear());
                    self.latest.set(Some(answer));
                }
            });
        };
        set_timeout(ask, PAUSE_IN_TYPING);
    }

    /// `show` is called only if none of `fields` has a mistake.
    fn view(self, title: String, fields: &'static [&'static str], show: fn(FormPreview) -> AnyView) -> AnyView {
        let is_ours = |mistake: &&Refusal| mistake.field.as_deref().is_some_and(|field| fields.contains(&field));
        let content = move || {
            let problem = match self.latest.get()? {
                Ok(preview) => match preview.mistakes.iter().find(is_ours) {
                    Some(mistake) => language().reason(&mistake.reason),
                    None => return Some(show(preview)),
                },
                Err(problem) => problem.sentence(),
            };
            Some(view! { <p class="mistake">{problem}</p> }.into_any())
        };
        view! { <div class="preview" role="group" aria-label=title.clone()><p class="hint">{title.clone()}</p><div>{content}</div></div> }
            .into_any()
    }

    pub fn of_events(self) -> AnyView {
        self.view(t!("preview-events"), &["channels", "filter"], |preview| {
            let row = |(event_type, name, reason): (String, String, Option<SkipReason>)| {
                let (tone, label) = match reason {
                    None => ("good", t!("preview-sent")),
                    Some(SkipReason::OtherChannel) => ("quiet", t!("preview-other-channel")),
                    Some(_) => ("quiet", t!("preview-filtered")),
                };
                view! { <li><code>{event_type}</code><span class="aside">{name}</span><Badge tone label /></li> }
                    .into_any()
            };
            match preview.events.is_empty() {
                true => t!("preview-no-events").into_any(),
                false => view! { <ul>{preview.events.into_iter().map(row).collect_view()}</ul> }.into_any(),
            }
        })
    }

    pub fn of_body(self) -> AnyView {
        self.view(t!("preview-body"), &["template"], |preview| {
            view! { <pre tabindex="0"><code>{indented(&preview.body)}</code></pre> }.into_any()
        })
    }
}

fn fields_to_preview() -> Option<Vec<(String, String)>> {
    let form = document().query_selector("details[open] .preview").ok()??.closest("form").ok()??;
    let data = FormData::new_with_form(form.unchecked_ref()).ok()?;
    let values =
        |name: &'static str| data.get_all(name).into_iter().filter_map(move |it| Some((name.into(), it.as_string()?)));
    Some(PREVIEWED.into_iter().flat_map(values).collect())
}
