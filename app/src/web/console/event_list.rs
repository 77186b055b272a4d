//! Events in a table, each with what has become of it.

use std::collections::HashMap;

use carteiro_model::{DeliveryStatus, Event, EventId};
use carteiro_webhooks::Outcomes;
use leptos::prelude::*;

use super::{paths, session::Console, workspaces::Names};
use crate::{
    components::{
        listing::{Badge, Cell, Table},
        time::Time,
    },
    i18n::t,
    pages::events::list::badges,
    problem::Problem,
    viewer::href,
};

pub struct EventList {
    events: Vec<Event>,
    outcomes: HashMap<EventId, Outcomes>,
    names: Names,
}

impl Console {
    pub async fn event_list(&self, events: Vec<Event>) -> Result<EventList, Problem> {
        let ids: Vec<_> = events.iter().filter_map(|event| EventId::parse_shown(&event.id).ok()).collect();
        let outcomes = self.webhooks().outcomes_of(&self.operator, &ids).await?;
        let names = self.names_of(Vec::from_iter(events.iter().map(|event| &event.workspace_id))).await?;
        Ok(EventList { events, outcomes, names })
    }
}

impl EventList {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn table(self, names_workspaces: bool) -> AnyView {
        let row = |event: Event| {
            let (badges, Event { id, workspace_id, event_type, created_at, subject, .. }) = (badges(&event), event);
            let outcomes = outcome_badges(EventId::parse_shown(&id).ok().and_then(|id| self.outcomes.get(&id)));
            let workspace = names_workspaces.then(|| self.names.link(&workspace_id));
            view! {
                <tr>
                    <th scope="row">
                        <a class="name" href=href(&paths::event(&workspace_id, &id))>{event_type}</a>
                        {badges}
                        <code class="aside">{id}</code>
                    </th>
                    {workspace.map(|link| view! { <Cell column=t!("column-workspace") class="about">{link}</Cell> })}
                    <Cell column=t!("column-subject") class="about">{subject.unwrap_or_else(|| "–".into())}</Cell>
                    <Cell column=t!("column-outcome") class="status">{outcomes}</Cell>
                    <Cell column=t!("column-created") class="when"><Time at=created_at /></Cell>
                </tr>
            }
            .into_any()
        };
        let workspace = names_workspaces.then(|| t!("column-workspace"));
        let rest = [t!("column-subject"), t!("column-outcome"), t!("column-created")];
        let columns = [t!("column-event")].into_iter().chain(workspace).chain(rest).collect();
        view! { <Table class="event-log" label=t!("events-title") columns rows=self.events.into_iter().map(row).collect() /> }.into_any()
    }
}

fn outcome_badges(outcomes: Option<&Outcomes>) -> AnyView {
    let Some(outcomes) = outcomes else { return view! { <Badge tone="quiet" label=t!("event-skipped") /> }.into_any() };
    let tones = [
        (DeliveryStatus::Failed, "bad"),
        (DeliveryStatus::Pending, "warn"),
        (DeliveryStatus::Cancelled, "quiet"),
        (DeliveryStatus::Succeeded, "good"),
    ];
    let badge = |(status, tone)| {
        let (label, count) = (t!(format!("status-{status}")), *outcomes.get(&status)?);
        let label = if count > 1 { format!("{label} × {count}") } else { label };
        Some(view! { <Badge tone label /> })
    };
    tones.into_iter().filter_map(badge).collect_view().into_any()
}
