//! The pages that a link's visitors see. They share an origin with Settings, so each is sandboxed away from it.

use axum::{
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_SECURITY_POLICY, X_CONTENT_TYPE_OPTIONS},
    },
    response::{Html, IntoResponse, Response},
};
use leptos::prelude::*;

use super::{document::language_tag, visit::browser_locale};
use crate::words::t;

/// It has no `form-action`, which would also stop the redirect that follows a password.
const POLICY: &str =
    "sandbox allow-forms; default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";
const STYLE: &str = include_str!("../../../style/public/page.css");

/// `content` gives its title and what stands under that.
fn page(request: &HeaderMap, status: StatusCode, content: impl FnOnce() -> (String, AnyView)) -> Response {
    let html = Owner::new().with(|| {
        let locale = browser_locale(request).unwrap_or_default();
        provide_context(locale);
        let (title, body) = content();
        view! {
            <!DOCTYPE html>
            <html lang=language_tag(locale)>
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <meta name="color-scheme" content="light dark" />
                    <title>{title.clone()}</title>
                    <style inner_html=STYLE></style>
                </head>
                <body>
                    <main>
                        <h1>{title}</h1>
                        {body}
                    </main>
                </body>
            </html>
        }
        .to_html()
    });
    (status, [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff")], Html(html)).into_response()
}

/// Says why a visitor goes no further.
pub fn dead_end(request: &HeaderMap, status: StatusCode) -> Response {
    page(request, status, || {
        let (title, text) = match status {
            StatusCode::FORBIDDEN => (t!("visit-blocked-title"), t!("visit-blocked")),
            StatusCode::GONE => (t!("visit-gone-title"), t!("visit-gone")),
            StatusCode::NOT_FOUND => (t!("visit-unknown-title"), t!("visit-unknown")),
            StatusCode::TOO_MANY_REQUESTS => (t!("visit-limited-title"), t!("visit-limited")),
            _ => (t!("visit-failed-title"), t!("visit-failed")),
        };
        (title, view! { <p>{text}</p> }.into_any())
    })
}

pub fn password_form(request: &HeaderMap, was_wrong: bool) -> Response {
    page(request, StatusCode::UNAUTHORIZED, || {
        let form = view! {
            <p>{t!("visit-locked")}</p>
            <form method="post">
                <label for="password">{t!("visit-password")}</label>
                <input id="password" name="password" type="password" required />
                {was_wrong.then(|| view! { <p role="alert">{t!("visit-wrong-password")}</p> })}
                <button>{t!("visit-open")}</button>
            </form>
        };
        (t!("visit-locked-title"), form.into_any())
    })
}

/// Each link is its label and its URL.
pub fn bio_page(request: &HeaderMap, title: String, links: Vec<(String, String)>) -> Response {
    page(request, StatusCode::OK, || {
        if links.is_empty() {
            return (title, view! { <p>{t!("visit-no-links")}</p> }.into_any());
        }
        let items = links.into_iter().map(|(label, url)| view! { <li><a href=url rel="nofollow ugc">{label}</a></li> });
        (title, view! { <ul>{items.collect_view()}</ul> }.into_any())
    })
}
