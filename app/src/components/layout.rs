//! What surrounds every page of a session.

use carteiro_model::Locale;
use leptos::{
    ev::{MouseEvent, SubmitEvent},
    prelude::*,
};
use web_sys::Element;

use super::{
    brand::BrandMark,
    focus::{after_render, focus, takes_focus},
    form::Hidden,
    link::ReturnLink,
    secret::SecretPanel,
};
use crate::{
    address::{Address, Section},
    i18n::{own_name, t},
    server_fns::language::ChooseLanguage,
    ui_state::{UiState, use_action, use_ui},
    viewer::{href, use_viewer},
};

#[component]
pub fn Layout(children: Children) -> impl IntoView {
    let (ui, viewer) = (use_ui(), use_viewer());
    let is_framed = viewer.is_framed;
    Effect::new(move || document().set_title(&viewer.brand.document_title(ui.address.read().title())));
    // Following the link would count as moving through the history, which takes a secret off the page.
    let skip = |event: MouseEvent| {
        event.prevent_default();
        focus("main");
    };
    // With no script to ask first, nothing else can be used until the secret has been acknowledged.
    let is_inert = move || !ui.is_hydrated.get() && ui.unsaved.has_secret_shown_once();
    view! {
        <div on:click=move |event| before_following_link(ui, &event)>
            <a class="skip" href="#main" rel="external" on:click=skip>{t!("skip")}</a>
            {(!is_framed).then(|| view! { <header class="top" inert=is_inert><HeaderContent /></header> })}
            <div class="layout">
                <nav class="sections" aria-labelledby="sections-title" inert=is_inert><MenuContent /></nav>
                <main id="main" tabindex="-1" class:live=move || ui.is_hydrated.get()>
                    <Messages />
                    <div inert=is_inert>{children()}</div>
                </main>
            </div>
        </div>
    }
    .into_any()
}

/// It runs before the router's own handler, which is on the window.
fn before_following_link(ui: UiState, event: &MouseEvent) {
    let opens_here =
        !(event.default_prevented() || event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key());
    let Some(link) = event_target::<Element>(event).closest("a[href]").ok().flatten().filter(|_| opens_here) else {
        return;
    };
    if !ui.unsaved.discard_if_confirmed() {
        event.prevent_default();
    } else if link.get_attribute("href").is_some_and(|link| link.split('#').next() == Some(&ui.href_here())) {
        ui.reload();
    }
}

/// The browser posts its forms by itself, since the whole document changes.
#[component]
fn HeaderContent() -> impl IntoView {
    let (ui, viewer) = (use_ui(), use_viewer());
    let confirm = move |event: SubmitEvent| _ = (!ui.unsaved.discard_if_confirmed()).then(|| event.prevent_default());
    let button = |&locale: &Locale| {
        let is_current = (locale == viewer.locale).to_string();
        view! { <button name="locale" value=locale.as_str() lang=locale.as_str() aria-pressed=is_current>{own_name(locale)}</button> }
    };
    let languages = Locale::ALL.iter().map(button).collect_view();
    let here = move || href(&ui.address.read());
    view! {
        <BrandMark brand=viewer.brand.clone() />
        <p class="workspace">
            <span class="mark" aria-hidden="true">{viewer.workspace_name.chars().take(1).collect::<String>()}</span>
            <strong>{viewer.workspace_name.clone()}</strong>
        </p>
        <ReturnLink class="return" />
        <div class="account">
            <form method="post" action=here class="languages" aria-label=t!("language") on:submit=confirm>
                <Hidden name="function" value={use_action::<ChooseLanguage>().function} />
                {languages}
            </form>
            <span class="email">{viewer.name.clone()}</span>
            <form method="post" action=href(&Address::new("/sign-out", "")) on:submit=confirm>
                <button class="button small">{t!("sign-out")}</button>
            </form>
        </div>
    }
    .into_any()
}

#[component]
fn MenuContent() -> impl IntoView {
    let ui = use_ui();
    let link = |&section: &Section| {
        let current = move || (ui.address.read().section().unwrap_or(Section::Endpoints) == section).then_some("page");
        view! { <a href=href(&section.address()) aria-current=current>{section.title()}</a> }
    };
    view! {
        <p id="sections-title">{t!("settings")}</p>
        {use_viewer().sections.iter().map(link).collect_view()}
    }
    .into_any()
}

/// What the last form came to. A refusal that is about a field is shown beside that field instead.
#[component]
fn Messages() -> impl IntoView {
    let ui = use_ui();
    Effect::new(move || {
        if ui.problem.read().is_some() {
            after_render(|| _ = focus("#problem, [aria-invalid], fieldset.invalid"));
        }
    });
    let notice = move || {
        ui.notice
            .get()
            .map(|notice| view! { <p id="notice" class="banner good" tabindex="-1">{t!(notice.message_id())}</p> })
    };
    let problem = move || {
        let problem =
            ui.problem.get().filter(|problem| problem.refusals().iter().all(|refusal| refusal.field.is_none()))?;
        Some(
            view! { <p id="problem" class="banner bad" role="alert" tabindex="-1" {..takes_focus(true)}>{problem.sentence()}</p> },
        )
    };
    view! {
        <div role="status" class="notices">{notice}</div>
        {problem}
        {move || ui.unsaved.secret.get().map(|(secret, then)| view! { <SecretPanel secret then /> })}
    }
    .into_any()
}
