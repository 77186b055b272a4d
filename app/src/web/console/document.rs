//! The HTML around a page of the console, and the policy that goes with it.

use axum::{
    http::{
        StatusCode,
        header::{CONTENT_SECURITY_POLICY, X_FRAME_OPTIONS},
    },
    response::{Html, IntoResponse, Response},
};
use carteiro_model::Locale;
use leptos::{nonce::Nonce, prelude::*};

use super::{paths, session::Visit};
use crate::{
    components::heading::Message,
    i18n::{own_name, t},
    problem::Problem,
    web::document::language_tag,
};

/// Both are inline, so that they are in no file that a customer's browser downloads.
const SCRIPT: &str = include_str!("script.js");
const STYLE: &str = include_str!("../../../../style/console/console.css");

impl Visit {
    /// `page` gives its title and its body, and is called where messages are in this visit's language.
    pub fn document(&self, status: StatusCode, page: impl FnOnce() -> (String, AnyView)) -> Response {
        let (nonce, assets) = (Nonce::new().to_string(), self.portal.assets);
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'self' 'nonce-{nonce}'; img-src 'self'; \
             form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        let html = Owner::new().with(|| {
            provide_context(self.locale);
            let (title, body) = page();
            view! {
                <!DOCTYPE html>
                <html lang=language_tag(self.locale)>
                    <head>
                        <meta charset="utf-8" />
                        <meta name="viewport" content="width=device-width, initial-scale=1" />
                        <meta name="color-scheme" content="light dark" />
                        <meta name="robots" content="noindex" />
                        <title>{t!("page-title", page = title, site = t!("console"))}</title>
                        <link rel="icon" href=self.href(&paths::at(assets.icon)) />
                        <link rel="stylesheet" href=self.href(&paths::at(assets.style)) />
                        <style nonce=nonce.clone() inner_html=STYLE></style>
                        <script type="module" nonce=nonce inner_html=SCRIPT></script>
                    </head>
                    <body data-copied=t!("copied") data-copy-failed=t!("copy-failed")>{body}</body>
                </html>
            }
            .to_html()
        });
        (status, [(CONTENT_SECURITY_POLICY, policy), (X_FRAME_OPTIONS, "DENY".into())], Html(html)).into_response()
    }

    pub fn brand(&self) -> AnyView {
        view! {
            <a class="brand" href=self.href(&paths::at(paths::OVERVIEW))>
                <img src=self.href(&paths::at(self.portal.assets.icon)) alt="" />
                <strong>{t!("console")}</strong>
            </a>
        }
        .into_any()
    }

    /// A page with no menu. `content` gives its title, its text and the way on from it.
    pub fn plain_page(&self, status: StatusCode, content: impl FnOnce() -> (String, String, AnyView)) -> Response {
        self.document(status, || {
            let (title, text, next_step) = content();
            let body = view! { <main class="alone">{self.brand()}<Message title=title.clone() text>{next_step}</Message></main> };
            (title, body.into_any())
        })
    }

    /// Both are the ids of messages.
    pub fn message(&self, status: StatusCode, title: &str, text: &str) -> Response {
        self.plain_page(status, || (t!(title), t!(text), ().into_any()))
    }

    /// For a request whose session could not be looked at.
    pub fn failure(&self, problem: &Problem) -> Response {
        self.plain_page(problem.status_code(), || (t!("failed-title"), problem.sentence(), ().into_any()))
    }

    /// Links to this page in each language, for someone who has no session to keep their choice in.
    pub fn language_links(&self) -> AnyView {
        let link = |&locale: &Locale| {
            let (href, is_current) = (self.href(&self.address.clone().with("lang", locale)), locale == self.locale);
            view! { <a href=href lang=locale.as_str() aria-current=is_current.then_some("true")>{own_name(locale)}</a> }
        };
        view! { <nav class="languages" aria-label=t!("language")>{Locale::ALL.iter().map(link).collect_view()}</nav> }
            .into_any()
    }
}
