//! Signing in and out. These pages need no script.

use axum::{
    Extension,
    body::Bytes,
    extract::Path,
    http::{StatusCode, header::SET_COOKIE},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use carteiro_accounts::{PassDetail, SignInRequest};
use carteiro_model::{Secret, limits, text::Email};
use carteiro_store::Result;
use leptos::prelude::*;

use super::{
    document::{PlainPage, Script},
    settings::sections_of,
    visit::Visit,
};
use crate::{
    address::{Address, NOTICE, Section},
    i18n::t,
};

/// A second click would abandon the answer that holds the session, and find the link spent.
const SUBMIT_ONCE: &str = "let sent = -Infinity; addEventListener('submit', (event) => \
                           event.timeStamp - sent > 5000 ? sent = event.timeStamp : event.preventDefault())";
/// No mail scanner opens a link in a frame, so there nobody has to press the button.
const SUBMIT_NOW: &str = "document.body.style.visibility = 'hidden'; document.forms[0].submit()";

pub async fn ask_for_address(Extension(visit): Extension<Visit>) -> Response {
    visit.plain_page(StatusCode::OK, Script::None, || {
        let (title, text) = match visit.address.parameters.get(NOTICE).map(String::as_str) {
            Some("mailed") => {
                let again = view! { <a href=visit.sign_in_href(None)>{t!("mailed-again")}</a> };
                return PlainPage { title: t!("mailed-title"), text: t!("mailed"), next_step: again.into_any() };
            }
            Some("done-left") => (t!("left-title"), t!("done-left")),
            Some("signed-out") => (t!("signed-out-title"), t!("signed-out")),
            _ => (t!("sign-in-title"), t!("sign-in-lead")),
        };
        PlainPage { title, text, next_step: visit.ways_in("", None) }
    })
}

pub async fn mail_links(Extension(visit): Extension<Visit>, body: Bytes) -> Response {
    let typed =
        form_urlencoded::parse(&body).find(|(name, _)| name == "email").map(|(_, typed)| typed).unwrap_or_default();
    let (status, refused) = match Email::parse(Some(&typed)) {
        _ if !visit.offers_mail() => (StatusCode::FORBIDDEN, None),
        Err(reason) => (StatusCode::UNPROCESSABLE_ENTITY, Some(reason)),
        Ok(email) => {
            let page = visit.address.parameters.get("page").filter(|page| is_page_of_settings(page)).cloned();
            let request = SignInRequest { email, locale: visit.locale(), page, account: visit.account.clone() };
            visit.portal.accounts.request_sign_in_links(request).await;
            return Redirect::to(&visit.sign_in_href(Some("mailed"))).into_response();
        }
    };
    let page = || PlainPage {
        title: t!("sign-in-title"),
        text: t!("sign-in-lead"),
        next_step: visit.ways_in(&typed, refused),
    };
    visit.plain_page(status, Script::None, page)
}

/// Anyone can ask for a link to be mailed, so it must not be able to lead anywhere else.
pub fn is_page_of_settings(page: &str) -> bool {
    let path = page.split('?').next().unwrap_or_default();
    let is_plain = path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_".contains(&byte));
    path.starts_with("/settings/") && is_plain && page.len() <= limits::URL_LENGTH
}

pub async fn show_link(Extension(mut visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    let signed_in = visit.holder().is_some().then(|| visit.clone());
    let outcome = visit.portal.accounts.link_detail(&token).await.map(|link| {
        visit.present(link);
        match visit.holder() {
            Some(holder) => link_page(&visit, || {
                let title = t!("link-title", workspace = &holder.caller.workspace.name);
                (title, t!("link-lead", name = holder.person.name()), t!("link-continue"))
            }),
            None if visit.has_lost_access() => spent_link(&visit, None, "no-access"),
            None => spent_link(&visit, signed_in.as_ref(), "spent"),
        }
    });
    visit.or_unavailable(outcome)
}

/// Only shows a button, since mail scanners open links too. `words` gives its title, its text and the button's label.
pub fn link_page(visit: &Visit, words: impl FnOnce() -> (String, String, String)) -> Response {
    let is_automatic = visit.is_framed && visit.pass.is_some();
    visit.plain_page(StatusCode::OK, Script::Inline(if is_automatic { SUBMIT_NOW } else { SUBMIT_ONCE }), || {
        let (title, text, verb) = words();
        let form = view! { <form method="post"><button class="button primary" autofocus=!visit.is_framed>{verb}</button></form> };
        PlainPage { title, text, next_step: form.into_any() }
    })
}

/// `why` is the id of a message. `signed_in` is the same visit with the browser's own session, if it has one.
pub fn spent_link(visit: &Visit, signed_in: Option<&Visit>, why: &str) -> Response {
    visit.plain_page(StatusCode::GONE, Script::None, || {
        // The link's own account, since the browser may have just used the link to sign in to that.
        let go_on = signed_in.map(|own| if visit.pass.is_some() { visit } else { own }.link_to_settings());
        PlainPage { title: t!("spent-title"), text: t!(why), next_step: (go_on, visit.ways_in("", None)).into_any() }
    })
}

/// Gives the browser a session that has just begun, and sends it to its first page.
pub async fn signed_in(visit: &mut Visit, session: &Secret) -> Result<Response> {
    visit.present(visit.portal.accounts.session_detail(session.expose()).await?);
    let Some((PassDetail { account, page, .. }, holder)) = visit.pass.as_ref().zip(visit.holder()) else {
        return Ok(visit.signed_out());
    };
    let first = match page.as_deref().map(|page| page.split_once('?').unwrap_or((page, ""))) {
        Some((path, query)) => Address::new(path, query).of_page(),
        None => sections_of(&holder.caller).first().unwrap_or(&Section::Endpoints).address(),
    };
    let is_framed = visit.is_framed && !holder.caller.workspace.profile.portal.embed_origins.is_empty();
    let cookies = visit.cookies.add(account, session, visit.portal.clock.now(), is_framed);
    Ok((AppendHeaders(cookies.into_iter().map(|cookie| (SET_COOKIE, cookie))), Redirect::to(&visit.href(first)))
        .into_response())
}

pub async fn redeem_link(Extension(mut visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    let accounts = &visit.portal.accounts;
    let redeem = async {
        let account = accounts.link_detail(&token).await?.map(|link| link.account);
        accounts.redeem_link(&token, visit.cookies.replaced_by(account.as_ref())).await
    };
    let outcome = match redeem.await {
        Ok(Some((_, session))) => signed_in(&mut visit, &session).await,
        Ok(None) => return show_link(Extension(visit), Path(token)).await,
        Err(error) => Err(error),
    };
    visit.or_unavailable(outcome)
}

/// It ends this tab's session alone. The cookie stays, so that the next page can offer the way back to the application.
pub async fn sign_out(Extension(visit): Extension<Visit>) -> Response {
    let ended = match &visit.token {
        Some(token) => visit.portal.accounts.end_session(token.expose()).await,
        None => Ok(()),
    };
    let next = visit.sign_in_href(Some("signed-out"));
    visit.or_unavailable(ended.map(|()| Redirect::to(&next).into_response()))
}
