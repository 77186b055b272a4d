//! `/report`, at which a visitor reports a link. It is served on the default host alone, since `report` can be a key on
//! a custom domain.

use axum::{
    extract::{FromRequestParts, Request},
    http::{Method, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use carteiro_app::web::public::{ReportForm, VisitorPages};
use carteiro_links::Links;
use carteiro_model::{Reason, Refusal, limits};

use super::field;
use crate::{ApiError, ApiResult, Shared, client::ClientAddress, detached, input::read_text};

const PATH: &str = "/report";

/// What the form is opened for.
pub(super) enum About<'a> {
    /// Its address.
    Link(&'a str),
    /// Its handle.
    BioPage(&'a str),
}

pub(super) fn form_url(services: &Shared, about: About<'_>) -> String {
    let (name, value) = match about {
        About::Link(address) => ("link", address),
        About::BioPage(handle) => ("page", handle),
    };
    let query = form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
    format!("{}{PATH}?{query}", services.accounts.public_url())
}

pub(super) fn is_for_form(request: &Request) -> bool {
    request.uri().path().trim_end_matches('/') == PATH
}

pub(super) async fn answer(services: &Shared, links: &Links, request: Request) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    let (pages, query) = (VisitorPages::new(&parts.headers), parts.uri.query().unwrap_or_default().to_owned());
    let mut form = ReportForm::default();
    match parts.method {
        Method::GET | Method::HEAD if !field(&query, "sent").is_empty() => return Ok(pages.report_sent()),
        Method::GET | Method::HEAD => form.link = field(&query, "link"),
        Method::POST => {
            let from = ClientAddress::from_request_parts(&mut parts, services).await?;
            let sent = match read_text(body, limits::BODY_SIZE).await {
                Ok(Some(fields)) => send(links, from, &fields, &mut form).await,
                Ok(None) => Err(Reason::over_size(limits::BODY_SIZE).into()),
                Err(reason) => Err(reason.into()),
            };
            match sent {
                // A refresh then sends nothing.
                Ok(()) => {
                    return Ok(Redirect::to(&format!("{}{PATH}?sent=1", services.accounts.public_url().prefix()))
                        .into_response());
                }
                Err(refusal) => form.refusal = Some(refusal),
            }
        }
        _ => return Ok(ApiError::from(Reason::MethodNotAllowed).into_response()),
    }
    let status = form.refusal.clone().map_or(StatusCode::OK, |refusal| ApiError::from(refusal).status());
    if !status.is_server_error() {
        let (links, handle) = (links.clone(), field(&query, "page"));
        // The form works without the list, and must not lose what was typed for want of it.
        if let Ok(Ok(Some(bio_page))) = detached(async move { links.public_page(&handle).await }).await {
            form.choices = bio_page.links;
        }
    }
    Ok(pages.report_form(status, form))
}

/// Leaves what was typed in `form`, so that it can be shown again even when storage does not answer in time.
async fn send(
    links: &Links,
    ClientAddress(from): ClientAddress,
    fields: &str,
    form: &mut ReportForm,
) -> Result<(), Refusal> {
    // A browser counts a line break as one character, and sends it as two.
    (form.link, form.reason) = (field(fields, "link"), field(fields, "reason").replace("\r\n", "\n"));
    let (links, report) = (links.clone(), links.report_about(&form.link, &form.reason));
    let sent = detached(async move { links.report(from, &report).await }).await.map_err(ApiError::into_refusal)?;
    sent.map_err(|error| error.into_refusal())
}
