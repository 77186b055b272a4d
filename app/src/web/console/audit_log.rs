//! What operators have changed.

use axum::Extension;
use carteiro_model::{ActorKind, AuditEntry};
use carteiro_operator::OperatorAuditEntry;
use leptos::prelude::*;

use super::{
    paths,
    session::{Answer, Console},
};
use crate::{
    components::{
        heading::Heading,
        listing::{Cell, EmptyList, Table},
        time::Time,
    },
    i18n::t,
    pages::activity::{notes, sentence},
};

pub async fn show(Extension(console): Extension<Console>) -> Answer {
    let page = console.accounts().operators().audit_log(&console.operator, console.page_request()?).await?;
    let names = console.names_of(Vec::from_iter(page.data.iter().filter_map(|it| it.workspace_id.as_ref()))).await?;
    console.page(|| {
        let row = |OperatorAuditEntry { mut entry, workspace_id }| {
            entry.target_name.get_or_insert_with(|| entry.target.clone());
            let (sentence, notes) = (sentence(&entry), notes(&entry, &paths::search));
            let AuditEntry { at, actor, details, .. } = entry;
            let facts = ["profile", "risk"].map(|name| details.get(name).cloned());
            let access = details.get("access").map(|access| t!(format!("access-{access}")));
            let workspace = workspace_id.map_or_else(|| "–".into_any(), |id| names.link(&id));
            view! {
                <tr>
                    <th scope="row">
                        <span class="name">{sentence}</span>
                        {access.map(|access| view! { <span class="aside">{t!("field-access")}": "{access}</span> })}
                        {notes}
                        {facts.into_iter().flatten().map(|fact| view! { <code class="aside">{fact}</code> }).collect_view()}
                    </th>
                    <Cell column=t!("column-workspace") class="about">{workspace}</Cell>
                    <Cell column=t!("column-actor") class="creator">
                        <span>{actor.name}</span>
                        {(actor.kind == ActorKind::Guest).then(|| view! { <span class="aside">{t!("audit-in-settings")}</span> })}
                    </Cell>
                    <Cell column=t!("column-when") class="when"><Time at /></Cell>
                </tr>
            }
            .into_any()
        };
        let columns = vec![t!("column-change"), t!("column-workspace"), t!("column-actor"), t!("column-when")];
        let listing = match page.data.is_empty() {
            true => view! { <EmptyList title=t!("activity-none-title") text=t!("list-end") /> }.into_any(),
            false => view! { <Table class="activity" label=t!("activity-list") columns rows=page.data.into_iter().map(row).collect() /> }.into_any(),
        };
        let content = view! {
            <Heading title=t!("audit-title") lead=t!("audit-lead") />
            {console.paged_list(t!("activity-list"), listing, page.next_cursor)}
        };
        (t!("audit-title"), content.into_any())
    })
}
