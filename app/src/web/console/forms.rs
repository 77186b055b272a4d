//! The console's forms, and its lists' pages.

use std::{collections::HashMap, convert::Infallible, fmt::Display, str::FromStr};

use axum::{
    body::Bytes,
    extract::{FromRequest, Request},
};
use carteiro_model::{PageRequest, text};
use carteiro_store::idempotency::IdempotencyKey;
use leptos::prelude::*;

use super::session::Console;
use crate::{
    address::Address,
    components::{focus::takes_focus, form::Hidden, link::LinkButton, listing::ListStart},
    i18n::t,
    problem::{Problem, unreadable},
    server_fns::lists::page_request,
    ui_state::use_ui,
    viewer::href,
};

/// The fields that were posted.
#[derive(Default)]
pub struct Form(HashMap<String, String>);

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Infallible;

    /// The guard has read the body, and has held it to its limit.
    async fn from_request(request: Request, state: &S) -> Result<Self, Infallible> {
        let body = Bytes::from_request(request, state).await.unwrap_or_default();
        // Browsers send each line break of a text area as two characters.
        Ok(Self(
            form_urlencoded::parse(&body).map(|(name, value)| (name.into(), value.replace("\r\n", "\n"))).collect(),
        ))
    }
}

impl Form {
    /// `None` if it is blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        text::given(self.0.get(name).map(String::as_str))
    }

    pub fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().into()
    }

    /// For a field that the page fills in.
    pub fn hidden<T: FromStr>(&self, name: &str) -> Result<T, Problem> {
        self.get(name).and_then(|text| text.parse().ok()).ok_or_else(unreadable)
    }

    pub fn idempotency_key(&self) -> Result<IdempotencyKey, Problem> {
        IdempotencyKey::parse(&self.text("key")).map_err(|_| unreadable())
    }
}

/// Each has an idempotency key, which is new with each page.
#[component]
pub fn PostForm(to: Address, #[prop(optional)] class: &'static str, children: Children) -> impl IntoView {
    let key = use_ui().form_key("console");
    view! { <form method="post" action=href(&to) class=class novalidate><Hidden name="key" value=key />{children()}</form> }
        .into_any()
}

/// A form in the page's flow.
#[component]
pub fn Panel(
    to: Address,
    title: String,
    /// The label of its button.
    verb: String,
    /// Where closing it leads.
    back: Address,
    /// For what cannot be undone.
    #[prop(optional)]
    danger: bool,
    children: Children,
) -> impl IntoView {
    let is_refused = use_ui().problem.read_untracked().is_some();
    view! {
        <section class=if danger { "card panel danger" } else { "card panel editor" } aria-labelledby="panel-title">
            <h2 id="panel-title" tabindex="-1" {..takes_focus(!is_refused)}>{title}</h2>
            <PostForm to class="stack">
                {children()}
                <div class="actions">
                    <button class=if danger { "button danger" } else { "button primary" }>{verb}</button>
                    <LinkButton to=back label=t!("cancel") />
                </div>
            </PostForm>
        </section>
    }
    .into_any()
}

impl Console {
    pub fn page_request<Id: FromStr + Display>(&self) -> Result<PageRequest<Id>, Problem> {
        Ok(page_request(self.parameter("cursor"))?)
    }

    /// One page of a list, in a card.
    pub fn paged_list(&self, title: String, listing: AnyView, next_cursor: Option<String>) -> AnyView {
        view! { <div class="card flush"><ListStart id="list" title />{listing}{self.pager(next_cursor)}</div> }
            .into_any()
    }

    /// The ways to the first page of the page's list, and to the one that follows.
    pub fn pager(&self, next_cursor: Option<String>) -> AnyView {
        let (first, is_first) = (self.here().without("cursor"), self.parameter("cursor").is_none());
        if is_first && next_cursor.is_none() {
            return ().into_any();
        }
        let (is_last, next) = (next_cursor.is_none(), first.clone().with("cursor", next_cursor.unwrap_or_default()));
        view! {
            <nav class="pager" aria-label=t!("pager")>
                <LinkButton to=first label=t!("page-newest") class="button small" disabled=is_first />
                <LinkButton to=next label=t!("page-older") class="button small" disabled=is_last />
            </nav>
        }
        .into_any()
    }
}
