//! What the public sees of links: redirects, bio pages and the report form, and nothing but redirects on a custom
//! domain.

mod report;

use axum::{
    Router,
    extract::{FromRequestParts, Request, State},
    http::{
        HeaderMap, HeaderName, HeaderValue, Method, StatusCode,
        header::{CACHE_CONTROL, HOST, LOCATION, USER_AGENT},
    },
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use carteiro_app::web::public::VisitorPages;
use carteiro_links::{Answer, Links, Visitor};
use carteiro_model::{DomainId, Reason, Secret, limits};
use carteiro_net::hostname;
use report::About;
use serde_json::json;

use crate::{ApiError, ApiResult, Shared, client::ClientAddress, detached, input::read_text, openapi::Operation};

/// Puts visitors in front of `routes` and their fallback, since any path can be a key on a custom domain.
pub fn before(routes: Router, services: Shared, links: Links) -> Router {
    routes.layer(middleware::from_fn_with_state((services, links), serve))
}

/// They have no handlers of their own to be described from.
pub fn operations() -> [Operation; 3] {
    let page = |method, path, name, summary, statuses: &[(u16, &str)]| {
        let mut operation = Operation::new(method, path, name, "Visitors", summary);
        for (status, meaning) in statuses.iter().chain(&[(404, "There is no such thing"), (503, "Storage is down")]) {
            operation.answers(*status, meaning, (*status != 302).then(|| ("text/html", json!({ "type": "string" }))));
        }
        operation
    };
    let visit = [
        (302, "To its destination"),
        (401, "A form that posts `password`"),
        (403, "It is blocked"),
        (410, "It is in the trash"),
        (429, "Too many passwords were tried"),
    ];
    [
        page(
            "get",
            "/r/{key}",
            "followLink",
            "Follow a link. On its own domain it is at `/{key}`. A variant adds `/{number}`",
            &visit,
        ),
        page("post", "/r/{key}", "unlockLink", "Send a link's password, from its form", &visit),
        page("get", "/@{handle}", "viewBioPage", "Show a bio page", &[(200, "Its published revision")]),
    ]
}

/// Programs reach these under any name, and they must not wait for a lookup of it. No route begins with a digit, as a
/// variant of the key `v1` does.
fn is_for_programs(path: &str) -> bool {
    let is_rest = path.strip_prefix("/v1/").is_some_and(|route| !route.starts_with(|it: char| it.is_ascii_digit()));
    is_rest || ["/healthz", "/readyz", "/metrics"].contains(&path)
}

async fn serve(State((services, links)): State<(Shared, Links)>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if is_for_programs(path) || path.strip_prefix(services.accounts.public_url().prefix()).is_some_and(is_for_programs)
    {
        return next.run(request).await;
    }
    let pages = VisitorPages::new(request.headers());
    let answered = match detached(answer(services.clone(), links.clone(), request)).await.flatten() {
        Ok(Ok(response)) => Ok(response),
        Ok(Err(request)) if report::is_for_form(&request) => report::answer(&services, &links, *request).await,
        Ok(Err(not_a_visit)) => return next.run(*not_a_visit).await,
        Err(error) => Err(error),
    };
    let mut response = answered.unwrap_or_else(|error| match error.status() {
        StatusCode::TOO_MANY_REQUESTS => pages.refusal(StatusCode::TOO_MANY_REQUESTS),
        _ => pages.refusal(StatusCode::SERVICE_UNAVAILABLE),
    });
    // A cached redirect would be neither counted nor changed.
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// One field of a form or of a query. A missing one is empty.
fn field(encoded: &str, name: &str) -> String {
    form_urlencoded::parse(encoded.as_bytes()).find(|(given, _)| given == name).unwrap_or_default().1.into()
}

/// Gives the request back when it is for Settings or for the report form.
async fn answer(services: Shared, links: Links, request: Request) -> ApiResult<Result<Response, Box<Request>>> {
    let domain = links.domain_at(text(request.headers(), HOST)).await?;
    let path = request.uri().path().trim_end_matches('/').to_owned();
    if let Some(key) = path.strip_prefix(if domain.is_some() { "/" } else { "/r/" }).or(domain.map(|_| "")) {
        return visit(&services, &links, domain, key, request).await.map(Ok);
    }
    let Some(handle) = path.strip_prefix("/@").or(path.strip_prefix("/%40")) else { return Ok(Err(request.into())) };
    let pages = VisitorPages::new(request.headers());
    let Some(page) = links.public_page(handle).await? else { return Ok(Ok(pages.refusal(StatusCode::NOT_FOUND))) };
    let report_url = report::form_url(&services, About::BioPage(handle));
    Ok(Ok(pages.with_report_link(report_url).bio_page(page.title, page.links)))
}

async fn visit(
    services: &Shared,
    links: &Links,
    domain: Option<DomainId>,
    key: &str,
    request: Request,
) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    let guess = match parts.method {
        Method::GET | Method::HEAD => None,
        Method::POST => {
            let form = read_text(body, limits::BODY_SIZE).await.ok().flatten().unwrap_or_default();
            let typed = field(&form, "password");
            Some((Secret::new(typed), ClientAddress::from_request_parts(&mut parts, services).await?.0))
        }
        _ => return Ok(ApiError::from(Reason::MethodNotAllowed).into_response()),
    };
    let headers = &parts.headers;
    let visitor = Visitor { user_agent: text(headers, USER_AGENT), counts: parts.method != Method::HEAD, guess };
    let pages = || VisitorPages::new(headers);
    let reportable = || {
        let address = links.address_of(domain.and_then(|_| hostname(text(headers, HOST))).as_deref(), key);
        pages().with_report_link(report::form_url(services, About::Link(&address)))
    };
    Ok(match links.visit(domain, key, visitor).await? {
        Answer::Redirect(url) => (StatusCode::FOUND, [(LOCATION, url)]).into_response(),
        Answer::NeedsPassword => reportable().password_form(false),
        Answer::WrongPassword => reportable().password_form(true),
        Answer::Blocked => reportable().refusal(StatusCode::FORBIDDEN),
        Answer::Gone => pages().refusal(StatusCode::GONE),
        Answer::Unknown => pages().refusal(StatusCode::NOT_FOUND),
    })
}
