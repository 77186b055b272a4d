//! The list of workspaces, and how other lists name one.

use std::collections::HashMap;

use axum::Extension;
use carteiro_accounts::{ListedWorkspace, Workspace};
use carteiro_model::WorkspaceId;
use leptos::prelude::*;

use super::{
    paths,
    session::{Answer, Console},
};
use crate::{
    components::{
        heading::Heading,
        listing::{Badge, Cell, EmptyList, Table},
        time::Time,
    },
    i18n::t,
    problem::Problem,
    viewer::href,
};

/// The workspaces that a list's rows belong to.
pub struct Names(HashMap<WorkspaceId, Workspace>);

impl Console {
    pub async fn names_of(&self, ids: impl IntoIterator<Item = &WorkspaceId>) -> Result<Names, Problem> {
        Ok(Names(self.accounts().workspaces(Vec::from_iter(ids)).await?))
    }
}

impl Names {
    pub fn link(&self, id: &WorkspaceId) -> AnyView {
        let page = href(&paths::workspace(id));
        match self.0.get(id) {
            _ if id.is_operators() => view! { <a class="name" href=page>{t!("own-title")}</a> }.into_any(),
            Some(workspace) => {
                view! { <a class="name" href=page>{workspace.name.clone()}</a><code class="aside">{id.to_string()}</code> }.into_any()
            }
            None => view! { <code>{id.to_string()}</code> }.into_any(),
        }
    }
}

pub async fn show(Extension(console): Extension<Console>) -> Answer {
    let page = console.accounts().all_workspaces(&console.operator, console.page_request()?).await?;
    console.page(|| {
        let listing = match page.data.is_empty() {
            true => view! { <EmptyList title=t!("workspaces-none-title") text=t!("workspaces-none") /> }.into_any(),
            false => table(page.data),
        };
        let content = view! {
            <Heading title=t!("workspaces-title") lead=t!("workspaces-lead") />
            {console.paged_list(t!("workspaces-title"), listing, page.next_cursor)}
        };
        (t!("workspaces-title"), content.into_any())
    })
}

pub fn sending_badge(is_sending: bool) -> AnyView {
    let (tone, label) = if is_sending { ("good", t!("workspace-sending")) } else { ("warn", t!("workspace-held")) };
    view! { <Badge tone label /> }.into_any()
}

pub fn table(workspaces: Vec<ListedWorkspace>) -> AnyView {
    let row = |ListedWorkspace { id, name, profile, sending, created_at, .. }| {
        view! {
            <tr>
                <th scope="row">
                    <a class="name" href=href(&paths::workspace(&id))>{name}</a>
                    <code class="aside">{id.to_string()}</code>
                </th>
                <Cell column=t!("column-profile") class="profile"><code>{profile}</code></Cell>
                <Cell column=t!("column-state") class="state">{sending_badge(sending)}</Cell>
                <Cell column=t!("column-created") class="when"><Time at=created_at /></Cell>
            </tr>
        }
        .into_any()
    };
    let columns = vec![t!("column-workspace"), t!("column-profile"), t!("column-state"), t!("column-created")];
    view! { <Table class="workspaces" label=t!("workspaces-title") columns rows=workspaces.into_iter().map(row).collect() /> }.into_any()
}
