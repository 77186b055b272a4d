//! One event: its deliveries, their attempts and responses, and sending it again.

use axum::{Extension, extract::Path};
use carteiro_accounts::Caller;
use carteiro_model::{
    DeliveryId, DeliveryStatus, Endpoint, EndpointDelivery, EndpointId, Event, EventDetail, Ordering, Queued, Skipped,
};
use leptos::prelude::*;

use super::{
    forms::{Form, PostForm},
    paths,
    session::{Answer, Console},
    workspace::OpenSettings,
};
use crate::{
    components::{
        code::CodeBlock,
        form::Hidden,
        link::LinkButton,
        listing::{Badge, Cell, EmptyList, Fact, Names, Table},
        time::Time,
    },
    i18n::t,
    json_layout::indented,
    page_data::OpenedDelivery,
    pages::{
        delivery_detail::Detail,
        delivery_state::{is_untried, result, status_badges, trigger_badge},
        events::list::badges,
    },
    problem::Problem,
    queries::EventsQuery,
    server_fns::lists::unless_gone,
    viewer::href,
};

/// The workspace and the event that the path names.
type Named = Path<(String, String)>;

pub async fn show(Extension(console): Extension<Console>, Path((workspace, event)): Named) -> Answer {
    let caller = console.caller_in(&paths::workspace_id(workspace)?).await?;
    page(&console, &caller, &event).await
}

async fn page(console: &Console, caller: &Caller, event: &str) -> Answer {
    let EventDetail { event, body, deliveries, skipped } = console.webhooks().event(caller, event).await?;
    let endpoints = console.endpoints_of(caller).await?;
    let asked = console.parameter("delivery").and_then(|id| id.parse::<DeliveryId>().ok());
    // Whoever looks an event up mostly wants the delivery that went wrong.
    let is_owed = |it: &&EndpointDelivery| it.delivery.status != DeliveryStatus::Succeeded && !it.delivery.resolved;
    let chosen = deliveries.iter().find(|it| Some(it.delivery.id) == asked);
    let mut opened = match chosen.or(deliveries.iter().find(is_owed)).or(deliveries.first()) {
        Some(it) => unless_gone(console.webhooks().logged_delivery(caller, it.endpoint_id, it.delivery.id).await)?,
        None => None,
    };
    let names = console.names_of([&caller.workspace.id]).await?;
    console.page(|| {
        let rows = Rows { console, event: &event, is_open: caller.workspace.is_open };
        let endpoint = |id| endpoints.iter().find(|endpoint| endpoint.id == id);
        let shows_body = opened.is_some();
        let delivered = deliveries.into_iter().filter_map(|it| {
            let opened = opened.take_if(|opened| opened.delivery.id == it.delivery.id);
            Some(rows.delivery(endpoint(it.endpoint_id)?, it, opened.map(|logged| OpenedDelivery { logged, curl: None })))
        });
        let rows: Vec<_> = delivered.chain(skipped.iter().filter_map(|it| Some(skipped_row(endpoint(it.endpoint_id)?, it)))).collect();
        let outcomes = if rows.is_empty() {
            view! { <EmptyList title=t!("event-no-endpoints-title") text=t!("event-no-endpoints") /> }.into_any()
        } else {
            let columns = ["column-endpoint", "column-status", "column-result", "column-attempts", "column-created", "column-actions"];
            view! { <Table class="log" label=t!("event-deliveries") columns=columns.map(|id| t!(id)).into() rows /> }.into_any()
        };
        let (badges, Event { id, uid, workspace_id, event_type, created_at, subject, channels, .. }) = (badges(&event), event.clone());
        let body = body.filter(|_| !shows_body).map(|body| view! { <CodeBlock id="body" caption=t!("delivery-body") shown=indented(&body) exact=body /> });
        let subject = subject.map(|subject| {
            let others = href(&paths::search(&subject).with("workspace", &workspace_id));
            view! { <Fact term=t!("column-subject")><a class="name" href=others>{subject}</a></Fact> }
        });
        let (workspace, in_settings) = (names.link(&workspace_id), EventsQuery::of_event(&id));
        let content = view! {
            <div class="heading">
                <div class="titled"><h1 tabindex="-1">{event_type.clone()}</h1>{badges}</div>
                <div class="actions">
                    <LinkButton to=console.here() label=t!("refresh") />
                    <OpenSettings workspace=workspace_id page=in_settings label=t!("open-in-settings") class="button" />
                </div>
            </div>
            <section class="card" aria-label=t!("summary-title")>
                <dl class="facts across">
                    <Fact term=t!("column-workspace")>{workspace}</Fact>
                    {subject}
                    <Fact term=t!("event-id")><code>{id}</code></Fact>
                    {uid.map(|uid| view! { <Fact term=t!("field-uid")><code>{uid}</code></Fact> })}
                    {(!channels.is_empty()).then(|| view! { <Fact term=t!("field-channels")><Names names=channels /></Fact> })}
                    <Fact term=t!("column-created")><Time at=created_at /></Fact>
                </dl>
                {body}
            </section>
            <section class="card flush" aria-labelledby="deliveries-title">
                <div class="card-head spaced"><h2 id="deliveries-title">{t!("event-deliveries")}</h2></div>
                {outcomes}
            </section>
        };
        (event_type, content.into_any())
    })
}

