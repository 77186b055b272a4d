//! Who is asking, and in which language they are to be answered.

use std::borrow::Cow;

use axum::http::{
    HeaderMap, HeaderName, StatusCode, Uri,
    header::{ACCEPT_LANGUAGE, COOKIE},
};
use carteiro_accounts::{Bearer, Caller, Member, Presented};
use carteiro_model::{Locale, Secret};
use carteiro_store::RequestScope;
use cookie::{Cookie, SameSite, time::Duration};
use leptos::prelude::use_context;
use leptos_axum::ResponseOptions;

use super::Portal;
use crate::{place::Fields, problem::Problem};

/// Far longer than a session, so that the page which says that it has ended can still offer the way back.
const COOKIE_LIFETIME: Duration = Duration::days(30);

#[derive(Clone)]
pub struct Visit {
    pub portal: Portal,
    pub token: Option<Secret>,
    /// What the token stands for.
    pub presented: Option<Presented>,
    /// From the switcher of the pages that have no session.
    asked_locale: Option<Locale>,
    browser_locale: Option<Locale>,
}

/// A visit by a member who is signed in.
#[derive(Clone)]
pub struct Session {
    pub portal: Portal,
    pub caller: Caller,
    pub member: Member,
    pub locale: Locale,
}

fn texts(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = Cow<'_, str>> {
    headers.get_all(name).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()))
}

pub fn browser_locale(headers: &HeaderMap) -> Option<Locale> {
    let accepted = texts(headers, ACCEPT_LANGUAGE).flat_map(|list| accept_language::parse_with_quality(&list));
    accepted.filter(|(_, weight)| *weight > 0.0).find_map(|(tag, _)| Locale::from_tag(&tag).ok())
}

impl Visit {
    /// All that can be known without MongoDB.
    pub fn stranger(portal: Portal, headers: &HeaderMap, uri: &Uri) -> Self {
        let mut cookies = texts(headers, COOKIE).flat_map(Cookie::split_parse).flatten();
        let token =
            cookies.find(|cookie| cookie.name() == portal.cookie_name()).map(|cookie| Secret::new(cookie.value()));
        let asked_locale =
            Fields::parse(uri.query().unwrap_or_default().as_bytes()).get("lang").and_then(|tag| tag.parse().ok());
        Self { portal, token, presented: None, asked_locale, browser_locale: browser_locale(headers) }
    }

    /// Finds the session, and waits until its workspace may run one more request.
    pub async fn recognise(mut self, request: RequestScope) -> carteiro_store::Result<Self> {
        if let Some(token) = &self.token {
            request.admit_token(token.expose()).await?;
            self.presented = self.portal.accounts.session(token.expose()).await?;
        }
        if let Some(bearer) = self.presented.as_mut().and_then(|presented| presented.bearer.as_mut()) {
            bearer.caller.admit(request).await?;
        }
        Ok(self)
    }

    pub fn bearer(&self) -> Option<&Bearer> {
        self.presented.as_ref()?.bearer.as_ref()
    }

    pub fn return_url(&self) -> Option<String> {
        self.presented.as_ref()?.return_url.clone()
    }

    pub fn locale(&self) -> Locale {
        self.known_locale().unwrap_or_default()
    }

    /// Lets mail use the language that the member is reading in. The page is shown whether or not this works.
    pub async fn note_locale(&self) {
        if let Some((bearer, locale)) = self.bearer().zip(self.known_locale())
            && let Err(error) = self.portal.accounts.note_seen_locale(&bearer.member, locale).await
        {
            error.into_refusal();
        }
    }

    fn known_locale(&self) -> Option<Locale> {
        let asked = self.asked_locale.filter(|_| self.bearer().is_none());
        let of_pass = self.presented.as_ref().and_then(|presented| presented.locale);
        let of_member = self.bearer().and_then(|bearer| bearer.member.locale);
        asked.or(of_pass).or(self.browser_locale).or(of_member)
    }

    /// `workspace` is the one that the page shows. Another tab may since have signed in to a different one.
    pub fn session_in(&self, workspace: &str) -> Result<Session, Problem> {
        let bearer = self.bearer().filter(|bearer| bearer.caller.workspace.id.as_str() == workspace);
        let Bearer { caller, member } = bearer.cloned().ok_or(Problem::SessionChanged)?;
        Ok(Session { portal: self.portal.clone(), caller, member, locale: self.locale() })
    }
}

impl Portal {
    /// With that prefix, no other host of the same domain can set it.
    fn cookie_name(&self) -> &'static str {
        if self.accounts.public_url().is_https() { "__Host-carteiro_session" } else { "carteiro_session" }
    }

    /// A `Set-Cookie` value.
    pub(super) fn cookie(&self, token: &Secret) -> String {
        Cookie::build((self.cookie_name(), token.expose()))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.accounts.public_url().is_https())
            .max_age(COOKIE_LIFETIME)
            .to_string()
    }
}

/// The session of the request that a server function is answering.
pub fn session(workspace: &str) -> Result<Session, Problem> {
    answer(use_context::<Visit>().ok_or(Problem::SessionChanged).and_then(|visit| visit.session_in(workspace)))
}

/// Gives the response the status of a server function's problem.
pub fn answer<T>(outcome: Result<T, Problem>) -> Result<T, Problem> {
    if let (Err(problem), Some(response)) = (&outcome, use_context::<ResponseOptions>()) {
        response.set_status(status_of(problem));
    }
    outcome
}

pub fn status_of(problem: &Problem) -> StatusCode {
    StatusCode::from_u16(problem.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}
