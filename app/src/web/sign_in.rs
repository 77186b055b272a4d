//! Signing in and out. These pages need no script.

use axum::{
    Extension,
    body::Bytes,
    extract::Path,
    http::{
        StatusCode, Uri,
        header::{CONTENT_SECURITY_POLICY, SET_COOKIE},
    },
    response::{IntoResponse, Redirect, Response},
};
use carteiro_model::{Locale, Reason, Role, Secret, text::Email};
use carteiro_store::Result;
use leptos::{nonce::Nonce, prelude::*};

use super::{
    document::{plain, policy, refusal},
    visit::Visit,
};
use crate::{
    components::frame::own_name,
    place::{ENDPOINTS, Fields, start_for},
    words::{language, t},
};

/// A second click would abandon the answer that holds the session, and find the link spent.
const SUBMIT_ONCE: &str = "let sent = -Infinity; addEventListener('submit', (event) => \
                           event.timeStamp - sent > 5000 ? sent = event.timeStamp : event.preventDefault())";

pub fn or_unavailable(visit: &Visit, outcome: Result<Response>) -> Response {
    outcome.unwrap_or_else(|error| {
        error.into_refusal();
        refusal(visit, StatusCode::SERVICE_UNAVAILABLE)
    })
}

/// What a page of Settings gives someone who has no session.
pub fn signed_out(visit: &Visit) -> Response {
    plain(visit, StatusCode::UNAUTHORIZED, || match visit.token {
        Some(_) => (t!("expired-title"), t!("expired"), ways_in(visit, "", None)),
        None => (t!("sign-in-title"), t!("sign-in-lead"), ways_in(visit, "", None)),
    })
}

pub async fn ask_for_address(Extension(visit): Extension<Visit>, uri: Uri) -> Response {
    let query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
    plain(&visit, StatusCode::OK, || match query.get("done") {
        Some("mailed") => {
            (t!("mailed-title"), t!("mailed"), view! { <a href=sign_in_path()>{t!("mailed-again")}</a> }.into_any())
        }
        Some("done-left") => (t!("left-title"), t!("done-left"), ways_in(&visit, "", None)),
        Some("signed-out") => (t!("signed-out-title"), t!("signed-out"), ways_in(&visit, "", None)),
        _ => (t!("sign-in-title"), t!("sign-in-lead"), ways_in(&visit, "", None)),
    })
}

pub async fn mail_links(Extension(visit): Extension<Visit>, body: Bytes) -> Response {
    let fields = Fields::parse(&body);
    match Email::parse(fields.get("email")) {
        Ok(email) if visit.portal.accounts.mailer().is_some() => {
            let locale = visit.locale();
            visit.portal.accounts.mail_sign_in_links_later(email, locale).await;
            Redirect::to(&format!("/sign-in?done=mailed&lang={locale}")).into_response()
        }
        refused => plain(&visit, StatusCode::UNPROCESSABLE_ENTITY, || {
            (
                t!("sign-in-title"),
                t!("sign-in-lead"),
                ways_in(&visit, fields.get("email").unwrap_or_default(), refused.err()),
            )
        }),
    }
}

pub async fn show_link(Extension(mut visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    let is_signed_in = visit.bearer().is_some();
    let outcome = visit.portal.accounts.link(&token).await.map(|presented| {
        visit.presented = presented;
        let Some(bearer) = visit.bearer() else { return spent_link(&visit, is_signed_in, "spent") };
        link_page(&visit, || {
            let title = t!("link-title", workspace = &bearer.caller.workspace.name);
            (title, t!("link-lead", email = bearer.member.email.as_str()), t!("link-continue"))
        })
    });
    or_unavailable(&visit, outcome)
}

/// Only shows a button, since mail scanners open links too. `words` gives its title, its text and the button's label.
pub fn link_page(visit: &Visit, words: impl FnOnce() -> (String, String, String)) -> Response {
    let nonce = Nonce::new().to_string();
    let page = plain(visit, StatusCode::OK, || {
        let (title, text, verb) = words();
        let form = view! {
            <form method="post"><button class="button primary" autofocus>{verb}</button></form>
            <script nonce=nonce.clone() inner_html=SUBMIT_ONCE></script>
        };
        (title, text, form.into_any())
    });
    ([(CONTENT_SECURITY_POLICY, policy(Some(&nonce)))], page).into_response()
}

/// `why` is the id of a message.
pub fn spent_link(visit: &Visit, is_signed_in: bool, why: &str) -> Response {
    plain(visit, StatusCode::GONE, || {
        let go_on = is_signed_in.then(|| view! { <a class="button primary" href=ENDPOINTS>{t!("to-settings")}</a> });
        (t!("spent-title"), t!(why), (go_on, ways_in(visit, "", None)).into_any())
    })
}

pub fn signed_in(visit: &Visit, role: Role, session: &Secret) -> Response {
    ([(SET_COOKIE, visit.portal.cookie(session))], Redirect::to(start_for(role))).into_response()
}

pub async fn redeem_link(Extension(visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    match visit.portal.accounts.redeem_link(&token, visit.token.as_ref()).await {
        Ok(Some((role, session))) => signed_in(&visit, role, &session),
        Ok(None) => show_link(Extension(visit), Path(token)).await,
        Err(error) => or_unavailable(&visit, Err(error)),
    }
}

/// The cookie stays, dead, so that the next page can offer the way back to the application.
pub async fn sign_out(Extension(visit): Extension<Visit>) -> Response {
    let ended = match &visit.token {
        Some(token) => visit.portal.accounts.end_session(token.expose()).await,
        None => Ok(()),
    };
    let next = format!("/sign-in?done=signed-out&lang={}", visit.locale());
    or_unavailable(&visit, ended.map(|()| Redirect::to(&next).into_response()))
}

fn sign_in_path() -> String {
    format!("/sign-in?lang={}", language().locale())
}

/// Back through the application that sent them here, or by mail.
fn ways_in(visit: &Visit, typed: &str, refused: Option<Reason>) -> AnyView {
    let back = visit.return_url().map(|url| view! { <a class="button primary" href=url>{t!("return")}</a> });
    let by_mail = match visit.portal.accounts.mailer() {
        Some(_) => mail_form(typed.into(), refused),
        None => view! { <p>{t!("sign-in-no-mail")}</p> }.into_any(),
    };
    let current = language().locale();
    let link = |&locale: &Locale| {
        let here = (locale == current).then_some("true");
        view! { <a href=format!("?lang={locale}") lang=locale.as_str() aria-current=here>{own_name(locale)}</a> }
    };
    view! {
        {back}
        {by_mail}
        <nav class="languages" aria-label=t!("language")>{Locale::ALL.iter().map(link).collect_view()}</nav>
    }
    .into_any()
}

fn mail_form(typed: String, refused: Option<Reason>) -> AnyView {
    let refusal = refused.map(|reason| language().reason(&reason));
    view! {
        <form method="post" action=sign_in_path() class="stack" novalidate>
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
    .into_any()
}
