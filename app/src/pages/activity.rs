//! The audit log.

use carteiro_model::{Actor, ActorKind, AuditAction, AuditEntry};
use leptos::prelude::*;

use crate::{
    address::{Address, Section},
    components::{
        heading::Heading,
        listing::{Cell, EmptyList, ListStart, Pager, Table},
        loading::load_page,
        time::{Time, sentence_at},
    },
    i18n::{language, t},
    page_data::Rows,
    queries::{ActivityQuery, EventsQuery},
    server_fns::activity::list_activity,
    ui_state::use_query,
    viewer::href,
};

const LIST: &str = "activity-list";

#[component]
pub fn ActivityPage() -> impl IntoView {
    load_page(use_query(), list_activity, |query, entries| view! { <Content query entries /> }.into_any())
}

#[component]
fn Content(query: ActivityQuery, entries: Rows<AuditEntry>) -> impl IntoView {
    let Rows { rows, cursors } = entries;
    let listing = match (rows.is_empty(), query.cursor) {
        (true, None) => view! { <EmptyList title=t!("activity-none-title") text=t!("activity-none") /> }.into_any(),
        (true, Some(_)) => view! { <EmptyList title=t!("activity-title") text=t!("list-end") /> }.into_any(),
        (false, _) => {
            let columns = vec![t!("column-change"), t!("column-actor"), t!("column-when")];
            let rows = rows.into_iter().map(|entry| view! { <Row entry /> }.into_any()).collect();
            view! { <Table class="activity" label=t!("activity-list") columns rows /> }.into_any()
        }
    };
    view! {
        <Heading title=t!("activity-title") lead=t!("activity-lead") />
        <div class="card flush">
            <ListStart id=LIST title=t!("activity-list") />
            {listing}
            <Pager cursors first=Section::Activity.address() list=LIST />
        </div>
    }
}

#[component]
fn Row(entry: AuditEntry) -> impl IntoView {
    let (sentence, notes, AuditEntry { at, actor: Actor { kind, name }, .. }) =
        (sentence(&entry), notes(&entry, &|event| EventsQuery::of_event(event)), entry);
    let is_named = !matches!(kind, ActorKind::Operator | ActorKind::System);
    view! {
        <tr>
            <th scope="row"><span class="name">{sentence}</span>{notes}</th>
            <Cell column=t!("column-actor") class="creator">
                {is_named.then(|| view! { <span>{name}</span> })}
                <span class:aside=is_named>{t!(format!("actor-{kind}"))}</span>
            </Cell>
            <Cell column=t!("column-when") class="when"><Time at /></Cell>
        </tr>
    }
}

pub fn sentence(AuditEntry { action, target_name, details, .. }: &AuditEntry) -> String {
    let detail = |name| details.get(name).map(String::as_str);
    let (name, role) =
        (target_name.as_deref().unwrap_or_default(), detail("role").map(|role| t!(format!("role-{role}"))));
    match (action, detail("enabled"), detail("retentionDays").and_then(|days| days.parse::<u32>().ok())) {
        (AuditAction::EndpointUpdated, Some("true"), _) => t!("action-endpoint-enabled", name = name),
        (AuditAction::EndpointUpdated, Some(_), _) => t!("action-endpoint-paused", name = name),
        (AuditAction::RetentionChanged, _, Some(days)) => t!("action-retention-set", days = days),
        _ => t!(format!("action-{}", action.as_str().replace('.', "-")), name = name, role = role.unwrap_or_default()),
    }
}

/// What the sentence leaves out: the fields that changed, a recovery's window, and the ids.
pub fn notes(
    AuditEntry { action, target, changes, details, .. }: &AuditEntry,
    event_page: &dyn Fn(&str) -> Address,
) -> Vec<AnyView> {
    let aside = |content: AnyView| view! { <span class="aside">{content}</span> }.into_any();
    let mut notes = Vec::new();
    let fields: Vec<_> = changes.iter().filter(|field| *field != "enabled").map(|field| label_of(field)).collect();
    if matches!(action, AuditAction::EndpointUpdated | AuditAction::WorkspaceUpdated) && !fields.is_empty() {
        notes.push(aside(t!("activity-fields", fields = fields.join(", ")).into_any()));
    }
    for (name, message) in [("since", "activity-since"), ("until", "activity-until"), ("expiresAt", "valid-until")] {
        notes
            .extend(details.get(name).and_then(|time| time.parse().ok()).map(|time| aside(sentence_at(message, time))));
    }
    notes.extend(
        ["eventTypes", "scopes"]
            .into_iter()
            .filter_map(|name| details.get(name))
            .map(|it| aside(it.clone().into_any())),
    );
    if let Some(event) = details.get("eventId").or((*action == AuditAction::EventErased).then_some(target)) {
        notes.push(aside(
            view! { <a class="name" href=href(&event_page(event))><code>{event.clone()}</code></a> }.into_any(),
        ));
    } else if target.parse::<carteiro_model::EndpointId>().is_ok() {
        // Two endpoints can have one name.
        notes.push(aside(view! { <code>{target.clone()}</code> }.into_any()));
    }
    notes
}

fn label_of(field: &str) -> String {
    let id = match field {
        "maxConcurrency" => "field-concurrency".into(),
        "rateLimit" => "field-rate-limit".into(),
        "timeoutSeconds" => "field-timeout".into(),
        "tls" => "form-tls".into(),
        other => format!("field-{other}"),
    };
    if language().has(&id) { t!(id) } else { field.into() }
}
