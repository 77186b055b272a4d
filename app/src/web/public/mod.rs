//! The pages that a link's visitors see. They share an origin with Settings, so each is sandboxed away from it.

mod report;

use axum::{
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_SECURITY_POLICY, X_CONTENT_TYPE_OPTIONS},
    },
    response::{Html, IntoResponse, Response},
};
use carteiro_model::Locale;
use leptos::prelude::*;
pub use report::ReportForm;

use super::{document::language_tag, visit::browser_locale};
use crate::i18n::t;

/// It has no `form-action`, which would also stop the redirect that follows a password. Without `allow-downloads`, a
/// link whose destination is an attachment would do nothing.
const POLICY: &str = "sandbox allow-forms allow-downloads; default-src 'none'; style-src 'unsafe-inline'; \
                      base-uri 'none'; frame-ancestors 'none'";
const STYLE: &str = include_str!("../../../../style/public/page.css");

/// The pages for one request, in its browser's language.
pub struct VisitorPages {
    locale: Locale,
    report_url: Option<String>,
}

impl VisitorPages {
    pub fn new(request: &HeaderMap) -> Self {
        Self { locale: browser_locale(request).unwrap_or_default(), report_url: None }
    }

    /// Each page then ends with a link to the report form at `url`.
    pub fn with_report_link(self, url: String) -> Self {
        Self { report_url: Some(url), ..self }
    }

    /// `content` gives its title and what stands under that.
    fn page(&self, status: StatusCode, content: impl FnOnce() -> (String, AnyView)) -> Response {
        let html = Owner::new().with(|| {
            provide_context(self.locale);
            let (title, body) = content();
            let report = |url| view! { <footer><a rel="nofollow" href=url>{t!("report-title")}</a></footer> };
            view! {
                <!DOCTYPE html>
                <html lang=language_tag(self.locale)>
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
                        {self.report_url.clone().map(report)}
                    </body>
                </html>
            }
            .to_html()
        });
        (status, [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff")], Html(html)).into_response()
    }

    /// Says why a visitor goes no further.
    pub fn refusal(&self, status: StatusCode) -> Response {
        self.page(status, || {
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

    pub fn password_form(&self, was_wrong: bool) -> Response {
        self.page(StatusCode::UNAUTHORIZED, || {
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
    pub fn bio_page(&self, title: String, links: Vec<(String, String)>) -> Response {
        self.page(StatusCode::OK, || {
            if links.is_empty() {
                return (title, view! { <p>{t!("visit-no-links")}</p> }.into_any());
            }
            let item = |(label, url)| view! { <li><a href=url rel="nofollow ugc">{label}</a></li> };
            (title, view! { <ul>{links.into_iter().map(item).collect_view()}</ul> }.into_any())
        })
    }
}

#[deprecated = "use `VisitorPages::refusal`"]
pub fn dead_end(request: &HeaderMap, status: StatusCode) -> Response {
    VisitorPages::new(request).refusal(status)
}

#[deprecated = "use `VisitorPages::password_form`"]
pub fn password_form(request: &HeaderMap, was_wrong: bool) -> Response {
    VisitorPages::new(request).password_form(was_wrong)
}

#[deprecated = "use `VisitorPages::bio_page`"]
pub fn bio_page(request: &HeaderMap, title: String, links: Vec<(String, String)>) -> Response {
    VisitorPages::new(request).bio_page(title, links)
}
