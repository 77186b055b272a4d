//! The pages for a request that gets no further, and the ways in that they offer.

use axum::{Extension, http::StatusCode, response::Response};
use carteiro_accounts::PassEnded;
use carteiro_model::{Locale, Reason, limits};
use carteiro_store::Result;
use leptos::prelude::*;

use super::{
    document::{PlainPage, Script},
    visit::Visit,
};
use crate::{
    address::{ACCOUNT, Address, NOTICE, PROFILE, Section},
    components::link::return_label,
    i18n::{language, own_name, t},
};

/// Why a request from our own pages went unanswered.
pub fn reason_for(status: StatusCode) -> Reason {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => Reason::over_size(limits::BODY_SIZE),
        StatusCode::TOO_MANY_REQUESTS => Reason::TooManyRequests { max: limits::REQUESTS_AT_ONCE },
        _ => Reason::Unavailable,
    }
}

pub async fn not_found(Extension(visit): Extension<Visit>) -> Response {
    visit.refusal(StatusCode::NOT_FOUND)
}

impl Visit {
    /// For a request that reached no page.
    pub fn refusal(&self, status: StatusCode) -> Response {
        self.plain_page(status, Script::None, || {
            let (title, text) = match status {
                StatusCode::NOT_FOUND => (t!("no-page-title"), t!("no-page")),
                StatusCode::FORBIDDEN => (t!("refused-title"), t!("refused-origin")),
                StatusCode::PAYLOAD_TOO_LARGE => (t!("refused-title"), language().reason(&reason_for(status))),
                _ => (t!("failed-title"), language().reason(&reason_for(status))),
            };
            PlainPage { title, text, next_step: self.link_to_settings() }
        })
    }

    pub fn or_unavailable(&self, outcome: Result<Response>) -> Response {
        outcome.unwrap_or_else(|error| {
            error.into_refusal();
            self.refusal(StatusCode::SERVICE_UNAVAILABLE)
        })
    }

    pub fn link_to_settings(&self) -> AnyView {
        view! { <a class="button primary" href=self.href(Section::Endpoints.address())>{t!("to-settings")}</a> }
            .into_any()
    }

    pub fn has_lost_access(&self) -> bool {
        self.pass.as_ref().is_some_and(|pass| pass.holder.as_ref().err() == Some(&PassEnded::NoAccess))
    }

    /// What a page of Settings gives someone who has no session.
    pub fn signed_out(&self) -> Response {
        self.plain_page(StatusCode::UNAUTHORIZED, Script::None, || {
            let (title, text) = match &self.pass {
                Some(_) if self.has_lost_access() => (t!("no-access-title"), t!("no-access")),
                Some(_) => (t!("expired-title"), t!("expired")),
                None => (t!("sign-in-title"), t!("sign-in-lead")),
            };
            PlainPage { title, text, next_step: self.ways_in("", None) }
        })
    }

    pub fn offers_mail(&self) -> bool {
        self.portal.accounts.mailer().is_some() && self.portal_settings().iter().any(|settings| settings.mail_sign_in)
    }

    /// The sign-in page, in this page's language and brand. It remembers the page of Settings that was asked for, and
    /// the account that this was for.
    pub fn sign_in_href(&self, done: Option<&str>) -> String {
        let here = self.address.path.starts_with("/settings/").then(|| self.address.clone().of_page().without("lang"));
        let parameters = [
            ("lang", Some(self.locale().to_string())),
            ("page", here.map(|here| here.to_string()).or(self.address.parameters.get("page").cloned())),
            (ACCOUNT, self.account.as_ref().map(ToString::to_string)),
            (PROFILE, self.profile.as_ref().map(|profile| profile.name.clone())),
            (NOTICE, done.map(str::to_owned)),
        ];
        let parameters = parameters.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
        format!("{}{}", self.prefix(), Address { path: "/sign-in".into(), parameters })
    }

    /// Back through the application that sent them here, or by mail. `typed` is an address that was `refused`.
    pub fn ways_in(&self, typed: &str, refused: Option<Reason>) -> AnyView {
        let return_url = self.pass.as_ref().and_then(|pass| pass.return_url.clone());
        let label = return_label(self.pass.as_ref().is_some_and(|pass| pass.is_from_console));
        let back = return_url.map(|url| view! { <a class="button primary" href=url target="_top">{label}</a> });
        // A mailed link is no use to a guest or a former member, and it opens outside any frame.
        let is_member = self.pass.as_ref().is_none_or(|pass| !pass.is_for_guest) && !self.has_lost_access();
        let by_mail = match self.offers_mail() && !self.is_framed {
            true if is_member => {
                view! { <MailForm action=self.sign_in_href(None) typed=typed.into() refused /> }.into_any()
            }
            true => {
                let anyone = Visit { account: None, ..self.clone() };
                view! { <a href=anyone.sign_in_href(None)>{t!("mailed-again")}</a> }.into_any()
            }
            false => (!self.has_lost_access()).then(|| view! { <p>{t!("sign-in-no-mail")}</p> }).into_any(),
        };
        view! { {back} {by_mail} {self.language_links()} }.into_any()
    }

    /// Links to this page in each language.
    pub fn language_links(&self) -> AnyView {
        let link = |&locale: &Locale| {
            let href = format!("{}{}", self.prefix(), self.address.clone().with("lang", locale));
            view! { <a href=href lang=locale.as_str() aria-current=(locale == self.locale()).then_some("true")>{own_name(locale)}</a> }
        };
        view! {
            <nav class="languages" aria-label=t!("language")>{Locale::ALL.iter().map(link).collect_view()}</nav>
        }
        .into_any()
    }
}

#[component]
fn MailForm(action: String, typed: String, refused: Option<Reason>) -> impl IntoView {
    let refusal = refused.map(|reason| language().reason(&reason));
    view! {
        <form method="post" action=action class="stack" novalidate>
            <div class="field">
                <label for="email">{t!("field-email")}</label>
                <input
                    id="email"
                    name="email"
                    type="email"
                    value=typed
                    autocomplete="email"
                    required
                    aria-invalid=refusal.is_some().then_some("true")
                    aria-describedby="email-notes"
                />
                <div id="email-notes" class="notes">
                    {refusal.clone().map(|sentence| view! { <p class="refusal" role="alert">{sentence}</p> })}
                </div>
            </div>
            <button class="button">{t!("sign-in-mail")}</button>
        </form>
    }
}
