//! The HTML around a page, and the policy that goes with it.

use axum::{
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{CONTENT_SECURITY_POLICY, X_FRAME_OPTIONS},
    },
    response::{Html, IntoResponse, Response},
};
use carteiro_model::{Locale, profile::Brand};
use leptos::{nonce::Nonce, prelude::*};

use super::{brand, visit::Visit};
use crate::{
    components::{brand::BrandMark, heading::Message},
    viewer::BrandView,
};

/// The target is any origin, since the policy lets only the profile's own frame the page.
const REPORT_HEIGHT: &str = "new ResizeObserver(([{ target }]) => parent.postMessage({ type: 'carteiro:height', \
                             height: Math.ceil(target.getBoundingClientRect().height) }, '*'))\
                             .observe(document.documentElement)";

pub fn language_tag(locale: Locale) -> &'static str {
    if locale == Locale::Portuguese { "pt-BR" } else { locale.as_str() }
}

/// What a page's own script is.
#[derive(Clone, Copy, PartialEq)]
pub enum Script {
    None,
    Inline(&'static str),
    /// The one that hydrates the app.
    Bundle,
}

/// A page that only says something, and is not hydrated.
pub struct PlainPage {
    pub title: String,
    pub text: String,
    pub next_step: AnyView,
}

impl Visit {
    fn brand(&self) -> Brand {
        self.portal_settings().first().map(|settings| settings.brand.clone()).unwrap_or_default()
    }

    pub fn brand_view(&self) -> BrandView {
        brand::view(&self.brand(), self.prefix())
    }

    /// Only scripts and styles that carry the nonce may be inline, and only the profile's origins may frame the page.
    pub fn policy(&self, nonce: &str) -> HeaderMap {
        let (mut headers, settings) = (HeaderMap::new(), self.portal_settings());
        let mut ancestors: Vec<_> = settings.iter().flat_map(|it| &it.embed_origins).map(String::as_str).collect();
        if ancestors.is_empty() {
            ancestors.push("'none'");
            headers.insert(X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
        }
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self' 'nonce-{nonce}'; \
             img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors {}",
            ancestors.join(" ")
        );
        headers.insert(CONTENT_SECURITY_POLICY, policy.try_into().unwrap_or(HeaderValue::from_static("sandbox")));
        headers
    }

    pub fn document(&self, title: String, nonce: String, script: Script, body: AnyView) -> impl IntoView + use<> {
        let (assets, brand, url) = (self.portal.assets, self.brand_view(), |path| format!("{}{path}", self.prefix()));
        let inline = |code| view! { <script type="module" nonce=nonce.clone() inner_html=code></script> };
        let script = match script {
            Script::None => ().into_any(),
            Script::Inline(code) => inline(code).into_any(),
            Script::Bundle => view! {
                <link rel="preload" href=url(assets.wasm) r#as="fetch" r#type="application/wasm" crossorigin="anonymous" />
                <script type="module" src=url(assets.script) nonce=nonce.clone()></script>
            }
            .into_any(),
        };
        let accent = self
            .brand()
            .accent
            .map(|accent| view! { <style nonce=nonce.clone() inner_html=brand::accent_style(accent)></style> });
        view! {
            <!DOCTYPE html>
            <html lang=language_tag(self.locale()) class=self.is_framed.then_some("framed")>
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <meta name="color-scheme" content="light dark" />
                    <meta name="robots" content="noindex" />
                    <title>{brand.document_title(title)}</title>
                    <link rel="icon" href=brand.icon.clone().or(brand.logo.clone()).unwrap_or_else(|| url(assets.icon)) />
                    <link rel="stylesheet" href=url(assets.style) />
                    {accent}
                    {self.is_framed.then(|| inline(REPORT_HEIGHT))}
                    {script}
                </head>
                <body>{body}</body>
            </html>
        }
    }

    /// `page` is called where messages are in this visit's language.
    pub fn plain_page(&self, status: StatusCode, script: Script, page: impl FnOnce() -> PlainPage) -> Response {
        self.unhydrated_page(status, script, || {
            let (PlainPage { title, text, next_step }, mut brand) = (page(), self.brand_view());
            if brand.name.is_none() {
                brand.icon.get_or_insert_with(|| format!("{}{}", self.prefix(), self.portal.assets.icon));
            }
            let body = view! {
                <main class="alone">
                    {(!self.is_framed).then(|| view! { <BrandMark brand /> })}
                    <Message title=title.clone() text>{next_step}</Message>
                </main>
            };
            (title, body.into_any())
        })
    }

    /// `page` gives its title and its body, and is called where messages are in this visit's language.
    pub fn unhydrated_page(
        &self,
        status: StatusCode,
        script: Script,
        page: impl FnOnce() -> (String, AnyView),
    ) -> Response {
        let nonce = Nonce::new().to_string();
        let html = Owner::new().with(|| {
            provide_context(self.locale());
            let (title, body) = page();
            self.document(title, nonce.clone(), script, body).to_html()
        });
        (status, self.policy(&nonce), Html(html)).into_response()
    }
}
