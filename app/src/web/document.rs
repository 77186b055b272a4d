//! The HTML around a page, and the policy that goes with it.

use axum::{
    http::{StatusCode, header::CONTENT_SECURITY_POLICY},
    response::{Html, IntoResponse, Response},
};
use carteiro_model::{Locale, Reason, limits};
use leptos::prelude::*;

use super::{AssetPaths, visit::Visit};
use crate::{
    components::loading::message,
    place::ENDPOINTS,
    words::{language, t},
};

/// Only scripts that carry the nonce may run, and with no nonce none may.
pub fn policy(nonce: Option<&str>) -> String {
    let scripts = nonce.map_or("'none'".into(), |nonce| format!("'nonce-{nonce}' 'wasm-unsafe-eval'"));
    format!(
        "default-src 'none'; script-src {scripts}; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
}

pub fn language_tag(locale: Locale) -> &'static str {
    if locale == Locale::Portuguese { "pt-BR" } else { locale.as_str() }
}

/// With a nonce, the page is hydrated.
pub fn document(assets: AssetPaths, title: String, nonce: Option<String>, body: AnyView) -> impl IntoView {
    let locale = language().locale();
    let scripts = nonce.map(|nonce| {
        view! {
            <link rel="preload" href=assets.wasm r#as="fetch" r#type="application/wasm" crossorigin="anonymous" />
            <script type="module" src=assets.script nonce=nonce></script>
        }
    });
    view! {
        <!DOCTYPE html>
        <html lang=language_tag(locale)>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="color-scheme" content="light dark" />
                <meta name="robots" content="noindex" />
                <title>{t!("page-title", page = title)}</title>
                <link rel="icon" href=assets.icon />
                <link rel="stylesheet" href=assets.style />
                {scripts}
            </head>
            <body>{body}</body>
        </html>
    }
}

/// A page with no session, which is not hydrated. `page` gives its title, its text and the next step.
pub fn plain(visit: &Visit, status: StatusCode, page: impl FnOnce() -> (String, String, AnyView)) -> Response {
    let html = Owner::new().with(|| {
        provide_context(visit.locale());
        let (title, text, next_step) = page();
        let body = view! {
            <main class="alone">
                <img src=visit.portal.assets.icon alt="" width="40" height="40" />
                {message(title.clone(), text, next_step)}
            </main>
        };
        document(visit.portal.assets, title, None, body.into_any()).to_html()
    });
    (status, [(CONTENT_SECURITY_POLICY, policy(None))], Html(html)).into_response()
}

/// Why a request from our own pages went unanswered.
pub fn reason_for(status: StatusCode) -> Reason {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => Reason::over_size(limits::BODY_SIZE),
        StatusCode::TOO_MANY_REQUESTS => Reason::TooManyRequests { max: limits::REQUESTS_AT_ONCE },
        _ => Reason::Unavailable,
    }
}

/// For a request that reached no page.
pub fn refusal(visit: &Visit, status: StatusCode) -> Response {
    plain(visit, status, || {
        let (title, text) = match status {
            StatusCode::NOT_FOUND => (t!("no-page-title"), t!("no-page")),
            StatusCode::FORBIDDEN => (t!("refused-title"), t!("refused-origin")),
            StatusCode::PAYLOAD_TOO_LARGE => (t!("refused-title"), language().reason(&reason_for(status))),
            _ => (t!("failed-title"), language().reason(&reason_for(status))),
        };
        (title, text, view! { <a class="button primary" href=ENDPOINTS>{t!("to-settings")}</a> }.into_any())
    })
}
