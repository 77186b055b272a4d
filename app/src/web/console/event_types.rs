//! A profile's event types.

use std::sync::Arc;

use axum::Extension;
use carteiro_model::{
    Reason, limits,
    profile::{DEFAULT_PROFILE, Profile, STANDARD_PROFILE},
    text,
};
use carteiro_outbox::EventTypeView;
use leptos::prelude::*;

use super::{
    paths::{self, at},
    session::{Answer, Console},
};
use crate::{
    address::Address,
    components::{
        field::Select,
        heading::Heading,
        link::LinkButton,
        listing::{Badge, Cell, EmptyList, Table},
        time::Time,
    },
    i18n::t,
    viewer::href,
};

pub fn list_of(profile: &Profile) -> Address {
    at(paths::EVENT_TYPES).with("profile", &profile.name)
}

pub fn editor_of(profile: &Profile, name: Option<&str>) -> Address {
    name.into_iter()
        .fold(at(paths::EVENT_TYPE).with("profile", &profile.name), |editor, name| editor.with("name", name))
}

impl Console {
    /// With no name, the one whose types the operator most likely manages.
    pub fn profile(&self, name: Option<&str>) -> Result<&Arc<Profile>, Reason> {
        let profiles = self.accounts().profiles();
        let chosen = Some(profiles.default_name()).filter(|name| *name != DEFAULT_PROFILE);
        let own = profiles.names().find(|name| !profiles.is_built_in(name));
        profiles.get(name.or(chosen).or(own).unwrap_or(STANDARD_PROFILE)).map_err(|_| Reason::not_found("profile"))
    }
}

pub async fn show(Extension(console): Extension<Console>) -> Answer {
    let (profile, archived) = (console.profile(console.parameter("profile"))?, console.parameter("archived").is_some());
    let search = console.parameter("search").map(|typed| text::line(typed, limits::NAME_LENGTH)).transpose()?;
    let page = console
        .webhooks()
        .event_types()
        .list(&console.operator, profile, archived, search, console.page_request()?)
        .await?;
    console.page(|| {
        let add = console.may_change().then(|| view! { <LinkButton to=editor_of(profile, None) label=t!("type-add") class="button primary" /> });
        let option = |name: &str| view! { <option selected=name == profile.name>{name.to_owned()}</option> };
        let row = |view: EventTypeView| {
            let description = view.description.parse().map(|texts| texts.get(console.visit.locale).to_owned()).unwrap_or_default();
            let (badges, updated_at) = (badges(&view), view.updated_at);
            view! {
                <tr>
                    <th scope="row">
                        <a class="name" href=href(&editor_of(profile, Some(&view.name)))>{view.name.clone()}</a>
                        <span class="aside">{description}</span>
                    </th>
                    <Cell column=t!("column-state") class="status">{badges}</Cell>
                    <Cell column=t!("column-updated") class="when">
                        {updated_at.map_or_else(|| "–".into_any(), |at| view! { <Time at /> }.into_any())}
                    </Cell>
                </tr>
            }
            .into_any()
        };
        let columns = vec![t!("filter-type"), t!("column-state"), t!("column-updated")];
        let listing = match page.data.is_empty() {
            true if archived || search.is_some() => view! { <EmptyList title=t!("types-none-found") text=t!("types-search-hint") /> }.into_any(),
            true => view! { <EmptyList title=t!("catalog-empty-title") text=t!("types-none") /> }.into_any(),
            false => view! { <Table class="type-list" label=t!("types-title") columns rows=page.data.into_iter().map(row).collect() /> }.into_any(),
        };
        let content = view! {
            <Heading title=t!("types-title") lead=t!("types-lead")>{add}</Heading>
            <div class="card flush">
                <form class="toolbar" role="search" aria-label=t!("types-search") action=href(&at(paths::EVENT_TYPES))>
                    <select name="profile" aria-label=t!("column-profile")>{console.accounts().profiles().names().map(option).collect_view()}</select>
                    <input name="search" type="search" value=search.map(str::to_owned) placeholder=t!("types-search") aria-label=t!("types-search") />
                    <Select name="archived" label=t!("column-state") any=t!("types-in-use")
                        options=vec![("true".into(), t!("types-archived"))] chosen=archived.then(|| "true".into()) />
                    <button class="button">{t!("filter")}</button>
                </form>
                {listing}
                {console.pager(page.next_cursor)}
            </div>
        };
        (t!("types-title"), content.into_any())
    })
}

pub fn badges(view: &EventTypeView) -> AnyView {
    let badges = [
        view.archived.then(|| ("warn", t!("type-archived"))),
        view.read_only.then(|| ("quiet", t!("type-in-file"))),
        view.deprecated.then(|| ("warn", t!("catalog-deprecated"))),
        view.validate.then(|| ("good", t!("type-validated"))),
        view.workspaces.as_ref().map(|ids| ("quiet", t!("type-restricted", count = ids.len()))),
    ];
    let in_use = badges.iter().all(Option::is_none).then(|| ("good", t!("types-in-use")));
    badges
        .into_iter()
        .flatten()
        .chain(in_use)
        .map(|(tone, label)| view! { <Badge tone label /> })
        .collect_view()
        .into_any()
}
