//! Signing in and out, and choosing a language.

use axum::{
    Extension,
    extract::Path,
    http::{StatusCode, header::SET_COOKIE},
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;

use super::{
    forms::Form,
    paths::{self, at},
    session::{Answer, Console, Visit},
};
use crate::{address::NOTICE, components::form::Hidden, i18n::t};

/// No zone is further from UTC.
const LARGEST_OFFSET: i32 = 14 * 60;

fn how_to_get_a_link() -> AnyView {
    view! { <p>{t!("console-how")}</p><pre class="command"><code>"carteiro console-link"</code></pre> }.into_any()
}

pub fn signed_out(visit: &Visit) -> Response {
    let (title, text) = match visit.address.parameters.contains_key(NOTICE) {
        _ if visit.token.is_none() => ("sign-in-title", "sign-in-lead"),
        true => ("signed-out-title", "sign-in-lead"),
        false => ("expired-title", "expired"),
    };
    // What was asked for may have been a form, whose address is no page.
    let overview = Visit { address: at(paths::OVERVIEW), ..visit.clone() };
    visit.plain_page(StatusCode::UNAUTHORIZED, || {
        (t!(title), t!(text), (how_to_get_a_link(), overview.language_links()).into_any())
    })
}

/// Only shows a button, since chat programs open links too.
pub async fn show_link(
    Extension(mut visit): Extension<Visit>,
    console: Option<Extension<Console>>,
    Path(token): Path<String>,
) -> Answer {
    let Some(link) = visit.portal.accounts.operators().console_link(&token).await? else {
        return Ok(visit.plain_page(StatusCode::GONE, || {
            let go_on =
                view! { <a class="button primary" href=visit.href(&at(paths::OVERVIEW))>{t!("to-overview")}</a> };
            (t!("spent-title"), t!("spent"), if console.is_some() { go_on.into_any() } else { how_to_get_a_link() })
        }));
    };
    visit.locale = link.locale.filter(|_| !visit.address.parameters.contains_key("lang")).unwrap_or(visit.locale);
    Ok(visit.plain_page(StatusCode::OK, || {
        let form = view! {
            <form method="post">
                <Hidden name="locale" value=visit.locale />
                <Hidden name="offset" value=0 />
                <button class="button primary" autofocus>{t!("link-continue")}</button>
            </form>
            {visit.language_links()}
        };
        (t!("console-link-title"), t!("link-lead", name = &link.name), form.into_any())
    }))
}

pub async fn redeem_link(
    Extension(visit): Extension<Visit>,
    console: Option<Extension<Console>>,
    Path(token): Path<String>,
    form: Form,
) -> Answer {
    let (operators, locale) = (visit.portal.accounts.operators(), form.hidden("locale").unwrap_or(visit.locale));
    let offset = form.hidden("offset").unwrap_or(0).clamp(-LARGEST_OFFSET, LARGEST_OFFSET);
    let Some(session) = operators.redeem_console_link(&token, locale, offset).await? else {
        return show_link(Extension(visit), console, Path(token)).await;
    };
    // Nobody could sign out of it once its cookie has been replaced.
    if let Some(replaced) = &visit.token {
        operators.end_console_session(replaced.expose()).await?;
    }
    Ok(([(SET_COOKIE, visit.cookie(&session))], Redirect::to(&visit.href(&at(paths::OVERVIEW)))).into_response())
}

pub async fn sign_out(Extension(visit): Extension<Visit>, console: Option<Extension<Console>>) -> Answer {
    if let Some(token) = &visit.token {
        visit.portal.accounts.operators().end_console_session(token.expose()).await?;
    }
    let locale = console.map_or(visit.locale, |console| console.visit.locale);
    Ok(Redirect::to(&visit.href(&at(paths::OVERVIEW).with(NOTICE, "signed-out").with("lang", locale))).into_response())
}

pub async fn choose_language(Extension(console): Extension<Console>, form: Form) -> Answer {
    if let Some(token) = &console.visit.token {
        console.accounts().operators().choose_console_locale(token.expose(), form.hidden("locale")?).await?;
    }
    Ok(Redirect::to(&console.visit.href(&paths::page_or_overview(form.get("back")))).into_response())
}
