//! Loads a page's data, and shows the states around it: loading, refused and failed.

use std::time::Duration;

use carteiro_model::Reason;
use leptos::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasm_bindgen::JsCast;
use web_sys::HtmlFormElement;

use super::{
    focus::{after_render, focus, focused},
    heading::Message,
    link::{LinkButton, ReturnLink},
};
use crate::{
    address::Section,
    i18n::t,
    page_codec::PageCodec,
    problem::Problem,
    ui_state::{Progress, UiState, use_ui},
};

const RETRY_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone, Serialize, Deserialize)]
struct Loaded<Parameters, Data> {
    parameters: Parameters,
    version: u32,
    result: Result<Data, Problem>,
}

/// Renders what `load` gives for the current `parameters`. The last data stays up while the next loads, and also while
/// the server cannot be reached.
///
/// Each load renders the whole page again, and Leptos changes only what differs. So a field keeps what was typed in it,
/// unless it is inside a reactive closure of its own, whose content is built anew.
pub fn load_page<Parameters, Data, Loading>(
    parameters: Memo<Parameters>,
    load: impl Fn(Parameters) -> Loading + Send + Sync + 'static,
    render: impl Fn(Parameters, Data) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView
where
    Parameters: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
    Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    Loading: Future<Output = Result<Data, Problem>> + Send + 'static,
{
    let ui = use_ui();
    let fetch = move |(parameters, version): (Parameters, u32)| {
        let loading = load(parameters.clone());
        async move { Loaded { parameters, version, result: loading.await.inspect_err(set_status) } }
    };
    let resource =
        Resource::<_, PageCodec>::new_with_options(move || (parameters.get(), ui.version.get()), fetch, false);
    let last_good = StoredValue::new(None::<(Parameters, Data)>);
    let (shown, is_outdated) = (RwSignal::new(None::<Parameters>), RwSignal::new(false));
    let was_navigated_to = ui.is_hydrated.get_untracked();

    Effect::new(move || {
        let summary = |loaded: &Loaded<Parameters, Data>| {
            (loaded.parameters.clone(), loaded.version, loaded.result.as_ref().err().cloned())
        };
        let Some((parameters, version, problem)) = resource.map(summary) else { return };
        let is_temporary = problem.as_ref().is_some_and(Problem::is_temporary);
        is_outdated.set(is_temporary && last_good.read_value().is_some());
        if is_temporary {
            return reload_after(RETRY_AFTER, || ());
        }
        if problem == Some(Problem::SessionEnded) {
            return ui.show_problem(Problem::SessionEnded);
        }
        let follows_change =
            ui.progress.get_untracked() == Progress::Reloading && version == ui.version.get_untracked();
        if follows_change {
            ui.progress.set(Progress::Idle);
        }
        match shown.write().replace(parameters.clone()) {
            None if was_navigated_to => settle(ui, true),
            Some(before) if follows_change || before != parameters => settle(ui, false),
            _ => {}
        }
    });
    let content = move || {
        let Loaded { parameters, result, .. } = resource.get()?;
        let shown = match result {
            Ok(data) => Ok(last_good.write_value().insert((parameters, data)).clone()),
            Err(problem) if problem.is_temporary() || problem == Problem::SessionEnded => {
                last_good.get_value().ok_or(problem)
            }
            Err(problem) => Err(problem),
        };
        Some(untrack(|| match shown {
            Ok((parameters, data)) => render(parameters, data),
            Err(problem) => view! { <Failed problem /> }.into_any(),
        }))
    };
    let is_loading = move || shown.read().as_ref().is_some_and(|shown| *shown != *parameters.read());
    view! {
        <div class="page" aria-busy=move || is_loading().then_some("true")>
            {move || is_outdated.get().then(|| view! { <p class="banner warn outdated" role="alert">{t!("outdated")}</p> })}
            <Transition fallback=Skeleton>{content}</Transition>
        </div>
    }
    .into_any()
}

/// Gives a page that is rendered on the server the status of its problem.
fn set_status(_problem: &Problem) {
    #[cfg(feature = "ssr")]
    if let Some(response) = use_context::<leptos_axum::ResponseOptions>() {
        response.set_status(_problem.status_code());
    }
}

/// Calls `prepare` and reloads the page's data after `wait`, unless the current owner has been cleaned up by then.
pub fn reload_after(wait: Duration, prepare: impl FnOnce() + 'static) {
    let ui = use_ui();
    let reload = move || {
        prepare();
        ui.reload();
    };
    if let Ok(timer) = set_timeout_with_handle(reload, wait) {
        on_cleanup(move || timer.clear());
    }
}

/// Does what loading a whole document would have done: fields show their own values, and the focus moves.
fn settle(ui: UiState, is_new_page: bool) {
    // At once, since a frame later the reader may have typed. A reset field follows the value that it is given next.
    let forms = if ui.unsaved.is_edited.get_value() { "form[role=search]" } else { "main form" };
    if let Ok(forms) = document().query_selector_all(forms) {
        let forms = (0..forms.length()).filter_map(|at| forms.item(at)?.dyn_into::<HtmlFormElement>().ok());
        forms.for_each(|form| form.reset());
    }
    after_render(move || {
        let is_searching = focused().is_some_and(|it| it.closest("form[role=search]").is_ok_and(|form| form.is_some()));
        let fragment = location().hash().unwrap_or_default();
        let has_moved = is_searching || [&fragment, "main [data-focus]", "#notice"].into_iter().any(focus);
        if !has_moved && (is_new_page || focused().is_none()) {
            focus("main h1");
        }
    });
}

#[component]
fn Skeleton() -> impl IntoView {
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

#[component]
fn Failed(problem: Problem) -> impl IntoView {
    let back = || view! { <ReturnLink class="button" /> }.into_any();
    let link = |to, label| view! { <LinkButton to label class="button primary" /> }.into_any();
    let (title, text, next_step) = match problem.reason() {
        Some(Reason::NotAnAdmin) => (t!("not-admin-title"), t!("not-admin"), back()),
        Some(Reason::TurnedOff { .. }) => (t!("no-page-title"), problem.sentence(), back()),
        Some(Reason::NotFound { .. }) => {
            (t!("gone-title"), t!("gone"), link(Section::Endpoints.address(), t!("gone-next")))
        }
        Some(Reason::BadCursor) => (
            t!("list-refused"),
            problem.sentence(),
            link(use_ui().address.get().without("cursor"), t!("list-start-again")),
        ),
        _ => (t!("failed-title"), problem.sentence(), link(use_ui().address.get(), t!("try-again"))),
    };
    view! { <Message title text>{next_step}</Message> }.into_any()
}
