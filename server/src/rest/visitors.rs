//! What the public sees of links: redirects and bio pages, and nothing but redirects on a custom domain.

use axum::{
    Extension, Router,
    extract::{FromRequestParts, Request, State},
    http::{
        HeaderMap, HeaderName, HeaderValue, Method, StatusCode,
        header::{CACHE_CONTROL, HOST, LOCATION, USER_AGENT},
    },
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use carteiro_app::web::public::{bio_page, dead_end, password_form};
use carteiro_links::{Answer, Links, Visitor};
use carteiro_model::{DomainId, Reason, Secret, limits};

use super::{ApiError, ApiResult, Shared, client::ClientAddress, detached, input::read_text};

/// Puts visitors in front of `routes`. It comes before routing, since any path can be a key on a custom domain.
pub fn before(routes: Router, services: Shared, links: Links) -> Router {
    Router::new()
        .fallback_service(routes)
        .layer(middleware::from_fn_with_state(services, serve))
        .layer(Extension(links))
}

async fn serve(
    State(services): State<Shared>,
    Extension(links): Extension<Links>,
    request: Request,
    next: Next,
) -> Response {
    // Programs reach these under any name, and they must not wait for a lookup of it.
    let path = request.uri().path();
    if path.starts_with("/v1/") || ["/healthz", "/readyz", "/metrics"].contains(&path) {
        return next.run(request).await;
    }
    let headers = request.headers().clone();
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
