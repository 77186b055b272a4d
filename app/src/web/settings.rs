//! The routes of a session: its pages, the forms that browsers post to them, and the server functions.

use axum::{
    Extension,
    body::{Body, Bytes},
    extract::Request,
    http::{HeaderValue, StatusCode, Uri, header::CONTENT_SECURITY_POLICY},
    response::{IntoResponse, Redirect, Response},
};
use leptos::{nonce::use_nonce, prelude::*};
use leptos_axum::{ResponseOptions, handle_server_fns_with_context, render_app_async_with_context};

use super::{
    document::{document, policy, refusal},
    sign_in::signed_out,
    visit::{Visit, status_of},
};
use crate::{
    App,
    desk::Answered,
    place::{Fields, Place},
    submission::{Notice, Outcome, Submission},
    viewer::Viewer,
    words::t,
};

fn place_of(uri: &Uri) -> Place {
    Place::new(uri.path(), uri.query().unwrap_or_default())
}

pub async fn show(Extension(visit): Extension<Visit>, uri: Uri) -> Response {
    visit.note_locale().await;
    render(visit, place_of(&uri), None).await
}

pub async fn not_found(Extension(visit): Extension<Visit>) -> Response {
    refusal(&visit, StatusCode::NOT_FOUND)
}

pub async fn call_function(Extension(visit): Extension<Visit>, request: Request) -> Response {
    handle_server_fns_with_context(move || provide_context(visit.clone()), request).await.into_response()
}

/// A success redirects, so that a refresh repeats nothing. A secret cannot go in a URL, so it is shown at once.
pub async fn take_form(Extension(visit): Extension<Visit>, uri: Uri, body: Bytes) -> Response {
    let submission = Submission { place: place_of(&uri), fields: Fields::parse(&body) };
    let outcome = match visit.session_in(submission.fields.get("workspace").unwrap_or_default()) {
        Ok(session) => session.carry_out(&submission).await,
        Err(problem) => Err(problem),
    };
    match outcome {
        Ok(outcome @ Outcome { secret: None, .. }) => Redirect::to(&outcome.url()).into_response(),
        Ok(Outcome { next, secret, .. }) => render(visit, next, Some(Answered { secret, ..Answered::default() })).await,
        Err(problem) => {
            let status = status_of(&problem);
            let place = if problem.is_repeat() { submission.place.with("panel", "") } else { submission.place };
            // Every other form is a lone button, with nothing typed to keep.
            let typed = place.get("panel").map(|_| submission.fields);
            let answered = Answered { problem: Some(problem), typed, secret: None };
            (status, render(visit, place, Some(answered)).await).into_response()
        }
    }
}

/// The answer to a posted form is not hydrated, which keeps what it shows out of the page's data.
async fn render(visit: Visit, place: Place, answered: Option<Answered>) -> Response {
    let Some(bearer) = visit.bearer() else { return signed_out(&visit) };
    let viewer = Viewer {
        email: bearer.member.email.to_string(),
        workspace: bearer.member.workspace_id.clone(),
        workspace_name: bearer.caller.workspace.name.clone(),
        manages_webhooks: bearer.member.role.manages_webhooks(),
        locale: visit.locale(),
        return_url: visit.return_url(),
    };
    let Ok(request) = Request::get(place.to_string()).body(Body::empty()) else {
        return refusal(&visit, StatusCode::NOT_FOUND);
    };
    let (assets, title_id, is_hydrated) = (visit.portal.assets, place.title_id(), answered.is_none());
    let notice = place.get("done").and_then(Notice::named).filter(|_| is_hydrated);
    let context = move || {
        provide_context(visit.clone());
        provide_context(viewer.locale);
        provide_context(viewer.clone());
        provide_context(answered.clone().unwrap_or_default());
        notice.into_iter().for_each(provide_context);
    };
    let page = move || {
        let nonce = use_nonce().map(|nonce| nonce.to_string());
        if let Ok(policy) = HeaderValue::try_from(policy(nonce.as_deref())) {
            expect_context::<ResponseOptions>().insert_header(CONTENT_SECURITY_POLICY, policy);
        }
        document(assets, t!(title_id), nonce.filter(|_| is_hydrated), App().into_any())
    };
    render_app_async_with_context(context, page)(request).await
}
