//! The rows of the outbox that were set aside.

use axum::{Extension, extract::Path};
use carteiro_model::{PageRequest, Reason, limits};
use carteiro_outbox::{Requeued, SetAsideId, SetAsideRow};
use carteiro_store::Error;
use leptos::prelude::*;

use super::{
    forms::{Form, Panel, PostForm},
    paths::{self, at},
    session::{Answer, Console},
};
use crate::{
    address::Address,
    components::{
        code::CodeBlock,
        form::Hidden,
        heading::Heading,
        link::LinkButton,
        listing::{Cell, EmptyList, Fact, Table},
        time::Time,
    },
    i18n::t,
    json_layout::indented,
    problem::Problem,
    viewer::href,
};

/// A row can be 16 MiB.
const MOST_SHOWN: usize = 64 * 1024;

fn of_row(id: impl ToString, rest: &str) -> Address {
    at(&format!("{}/{}{rest}", paths::OUTBOX, id.to_string()))
}

fn row_id(segment: &str) -> Result<SetAsideId, Reason> {
    segment.parse().map_err(|_| Reason::not_found("row"))
}

fn or_dash(text: Option<String>) -> String {
    text.unwrap_or_else(|| "–".into())
}

pub async fn list(Extension(console): Extension<Console>) -> Answer {
    list_after(&console, None).await
}

/// `tried` is what requeuing a page has just come to.
async fn list_after(console: &Console, tried: Option<Requeued>) -> Answer {
    let page = console.accounts().outbox().list_set_aside(&console.operator, console.page_request()?).await?;
    console.page(|| {
        let go_on = tried.as_ref().and_then(|tried| tried.next_cursor.clone());
        let label = if go_on.is_some() { t!("outbox-requeue-more") } else { t!("outbox-requeue-all") };
        let requeue = (console.may_change() && !page.data.is_empty()).then(|| view! {
            <PostForm to=at("/console/outbox/requeue")>
                <Hidden name="cursor" value=go_on.unwrap_or_default() />
                <button class="button primary">{label}</button>
            </PostForm>
        });
        let tried = tried.map(|Requeued { requeued, refused, .. }| view! {
            <p id="notice" role="status" class=if refused == 0 { "banner good" } else { "banner warn" }>
                {t!("outbox-requeued", requeued = requeued, refused = refused)}
            </p>
        });
        let row = |SetAsideRow { id, workspace_id, event_type, reason, set_aside_at, .. }| {
            view! {
                <tr>
                    <th scope="row"><a class="name" href=href(&of_row(&id, ""))>{reason}</a><code class="aside">{id}</code></th>
                    <Cell column=t!("column-workspace") class="about"><code>{or_dash(workspace_id)}</code></Cell>
                    <Cell column=t!("filter-type") class="about"><code>{or_dash(event_type)}</code></Cell>
                    <Cell column=t!("column-when") class="when"><Time at=set_aside_at /></Cell>
                </tr>
            }
            .into_any()
        };
        let columns = vec![t!("column-reason"), t!("column-workspace"), t!("filter-type"), t!("column-when")];
        let listing = match page.data.is_empty() {
            true => view! { <EmptyList title=t!("outbox-none-title") text=t!("outbox-none") /> }.into_any(),
            false => view! { <Table class="rows" label=t!("figure-set-aside") columns rows=page.data.into_iter().map(row).collect() /> }.into_any(),
        };
        let content = view! {
            {tried}
            <Heading title=t!("outbox-title") lead=t!("outbox-lead")>{requeue}</Heading>
            {console.paged_list(t!("figure-set-aside"), listing, page.next_cursor)}
        };
        (t!("outbox-title"), content.into_any())
    })
}

pub async fn show(Extension(console): Extension<Console>, Path(id): Path<String>) -> Answer {
    row_page(&console, row_id(&id)?).await
}

async fn row_page(console: &Console, id: SetAsideId) -> Answer {
    let SetAsideRow { workspace_id, event_type, reason, set_aside_at, row, .. } =
        console.accounts().outbox().read_set_aside(&console.operator, id).await?;
    console.page(|| {
        let is_discarding = console.may_change() && console.parameter("panel") == Some("discard");
        let actions = (console.may_change() && !is_discarding).then(|| view! {
            <PostForm to=of_row(id, "/requeue")><button class="button primary">{t!("outbox-requeue")}</button></PostForm>
            <LinkButton to=of_row(id, "").with("panel", "discard") label=t!("outbox-discard") class="button warning" />
        });
        let question = is_discarding.then(|| view! {
            <Panel to=of_row(id, "/discard") title=t!("outbox-discard-title") verb=t!("outbox-discard") back=of_row(id, "") danger=true>
                <p>{t!("outbox-discard-warning")}</p>
            </Panel>
        });
        let row = match row.map(|row| row.to_string()).filter(|text| text.len() <= MOST_SHOWN) {
            Some(text) => view! { <CodeBlock id="row" caption=t!("outbox-row") shown=indented(&text) exact=text /> }.into_any(),
            None => view! { <p class="banner quiet">{t!("outbox-row-not-shown")}</p> }.into_any(),
        };
        let content = view! {
            <a class="back" href=href(&at(paths::OUTBOX))>{t!("outbox-title")}</a>
            <Heading title=t!("outbox-row-title") lead=id.to_string()>{actions}</Heading>
            {question}
            <section class="card" aria-label=t!("summary-title")>
                <dl class="facts">
                    <Fact term=t!("column-reason")>{reason}</Fact>
                    <Fact term=t!("column-workspace")><code>{or_dash(workspace_id)}</code></Fact>
                    <Fact term=t!("filter-type")><code>{or_dash(event_type)}</code></Fact>
                    <Fact term=t!("column-when")><Time at=set_aside_at /></Fact>
                </dl>
                {row}
            </section>
        };
        (t!("outbox-row-title"), content.into_any())
    })
}

pub async fn requeue(Extension(console): Extension<Console>, Path(id): Path<String>) -> Answer {
    let id = row_id(&id)?;
    match console.accounts().outbox().requeue_set_aside(&console.operator, id).await {
        Ok(_) => console.done(at(paths::OUTBOX), "done-requeued"),
        // The field is one of the row's, and not of a form.
        Err(Error::Refused(refusal)) => {
            let problem = Problem::from(Reason::Malformed { detail: refusal.to_string() });
            row_page(&console.showing(of_row(id, ""), Some(problem)), id).await
        }
        Err(error) => Err(error.into()),
    }
}

pub async fn requeue_page(Extension(console): Extension<Console>, form: Form) -> Answer {
    let page = PageRequest { limit: limits::PAGE as usize, ..PageRequest::parse(form.get("cursor"), None)? };
    let tried = console.accounts().outbox().requeue_set_aside_page(&console.operator, page).await?;
    list_after(&console.showing(at(paths::OUTBOX), None), Some(tried)).await
}

pub async fn discard(Extension(console): Extension<Console>, Path(id): Path<String>) -> Answer {
    console.accounts().outbox().discard_set_aside(&console.operator, row_id(&id)?).await?;
    console.done(at(paths::OUTBOX), "done-discarded")
}
