//! Loads a page's screen, and shows the states around it: loading, refused and failed.

use carteiro_model::Reason;
use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsCast;
use web_sys::HtmlFormElement;

use super::{
    focus::{after_render, focus, focused},
    form::link_button,
};
use crate::{
    desk::{Desk, desk, start_over},
    doors::Ask,
    page_data::PageData,
    place::{ENDPOINTS, Place},
    problem::Problem,
    screens::Screen,
    viewer::Viewer,
    words::t,
};

/// Renders with `render` what `load` gives for the current place. The last screen stays up while the next one loads.
pub fn screen<Content, Loading>(load: fn(Ask) -> Loading, render: fn(Content) -> AnyView) -> AnyView
where
    Content: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    Loading: Future<Output = Result<Screen<Content>, Problem>> + Send + 'static,
{
    let (desk, workspace) = (desk(), expect_context::<Viewer>().workspace);
    // The URL changes a moment before this page is taken down, and the next page's is not for it to load.
    let place = Memo::new(move |last: Option<&Place>| {
        let now = desk.place.get();
        last.filter(|last| last.section() != now.section()).cloned().unwrap_or(now)
    });
    let loaded = Resource::<_, PageData>::new_with_options(
        move || (place.get(), desk.reloads.get()),
        move |(place, _)| {
            let loading = load(Ask { workspace: workspace.clone(), place: place.clone() });
            async move { (place, loading.await) }
        },
        false,
    );
    let shown = RwSignal::new(None::<Place>);
    let was_navigated_to = desk.is_live.get_untracked();
    Effect::new(move || {
        let Some((place, is_over)) =
            loaded.map(|(place, screen)| (place.clone(), matches!(screen, Err(Problem::SessionChanged))))
        else {
            return;
        };
        let left = shown.get_untracked();
        if is_over {
            start_over();
        } else if left.as_ref() != Some(&place) && (was_navigated_to || left.is_some()) {
            settle(left.is_none_or(|left| left.path != place.path));
        }
        desk.is_sending.set(false);
        shown.set(Some(place));
    });
    let is_loading = move || shown.read().as_ref().is_some_and(|shown| *shown != *place.read());
    let content = move || {
        loaded.get().map(|(_, screen)| {
            untrack(|| match screen {
                Ok(Screen { sheet, content }) => {
                    provide_context(sheet);
                    render(content)
                }
                Err(problem) => failed(desk, &problem),
            })
        })
    };
    view! {
        <div class="screen" aria-busy=move || is_loading().then_some("true")>
            <Transition fallback=skeleton>{content}</Transition>
        </div>
    }
    .into_any()
}

/// Does for a new place what loading it would have done: fields show their own values, and focus moves.
fn settle(is_new_page: bool) {
    // At once, since a frame later the reader may have typed. A reset field follows the value that it is given next.
    if let Ok(forms) = document().query_selector_all("main form") {
        let forms = (0..forms.length()).filter_map(|at| forms.item(at)?.dyn_into::<HtmlFormElement>().ok());
        forms.for_each(|form| form.reset());
    }
    after_render(move || {
        if !focus("main [autofocus]") && (is_new_page || focused().is_none()) {
            focus(if is_new_page { "main h1" } else { "main" });
        }
    });
}

fn skeleton() -> AnyView {
    view! {
        <div class="skeleton" role="status">
            <span class="unseen">{t!("loading")}</span>
            <div></div>
            <div></div>
            <div></div>
        </div>
    }
    .into_any()
}

fn failed(desk: Desk, problem: &Problem) -> AnyView {
    let (title, text, next_step) = match problem.reason() {
        Some(Reason::NotAnAdmin) => {
            let back = expect_context::<Viewer>().return_url;
            let back = back.map(|url| view! { <a class="button" href=url rel="external">{t!("return")}</a> });
            (t!("not-admin-title"), t!("not-admin"), back.into_any())
        }
        Some(Reason::NotFound { .. }) => {
            let list = link_button(Place::at(ENDPOINTS), t!("gone-next"), "button primary", true);
            (t!("gone-title"), t!("gone"), list)
        }
        _ => {
            let here = desk.place.get().with("cursor", "").to_string();
            let again =
                view! { <a class="button primary" href=here on:click=move |_| desk.reload()>{t!("try-again")}</a> };
            (t!("failed-title"), problem.sentence(), again.into_any())
        }
    };
    message(title, text, next_step)
}

/// A page that only says something, and offers the next step.
pub fn message(title: String, text: String, next_step: AnyView) -> AnyView {
    view! {
        <section class="card message">
            <h1 tabindex="-1">{title}</h1>
            <p>{text}</p>
            {next_step}
        </section>
    }
    .into_any()
}
