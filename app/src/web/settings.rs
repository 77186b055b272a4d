//! The routes of a session: its pages, the forms that browsers post to them, and the server functions.

use axum::{
    Extension, Json,
    body::{Body, Bytes, to_bytes},
    extract::{Path, Request},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Redirect, Response},
};
use carteiro_accounts::Caller;
use leptos::{nonce::use_nonce, prelude::*};
use leptos_axum::{ResponseOptions, handle_server_fns_with_context, render_app_async_with_context};
use serde::Deserialize;

use super::{document::Script, visit::Visit};
use crate::{
    address::{Address, Section},
    outcome::{NextPage, Notice, Outcome, ShownSecret},
    problem::{Problem, unreadable},
    routes::{App, FirstPage},
    ui_state::RefusedForm,
    viewer::Viewer,
};

pub fn sections_of(caller: &Caller) -> Vec<Section> {
    let may_open = |section: &Section| match section {
        Section::Endpoints | Section::Events | Section::Catalog | Section::Activity => {
            caller.may_read_webhooks().is_ok()
        }
        Section::ApiKeys => caller.may_manage_keys().is_ok(),
        Section::Members => caller.may_see_members().is_ok(),
    };
    Section::ALL.into_iter().filter(may_open).collect()
}

/// Runs a server function, and returns the JSON of what it gives.
async fn call(visit: &Visit, function: &str, arguments: Bytes) -> Result<Bytes, Problem> {
    let session = visit.session().ok_or(Problem::SessionEnded)?;
    let request = Request::post(format!("/api/{function}")).body(arguments.into()).map_err(|_| unreadable())?;
    let response =
        handle_server_fns_with_context(move || provide_context(session.clone()), request).await.into_response();
    let is_success = response.status().is_success();
    let json = to_bytes(response.into_body(), usize::MAX).await.map_err(|_| Problem::Unreachable)?;
    if is_success { Ok(json) } else { Err(serde_json::from_slice(&json).unwrap_or_else(|_| unreadable())) }
}

pub async fn take_call(
    Extension(visit): Extension<Visit>,
    Path((_, function)): Path<(String, String)>,
    body: Bytes,
) -> Response {
    match call(&visit, &function, body).await {
        Ok(json) => ([(CONTENT_TYPE, "application/json")], json).into_response(),
        Err(problem) => (problem.status_code(), Json(problem)).into_response(),
    }
}

pub async fn show(Extension(visit): Extension<Visit>) -> Response {
    visit.note_locale().await;
    render(&visit, visit.address.clone().of_page(), Showing::Page).await
}

/// A success redirects, so that a refresh repeats nothing. A secret cannot go in a URL, so it is shown at once.
pub async fn take_form(Extension(visit): Extension<Visit>, body: Bytes) -> Response {
    let function =
        form_urlencoded::parse(&body).find(|(name, _)| name == "function").map(|(_, value)| value.into_owned());
    let form = RefusedForm { function: function.unwrap_or_default(), body: String::from_utf8_lossy(&body).into() };
    let answer = call(&visit, &form.function, body).await;
    let outcome = answer.and_then(|json| serde_json::from_slice::<Outcome>(&json).map_err(|_| unreadable()));
    let here = visit.address.clone().of_page();
    match outcome.map(|outcome| outcome.next_page(&here)) {
        Ok(NextPage { address, secret: Some(secret), .. }) => render(&visit, address, Showing::Secret(secret)).await,
        Ok(next) => Redirect::to(&visit.href(next.address_with_notice())).into_response(),
        Err(problem) => {
            let (status, address) =
                (problem.status_code(), if problem.is_repeat() { here.without("panel") } else { here });
            (status, render(&visit, address, Showing::Refusal(problem, form)).await).into_response()
        }
    }
}

/// Only a plain `Page` is hydrated, which keeps what the others show out of the page's data.
#[derive(Clone)]
enum Showing {
    Page,
    Secret((ShownSecret, Address)),
    Refusal(Problem, RefusedForm),
}

#[derive(Default, Deserialize)]
struct NoticeQuery {
    done: Option<Notice>,
}

async fn render(visit: &Visit, address: Address, showing: Showing) -> Response {
    let Some((session, pass)) = visit.session().zip(visit.pass.as_ref()) else { return visit.signed_out() };
    let Ok(request) = Request::get(format!("{}{address}", visit.prefix())).body(Body::empty()) else {
        return visit.refusal(StatusCode::NOT_FOUND);
    };
    let viewer = Viewer {
        name: session.person.name().into(),
        workspace_name: session.caller.workspace.name.clone(),
        account: pass.account.to_string(),
        sections: sections_of(&session.caller),
        may_change: session.caller.may_delete_webhooks().is_ok(),
        locale: session.locale,
        return_url: pass.return_url.clone(),
        is_from_console: pass.is_from_console,
        prefix: visit.prefix().into(),
        is_framed: visit.is_framed,
        brand: visit.brand_view(),
    };
    let (script, notice) = match showing {
        Showing::Page => (Script::Bundle, visit.address.query::<NoticeQuery>().done),
        _ => (Script::None, None),
    };
    let key_prefix = format!("{:032x}", rand::random::<u128>());
    let first_page = FirstPage { viewer, address: address.clone(), notice, key_prefix };
    let context = move || {
        provide_context(session.locale);
        provide_context(session.clone());
        provide_context(first_page.clone());
        match showing.clone() {
            Showing::Page => {}
            Showing::Secret(secret) => provide_context(secret),
            Showing::Refusal(problem, form) => {
                provide_context(problem);
                provide_context(form);
            }
        }
    };
    let visit = visit.clone();
    let page = move || {
        let (nonce, response) =
            (use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default(), expect_context::<ResponseOptions>());
        visit.policy(&nonce).iter().for_each(|(name, value)| response.insert_header(name.clone(), value.clone()));
        visit.document(address.title(), nonce, script, App().into_any())
    };
    render_app_async_with_context(context, page)(request).await
}
