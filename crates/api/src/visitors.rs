//! What the public sees of links: redirects and bio pages, and nothing but redirects on a custom domain.

use axum::{
    Router,
    extract::{FromRequestParts, Request, State},
    http::{
        HeaderMap, HeaderName, HeaderValue, Method, StatusCode,
        header::{ACCEPT_LANGUAGE, CACHE_CONTROL, HOST, LOCATION, USER_AGENT},
    },
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use carteiro_app::web::public::{bio_page, dead_end, password_form};
use carteiro_links::{Answer, Links, Visitor};
use carteiro_model::{DomainId, Reason, Secret, limits};
use serde_json::json;

use crate::{ApiError, ApiResult, Shared, client::ClientAddress, detached, input::read_text, openapi::Operation};

/// Puts visitors in front of `routes` and their fallback, since any path can be a key on a custom domain.
pub fn before(routes: Router, services: Shared, links: Links) -> Router {
    routes.layer(middleware::from_fn_with_state((services, links), serve))
}

/// They have no handlers of their own to be described from.
pub fn operations() -> [Operation; 3] {
    let page = |method, path, summary, statuses: &[(u16, &str)]| {
        let mut operation = Operation::new(method, path, "Visitors", summary);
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
        page("get", "/r/{key}", "Follow a link. On its own domain it is at `/{key}`", &visit),
        page("post", "/r/{key}", "Send a link's password, from its form", &visit),
        page("get", "/@{handle}", "Show a bio page", &[(200, "Its published revision")]),
    ]
}

async fn serve(State((services, links)): State<(Shared, Links)>, request: Request, next: Next) -> Response {
    // Programs reach these under any name, and they must not wait for a lookup of it.
    let path = request.uri().path();
    if path.starts_with("/v1/") || ["/healthz", "/readyz", "/metrics"].contains(&path) {
        return next.run(request).await;
    }
    let headers = HeaderMap::from_iter(request.headers().get(ACCEPT_LANGUAGE).map(|it| (ACCEPT_LANGUAGE, it.clone())));
    let mut response = match detached(answer(services, links, request)).await.flatten() {
        Ok(Err(not_a_visit)) => return next.run(*not_a_visit).await,
        Ok(Ok(response)) => response,
        Err(error) if error.status() == StatusCode::TOO_MANY_REQUESTS => dead_end(&headers, error.status()),
        Err(_) => dead_end(&headers, StatusCode::SERVICE_UNAVAILABLE),
    };
    // A cached redirect would be neither counted nor changed.
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Gives the request back when it is for Settings.
async fn answer(services: Shared, links: Links, request: Request) -> ApiResult<Result<Response, Box<Request>>> {
    let domain = links.domain_at(text(request.headers(), HOST)).await?;
    let path = request.uri().path().trim_end_matches('/').to_owned();
    if let Some(key) = path.strip_prefix(if domain.is_some() { "/" } else { "/r/" }).or(domain.map(|_| "")) {
        return visit(&services, &links, domain, key, request).await.map(Ok);
    }
    let Some(handle) = path.strip_prefix("/@").or(path.strip_prefix("/%40")) else { return Ok(Err(request.into())) };
    Ok(Ok(match links.public_page(handle).await? {
        Some(page) => bio_page(request.headers(), page.title, page.links),
        None => dead_end(request.headers(), StatusCode::NOT_FOUND),
    }))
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
            let typed =
                form_urlencoded::parse(form.as_bytes()).find(|(name, _)| name == "password").unwrap_or_default().1;
            Some((Secret::new(typed), ClientAddress::from_request_parts(&mut parts, services).await?.0))
        }
        _ => return Ok(ApiError::from(Reason::MethodNotAllowed).into_response()),
    };
    let headers = &parts.headers;
    let visitor = Visitor { user_agent: text(headers, USER_AGENT), counts: parts.method != Method::HEAD, guess };
    Ok(match links.visit(domain, key, visitor).await? {
        Answer::Redirect(url) => (StatusCode::FOUND, [(LOCATION, url)]).into_response(),
        Answer::NeedsPassword => password_form(headers, false),
        Answer::WrongPassword => password_form(headers, true),
        Answer::Blocked => dead_end(headers, StatusCode::FORBIDDEN),
        Answer::Gone => dead_end(headers, StatusCode::GONE),
        Answer::Unknown => dead_end(headers, StatusCode::NOT_FOUND),
    })
}
