//! What surrounds every page of a session.

use std::sync::Arc;

use axum::{Extension, http::StatusCode, response::Response};
use carteiro_model::{Locale, Reason};
use leptos::prelude::*;

use super::{
    paths::{self, at},
    session::{Answer, Console},
};
use crate::{
    address::NOTICE,
    components::{focus::takes_focus, form::Hidden, heading::Message},
    i18n::{language, own_name, t},
    problem::Problem,
    ui_state::UiState,
    viewer::{BrandView, Viewer, href},
};

/// The path of each item of the menu, and the id of its title.
const SECTIONS: [(&str, &str); 7] = [
    (paths::OVERVIEW, "overview-title"),
    (paths::WORKSPACES, "workspaces-title"),
    (paths::EVENT_TYPES, "types-title"),
    (paths::OUTBOX, "outbox-title"),
    (paths::KEYS, "operator-keys-title"),
    (paths::OWN_WEBHOOKS, "own-title"),
    (paths::AUDIT_LOG, "audit-title"),
];

pub async fn not_found(Extension(console): Extension<Console>) -> Response {
    console.failure(Reason::not_found("page").into(), false)
}

impl Console {
    /// `page` gives its title and its content. It is called where messages are in the session's language, and where the
    /// components of Settings find what they need.
    pub fn page(&self, page: impl FnOnce() -> (String, AnyView)) -> Answer {
        Ok(self.render(self.problem.as_ref().map_or(StatusCode::OK, Problem::status_code), page))
    }

    /// In place of a page that could not be loaded.
    pub fn failure(self, problem: Problem, is_form: bool) -> Response {
        // A form's address is no page to come back to.
        let address = if is_form { at(paths::OVERVIEW) } else { self.here() };
        self.showing(address, None).render(problem.status_code(), || {
            let (title, text) = match problem.status() {
                404 => (t!("no-page-title"), t!("console-gone")),
                _ if is_form => (t!("refused-title"), problem.sentence()),
                _ => (t!("failed-title"), problem.sentence()),
            };
            let message = view! {
                <Message title=title.clone() text><a class="button" href=href(&at(paths::OVERVIEW))>{t!("to-overview")}</a></Message>
            };
            (title, message.into_any())
        })
    }

    fn render(&self, status: StatusCode, page: impl FnOnce() -> (String, AnyView)) -> Response {
        self.visit.document(status, || {
            self.provide_contexts();
            let (title, content) = page();
            let body = view! {
                <a class="skip" href="#main">{t!("skip")}</a>
                <header class="top">{self.header()}</header>
                <div class="layout">
                    <nav class="sections" aria-label=t!("console")>{self.menu()}</nav>
                    <main id="main" tabindex="-1" data-address=href(&self.here())>
                        {self.messages()}
                        <div class="page">{content}</div>
                    </main>
                </div>
            };
            (title, body.into_any())
        })
    }

    fn provide_contexts(&self) {
        provide_context(Arc::new(Viewer {
            name: self.operator.actor().name.clone(),
            workspace_name: String::new(),
            account: String::new(),
            sections: Vec::new(),
            may_change: self.may_change(),
            locale: self.visit.locale,
            return_url: None,
            is_from_console: false,
            prefix: self.accounts().public_url().prefix().into(),
            is_framed: false,
            brand: BrandView { name: None, logo: None, icon: None },
        }));
        self.problem.iter().cloned().for_each(provide_context);
        UiState::provide_unhydrated(self.here(), self.visit.utc_offset, format!("{:032x}", rand::random::<u128>()));
    }

    fn header(&self) -> AnyView {
        let button = |&locale: &Locale| {
            let is_current = (locale == self.visit.locale).to_string();
            view! { <button name="locale" value=locale.as_str() lang=locale.as_str() aria-pressed=is_current>{own_name(locale)}</button> }
        };
        let searched = self.parameter("search").filter(|_| self.here().path == paths::SEARCH).map(str::to_owned);
        view! {
            {self.visit.brand()}
            <form class="finder" role="search" aria-label=t!("finder") action=href(&at(paths::SEARCH))>
                <input id="search" name="search" type="search" value=searched placeholder=t!("finder") aria-label=t!("finder")
                    autocomplete="off" autocapitalize="off" spellcheck="false" />
                <button class="button">{t!("search")}</button>
            </form>
            <div class="account">
                <form method="post" action=href(&at(paths::LANGUAGE)) class="languages" aria-label=t!("language")>
                    <Hidden name="back" value=self.here() />
                    {Locale::ALL.iter().map(button).collect_view()}
                </form>
                <span class="email">{self.operator.actor().name.clone()}</span>
                {(!self.may_change()).then(|| view! { <span class="badge quiet">{t!("console-read-only")}</span> })}
                <form method="post" action=href(&at(paths::SIGN_OUT))>
                    <button class="button small">{t!("sign-out")}</button>
                </form>
            </div>
        }
        .into_any()
    }

    fn menu(&self) -> AnyView {
        let here = self.here().path;
        let current = SECTIONS.iter().rev().map(|(path, _)| *path).find(|path| here.starts_with(path));
        let current = current.filter(|_| here != paths::SEARCH);
        let link = |(path, title): (&str, &str)| {
            view! { <a href=href(&at(path)) aria-current=(current == Some(path)).then_some("page")>{t!(title)}</a> }
        };
        SECTIONS.into_iter().map(link).collect_view().into_any()
    }

    /// What the last form came to. A refusal that is about a field is shown beside that field instead.
    fn messages(&self) -> AnyView {
        let notice = self.parameter(NOTICE).filter(|id| id.starts_with("done-") && language().has(id));
        let problem = self.problem.as_ref().filter(|it| it.refusals().iter().all(|refusal| refusal.field.is_none()));
        view! {
            <div role="status" class="notices">{notice.map(|id| view! { <p id="notice" class="banner good">{t!(id)}</p> })}</div>
            {problem.map(|problem| view! {
                <p id="problem" class="banner bad" role="alert" tabindex="-1" {..takes_focus(true)}>{problem.sentence()}</p>
            })}
        }
        .into_any()
    }
}