#[derive(Clone, Copy)]
struct Rows<'a> {
    console: &'a Console,
    event: &'a Event,
    /// Whether the workspace's gate is.
    is_open: bool,
}

impl Rows<'_> {
    fn delivery(
        &self,
        endpoint: &Endpoint,
        EndpointDelivery { delivery, .. }: EndpointDelivery,
        opened: Option<OpenedDelivery>,
    ) -> AnyView {
        let (Self { console, event, is_open }, is_opened) = (*self, opened.is_some());
        let page = paths::event(&event.workspace_id, &event.id);
        let waits_its_turn = endpoint.ordering != Ordering::None && is_untried(&delivery);
        // One that is pending will be tried again anyway, so redelivering it would make its event arrive twice.
        let (route, label) = match delivery.status {
            DeliveryStatus::Pending => ("retry", t!("retry-now")),
            _ => ("redeliver", t!("redeliver")),
        };
        let (endpoint_id, id, can_send) = (endpoint.id, delivery.id, is_open && endpoint.enabled);
        let action = (console.may_change() && !event.erased && !waits_its_turn).then(|| {
            view! {
                <PostForm to=paths::at(&format!("{}/{route}", page.path))>
                    <Hidden name="endpoint" value=endpoint_id />
                    <Hidden name="delivery" value=id />
                    <button class="button small" disabled=!can_send>{label}</button>
                </PostForm>
                {(!endpoint.enabled).then(|| view! { <span class="aside">{t!("result-endpoint_disabled")}</span> })}
            }
        });
        let (badges, result, now) = (status_badges(&delivery), result(&delivery), console.visit.portal.clock.now());
        let detail = opened.map(|opened| view! { <tr class="detail"><td colspan="6"><Detail opened now is_open waits_its_turn /></td></tr> });
        view! {
            <tr id=id.to_string() class=if is_opened { "delivery opened" } else { "delivery" }>
                <th scope="row">
                    <a class="name toggle" href=format!("{}#{id}", href(&page.with("delivery", id))) aria-current=is_opened.then_some("true")>
                        {endpoint.name.clone()}
                    </a>
                    {trigger_badge(delivery.trigger)}
                </th>
                <Cell column=t!("column-status") class="status">{badges}</Cell>
                <Cell column=t!("column-result") class="result">{result}</Cell>
                <Cell column=t!("column-attempts") class="count">{delivery.attempts}</Cell>
                <Cell column=t!("column-created") class="when"><Time at=delivery.created_at /></Cell>
                <td class="act">{action}</td>
            </tr>
            {detail}
        }
        .into_any()
    }
}

fn skipped_row(endpoint: &Endpoint, Skipped { reason, endpoint_changed_since, .. }: &Skipped) -> AnyView {
    view! {
        <tr>
            <th scope="row"><span class="name">{endpoint.name.clone()}</span></th>
            <td class="why" colspan="5">
                <Badge tone="quiet" label=t!("event-skipped") />" "{t!(format!("skipped-{reason}"))}
                {endpoint_changed_since.then(|| view! { <span class="aside">{t!("skipped-changed")}</span> })}
            </td>
        </tr>
    }
    .into_any()
}

pub async fn retry(Extension(console): Extension<Console>, Path((workspace, event)): Named, form: Form) -> Answer {
    let (caller, (endpoint, delivery)) = (console.caller_in(&paths::workspace_id(workspace)?).await?, named_in(&form)?);
    let outcome = console.webhooks().retry(&caller, endpoint, delivery).await;
    after_sending(console, &caller, (&event, delivery), outcome, "done-retry").await
}

pub async fn redeliver(Extension(console): Extension<Console>, Path((workspace, event)): Named, form: Form) -> Answer {
    let (caller, (endpoint, delivery)) = (console.caller_in(&paths::workspace_id(workspace)?).await?, named_in(&form)?);
    let outcome = console.webhooks().redeliver(&caller, endpoint, delivery, Some(&form.idempotency_key()?)).await;
    after_sending(console, &caller, (&event, delivery), outcome, "done-redelivery").await
}

fn named_in(form: &Form) -> Result<(EndpointId, DeliveryId), Problem> {
    Ok((form.hidden("endpoint")?, form.hidden("delivery")?))
}

async fn after_sending(
    console: Console,
    caller: &Caller,
    (event, asked): (&str, DeliveryId),
    outcome: carteiro_store::Result<Queued>,
    notice: &str,
) -> Answer {
    let opened = |event: &str, delivery| paths::event(&caller.workspace.id, event).with("delivery", delivery);
    match outcome {
        Ok(Queued { delivery_id, event_id }) => console.done(opened(&event_id, delivery_id), notice),
        Err(error) => page(&console.showing(opened(event, asked), Some(error.into())), caller, event).await,
    }
}
