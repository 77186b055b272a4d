//! What every request to the console goes through, and who it turns out to be from.

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use carteiro_accounts::{Accounts, Caller};
use carteiro_model::{Locale, Reason, Secret, WorkspaceId};
use carteiro_operator::{CONSOLE_SESSION_LIFETIME, Operator};
use carteiro_store::RequestScope;
use cookie::{Cookie, SameSite};
use tokio::time::timeout;

use super::sign_in;
use crate::{
    address::{Address, NOTICE},
    problem::Problem,
    session::Portal,
    web::{
        browser_locale,
        cookies::all_cookies,
        guard::{DEADLINE, is_forged, with_page_headers},
    },
};

/// An event type's schema and example, as a form encodes them.
const BODY_SIZE: usize = 1024 * 1024;

/// A request, whether or not its sender is signed in.
#[derive(Clone)]
pub struct Visit {
    pub portal: Portal,
    /// The page that is to be shown.
    pub address: Address,
    pub locale: Locale,
    /// How many minutes the reader's zone is ahead of UTC.
    pub utc_offset: i32,
    /// What the browser's cookie holds, even if that session has ended.
    pub token: Option<Secret>,
}

/// A request by someone who is signed in.
#[derive(Clone)]
pub struct Console {
    pub visit: Visit,
    pub operator: Operator,
    /// Why the form that the page is shown in answer to was refused.
    pub problem: Option<Problem>,
}

/// What a route answers. [`only_signed_in`] turns a problem into a page.
pub type Answer = Result<Response, Problem>;

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status_code(), Extension(self)).into_response()
    }
}

/// With that prefix, no other host of the same domain can set it.
fn cookie_name(portal: &Portal) -> &'static str {
    if portal.accounts.public_url().is_https() { "__Host-carteiro_console" } else { "carteiro_console" }
}

impl Visit {
    fn new(portal: Portal, address: Address, headers: &HeaderMap) -> Self {
        let cookies = all_cookies(headers);
        let token =
            cookies.iter().find(|cookie| cookie.name() == cookie_name(&portal)).map(|it| Secret::new(it.value()));
        let asked = address.parameters.get("lang").and_then(|tag| tag.parse().ok());
        Self { locale: asked.or(browser_locale(headers)).unwrap_or_default(), utc_offset: 0, token, portal, address }
    }

    pub fn href(&self, address: &Address) -> String {
        format!("{}{address}", self.portal.accounts.public_url().prefix())
    }

    /// The `Set-Cookie` value that starts a session.
    pub fn cookie(&self, token: &Secret) -> String {
        let cookie = Cookie::build((cookie_name(&self.portal), token.expose())).path("/").http_only(true);
        let cookie = cookie.same_site(SameSite::Lax).secure(self.portal.accounts.public_url().is_https());
        cookie.max_age(CONSOLE_SESSION_LIFETIME.try_into().unwrap_or_default()).to_string()
    }

    async fn signed_in(&self, request: RequestScope) -> Result<Option<Console>, Problem> {
        let Some(token) = &self.token else { return Ok(None) };
        request.admit_token(token.expose()).await?;
        let session = self.portal.accounts.operators().with_console_session(token.expose()).await?;
        Ok(session.map(|(mut operator, pass)| {
            operator.request = request;
            let visit =
                Self { locale: pass.locale.unwrap_or(self.locale), utc_offset: pass.utc_offset, ..self.clone() };
            Console { visit, operator, problem: None }
        }))
    }
}

impl Console {
    pub fn accounts(&self) -> &Accounts {
        &self.visit.portal.accounts
    }

    pub fn webhooks(&self) -> &carteiro_webhooks::Webhooks {
        &self.visit.portal.webhooks
    }

    pub fn may_change(&self) -> bool {
        self.operator.may_change().is_ok()
    }

    pub async fn caller_in(&self, workspace: &WorkspaceId) -> Result<Caller, Problem> {
        Ok(self.accounts().caller_in(&self.operator, workspace).await?)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.visit.address.parameters.get(name).map(|value| value.trim())
    }

    /// The page's own address, which a reload or another language shows again.
    pub fn here(&self) -> Address {
        self.visit.address.clone().without(NOTICE)
    }

    /// The answer to a form that has done its job. `notice` is the id of a message.
    pub fn done(&self, next: Address, notice: &str) -> Answer {
        Ok(Redirect::to(&self.visit.href(&next.with(NOTICE, notice))).into_response())
    }

    /// For showing the page at `address` in answer to a form.
    pub fn showing(mut self, address: Address, problem: Option<Problem>) -> Self {
        (self.visit.address, self.problem) = (address, problem);
        self
    }
}

pub async fn guard(State(portal): State<Portal>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let visit =
        Visit::new(portal, Address::new(parts.uri.path(), parts.uri.query().unwrap_or_default()), &parts.headers);
    if is_forged(&visit.portal, &parts) {
        return with_page_headers(visit.message(StatusCode::FORBIDDEN, "refused-title", "refused-origin"));
    }
    let body = timeout(DEADLINE, to_bytes(body, BODY_SIZE)).await;
    let anyone = visit.clone();
    let answer = async move |scope| {
        let body = body.map_err(|_| Reason::Unavailable)?.map_err(|_| Reason::over_size(BODY_SIZE))?;
        if let Some(console) = anyone.signed_in(scope).await? {
            parts.extensions.insert(console);
        }
        parts.extensions.insert(anyone);
        let response = next.run(Request::from_parts(parts, Body::from(body))).await;
        response.extensions().get::<Problem>().cloned().map_or(Ok(response), Err)
    };
    let answered = visit.portal.accounts.store().serve_request(DEADLINE, answer).await;
    with_page_headers(answered.map_err(Problem::from).flatten().unwrap_or_else(|problem| visit.failure(&problem)))
}

pub async fn only_signed_in(Extension(visit): Extension<Visit>, request: Request, next: Next) -> Response {
    let Some(console) = request.extensions().get::<Console>().cloned() else { return sign_in::signed_out(&visit) };
    let is_form = !request.method().is_safe();
    let response = next.run(request).await;
    response.extensions().get::<Problem>().cloned().map_or(response, |problem| console.failure(problem, is_form))
}

/// Operations check for themselves too. This refuses before the form is even read.
pub async fn only_full_access(Extension(console): Extension<Console>, request: Request, next: Next) -> Answer {
    console.operator.may_change()?;
    Ok(next.run(request).await)
}
