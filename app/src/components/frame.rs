//! What surrounds every page of a session.

use carteiro_model::Locale;
use leptos::prelude::*;

use super::{
    focus::{after_render, focus},
    form::Hidden,
};
use crate::{
    desk::desk,
    place::{API_KEYS, CATALOG, ENDPOINTS, MEMBERS, Section},
    submission::Intent,
    viewer::Viewer,
    words::t,
};

#[component]
pub fn Frame(children: Children) -> impl IntoView {
    let (desk, viewer) = (desk(), expect_context::<Viewer>());
    // Following the link would count as moving through the history, which takes a secret off the page.
    let skip = |event: leptos::ev::MouseEvent| {
        event.prevent_default();
        focus("main");
    };
    view! {
        <a class="skip" href="#main" rel="external" on:click=skip>{t!("skip")}</a>
        <header class="top">
            <p class="workspace">
                <span class="mark" aria-hidden="true">{viewer.workspace_name.chars().take(1).collect::<String>()}</span>
                <strong>{viewer.workspace_name.clone()}</strong>
            </p>
            {viewer.return_url.clone().map(|url| view! { <a href=url rel="external">{t!("return")}</a> })}
            <div class="account">
                {languages(&viewer)}
                <span class="email">{viewer.email.clone()}</span>
                <form method="post" action="/sign-out">
                    <button class="button small">{t!("sign-out")}</button>
                </form>
            </div>
        </header>
        <div class="layout">
            {sections(viewer.manages_webhooks)}
            <main id="main" tabindex="-1" class:live=move || desk.is_live.get()>{messages()} {children()}</main>
        </div>
    }
    .into_any()
}

/// Each language goes by its own name, so that a reader who is lost can find theirs.
pub fn own_name(locale: Locale) -> String {
    carteiro_language::Language::of(locale).say("language-name", &[])
}

/// The browser posts it by itself, since the whole page changes.
fn languages(viewer: &Viewer) -> AnyView {
    let (desk, current) = (desk(), viewer.locale);
    let button = |&locale: &Locale| {
        view! {
            <button name="locale" value=locale.as_str() lang=locale.as_str() aria-pressed=(locale == current).to_string()>
                {own_name(locale)}
            </button>
        }
    };
    view! {
        <form method="post" action=move || desk.place.read().to_string() class="languages" aria-label=t!("language")>
            <Hidden name="intent" value=Intent::ChooseLanguage.name() />
            <Hidden name="workspace" value=viewer.workspace.to_string() />
            {Locale::ALL.iter().map(button).collect_view()}
        </form>
    }
    .into_any()
}

fn sections(manages_webhooks: bool) -> AnyView {
    let desk = desk();
    let all: [(_, _, &[Section]); 4] = [
        (ENDPOINTS, "endpoints-title", &[Section::Endpoints, Section::Endpoint]),
        (CATALOG, "catalog-title", &[Section::Catalog]),
        (API_KEYS, "keys-title", &[Section::ApiKeys]),
        (MEMBERS, "members-title", &[Section::Members]),
    ];
    let offered = all.into_iter().filter(|(path, ..)| manages_webhooks || *path == MEMBERS);
    let links = offered.map(|(path, label, sections)| {
        let current = move || sections.contains(&desk.place.read().section()).then_some("page");
        view! { <a href=path aria-current=current>{t!(label)}</a> }.into_any()
    });
    view! {
        <nav class="sections" aria-labelledby="sections-title">
            <p id="sections-title">{t!("settings")}</p>
            {links.collect_view()}
        </nav>
    }
    .into_any()
}

/// What the last form came to. A refusal that is about a field is shown beside that field instead.
fn messages() -> AnyView {
    let desk = desk();
    Effect::new(move || {
        if let Some(problem) = desk.problem.get() {
            let shown_in = format!("#{}", problem.field().unwrap_or("problem"));
            after_render(move || _ = focus(&shown_in));
        }
    });
    let notice = move || desk.notice.get().map(|notice| view! { <p class="banner good">{t!(notice.name())}</p> });
    let problem = move || {
        let problem = desk.problem.get().filter(|problem| problem.field().is_none())?;
        Some(view! { <p id="problem" class="banner bad" role="alert" tabindex="-1">{problem.sentence()}</p> })
    };
    view! {
        <div role="status" class="notices">{notice}</div>
        {problem}
    }
    .into_any()
}
