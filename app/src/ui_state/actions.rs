//! The `ServerAction` behind each form.

use std::collections::HashMap;

use leptos::{ev::SubmitEvent, form::FromFormData, prelude::*, reactive::owner::WeakOwner, server_fn::ServerFn};
use serde::de::DeserializeOwned;

use super::use_ui;
use crate::{
    outcome::Outcome,
    problem::{Problem, unreadable},
};

/// A `ServerAction` without its type, so that the components which take one are compiled only once.
#[derive(Clone, Copy)]
pub struct FormAction {
    /// The last part of its server function's path.
    pub function: &'static str,
    /// Dispatches it with the fields of the form that was submitted.
    pub submit: Callback<SubmitEvent>,
}

/// Actions belong to the whole app. One that belonged to its form would lose its answer if the page were reloaded first.
#[derive(Clone, Copy)]
struct Registry {
    owner: StoredValue<Option<WeakOwner>>,
    actions: StoredValue<HashMap<&'static str, FormAction>>,
}

pub(super) fn provide_registry() {
    let owner = StoredValue::new(Owner::current().map(|owner| owner.downgrade()));
    provide_context(Registry { owner, actions: StoredValue::default() });
}

fn name_of<Change: ServerFn>() -> &'static str {
    Change::PATH.trim_start_matches("/api/")
}

pub fn use_action<Change>() -> FormAction
where
    Change: ServerFn<Output = Outcome, Error = Problem> + DeserializeOwned + Clone + Sync + 'static,
{
    let (Registry { owner, actions }, function, ui) = (expect_context(), name_of::<Change>(), use_ui());
    let create = || {
        let action = ServerAction::<Change>::new();
        // It is taken out of the action, since it may hold a secret.
        let take_answer = move || action.value().write_untracked().take().map(|answer| ui.end_change(answer));
        Effect::watch(move || action.version().get(), move |_, _, _| _ = take_answer(), false);
        let submit = move |event: SubmitEvent| match Change::from_event(&event) {
            Ok(input) => _ = ui.begin_change().then(|| action.dispatch(input)),
            Err(_) => ui.show_problem(unreadable()),
        };
        FormAction { function, submit: Callback::new(submit) }
    };
    let known = actions.read_value().get(function).copied();
    let action =
        known.unwrap_or_else(|| owner.get_value().and_then(|owner| owner.upgrade()).unwrap_or_default().with(create));
    actions.write_value().insert(function, action);
    action
}

/// A form that the browser posted by itself, and that was refused.
#[derive(Clone)]
pub struct RefusedForm {
    pub function: String,
    pub body: String,
}

/// What was typed, if the page is being rendered anew because this form was refused.
pub fn refused_input<Change: ServerFn + DeserializeOwned>() -> Option<Change> {
    // Only the server is ever given one. Saying so keeps a second parser for each form out of the wasm.
    let refused = cfg!(feature = "ssr").then(use_context::<RefusedForm>).flatten();
    let refused = refused.filter(|refused| refused.function == name_of::<Change>())?;
    // As server functions read it: browsers escape the brackets in a field's name.
    serde_qs::Config::new(5, false).deserialize_str(&refused.body).ok()
}
