//! One workspace, and the way into its Settings.

use axum::{Extension, extract::Path, http::request::Parts};
use carteiro_accounts::{AccountTag, GuestVisit, ListedWorkspace};
use carteiro_model::{EventFilter, PageRequest, WorkspaceId};
use leptos::prelude::*;

use super::{
    forms::{Form, PostForm},
    paths,
    session::{Answer, Console},
    workspaces::sending_badge,
};
use crate::{
    address::{Address, Section},
    components::{
        form::Hidden,
        link::LinkButton,
        listing::{EmptyList, Fact, Names},
        time::Time,
    },
    i18n::t,
    ui_state::use_ui,
    viewer::href,
    web::{
        sign_in::{is_page_of_settings, signed_in},
        visit::Visit,
    },
};

const EVENTS_SHOWN: usize = 10;

pub async fn show(Extension(console): Extension<Console>, Path(id): Path<String>) -> Answer {
    let id = paths::workspace_id(id)?;
    let listed = console.accounts().read_workspace(&console.operator, &id).await?;
    let caller = console.caller_in(&id).await?;
    let endpoints = console.endpoints_with_health(&caller).await?;
    let newest = PageRequest { before: None, limit: EVENTS_SHOWN };
    let events =
        console.event_list(console.webhooks().events(&caller, &EventFilter::default(), newest).await?.data).await?;
    let owners = console.accounts().owners(&id).await?;
    console.page(|| {
        let ListedWorkspace { uid, name, profile, metadata, rate_limit, sending, notify_emails, created_at, .. } = listed;
        let listed = |term: String, names: Vec<String>| (!names.is_empty()).then(|| view! { <Fact term><Names names /></Fact> });
        let events = match events.is_empty() {
            true => view! { <EmptyList title=t!("events-none-title") text=t!("events-none") /> }.into_any(),
            false => events.table(false),
        };
        let (shown_id, days) = (id.to_string(), caller.workspace.retention.as_secs() / 86_400);
        let content = view! {
            <a class="back" href=href(&paths::at(paths::WORKSPACES))>{t!("workspaces-all")}</a>
            <div class="heading">
                <div class="titled"><h1 tabindex="-1">{name.clone()}</h1>{sending_badge(sending)}</div>
                <OpenSettings workspace=id.clone() page=Section::Endpoints.address() label=t!("open-settings") class="button primary" />
            </div>
            {(!sending).then(|| view! { <p class="banner warn">{t!("workspace-held-why")}</p> })}
            <section class="card flush" aria-labelledby="endpoints-title">
                <div class="card-head spaced"><h2 id="endpoints-title">{t!("endpoints-list")}</h2></div>
                {endpoints.table(t!("workspace-no-endpoints"))}
            </section>
            <section class="card flush" aria-labelledby="events-title">
                <div class="card-head spaced">
                    <h2 id="events-title">{t!("workspace-events")}</h2>
                    <LinkButton to=paths::at(paths::SEARCH).with("workspace", &id) label=t!("workspace-search") class="button small" />
                </div>
                {events}
            </section>
            <section class="card" aria-labelledby="details-title">
                <h2 id="details-title">{t!("summary-title")}</h2>
                <dl class="facts">
                    <Fact term=t!("workspace-id")><code>{shown_id}</code></Fact>
                    {uid.map(|uid| view! { <Fact term=t!("field-uid")><code>{uid}</code></Fact> })}
                    <Fact term=t!("column-profile")><code>{profile}</code></Fact>
                    {listed(t!("workspace-owners"), owners.iter().map(|owner| owner.email.to_string()).collect())}
                    {listed(t!("workspace-notified"), notify_emails.iter().map(ToString::to_string).collect())}
                    {rate_limit.map(|rate| view! { <Fact term=t!("field-rate-limit")>{rate}</Fact> })}
                    {listed(t!("field-metadata"), metadata.iter().map(|(name, value)| format!("{name}: {value}")).collect())}
                    <Fact term=t!("workspace-retention")>{t!("age-days", count = days)}</Fact>
                    <Fact term=t!("column-created")><Time at=created_at /></Fact>
                </dl>
            </section>
        };
        (name, content.into_any())
    })
}

/// A button that leads to `page` in the workspace's Settings.
#[component]
pub fn OpenSettings(
    workspace: WorkspaceId,
    page: Address,
    label: String,
    #[prop(default = "button small")] class: &'static str,
) -> impl IntoView {
    let back = use_ui().address.get_untracked();
    view! {
        <PostForm to=paths::in_workspace(&workspace, "/settings")>
            <Hidden name="page" value=page />
            <Hidden name="back" value=back />
            <button class=class>{label}</button>
        </PostForm>
    }
    .into_any()
}

/// Someone who may only read may do this too, and becomes a guest who may only read.
pub async fn open_settings(
    Extension(console): Extension<Console>,
    Path(id): Path<String>,
    parts: Parts,
    form: Form,
) -> Answer {
    let mut settings = Visit::unrecognised(console.visit.portal.clone(), &parts);
    let visit = GuestVisit {
        workspace: &paths::workspace_id(id)?,
        locale: console.visit.locale,
        page: form.get("page").filter(|page| is_page_of_settings(page)).unwrap_or(Section::Endpoints.path()),
        return_url: &console.visit.href(&paths::page_or_overview(form.get("back"))),
        replaces: &|account: &AccountTag| settings.cookies.replaced_by(Some(account)).cloned(),
    };
    let session = console.accounts().start_guest_session(&console.operator, visit).await?;
    Ok(signed_in(&mut settings, &session).await?)
}
