//! The two steps before a recovery starts: choosing its events, and seeing how many there are.

use carteiro_model::{Include, RecoveryCount, RecoveryPlan, Refusal, Timestamp, profile::covers};
use leptos::prelude::*;

use super::context::use_page;
use crate::{
    components::{
        field::{Choice, FieldGroup},
        form::{FormPanel, Hidden},
        link::LinkButton,
        listing::{Fact, Names},
        time::Time,
        time_field::TimeField,
        type_picker::{TypePicker, unlisted},
    },
    i18n::{language, t},
    page_data::{EventChoice, Rules},
    queries::Panel,
    server_fns::recoveries::{PlanRecovery, StartRecovery},
    typed_time::TypedTime,
    ui_state::{refused_input, use_action},
};

#[component]
pub fn RecoveryForm(
    /// Where it starts, unless the reader has come back to change a plan.
    since: Timestamp,
    subscribed: Vec<String>,
    rules: Rules,
) -> impl IntoView {
    let page = use_page();
    let mut plan = page.query.plan().unwrap_or(RecoveryPlan { since, ..RecoveryPlan::default() });
    let (mut typed_since, mut typed_until) = Default::default();
    if let Some(refused) = refused_input::<PlanRecovery>() {
        typed_since = TypedTime::new(&refused.since, &refused.since_offset);
        typed_until = TypedTime::new(&refused.until, &refused.until_offset);
        (plan.until, plan.event_types, plan.include) = (None, refused.types, refused.include);
    }
    let is_subscribed = |event: &EventChoice| {
        let is_covered = subscribed.is_empty() || subscribed.iter().any(|entry| covers(entry, &event.name));
        subscribed.contains(&event.name) || (is_covered && !event.batched)
    };
    let mut offered: Vec<_> = rules.events.iter().filter(|event| is_subscribed(event)).cloned().collect();
    offered.extend(unlisted(&subscribed, &offered));
    let (chosen, has_types) = (plan.event_types.clone(), !plan.event_types.is_empty());
    let types = (offered.len() > 1).then(|| {
        view! {
            <details class="advanced" open=has_types>
                <summary>{t!("recover-types")}</summary>
                <FieldGroup field="eventTypes" label=t!("field-events") hint=t!("recover-types-hint")>
                    <TypePicker name="types[]" offered chosen />
                </FieldGroup>
            </details>
        }
    });
    let hint = match (rules.record_while_disabled, rules.keep_unrouted) {
        (true, _) => t!("field-since-recording"),
        (false, true) => t!("field-since-unrouted"),
        (false, false) => t!("field-since-hint"),
    };
    let RecoveryPlan { since, until, include, .. } = plan;
    let (action, back, disabled) = (use_action::<PlanRecovery>(), page.closed(), !page.can_send);
    view! {
        <FormPanel action title=t!("recover-title") verb=t!("recover-count") back disabled>
            <p>{t!("recover-lead")}</p>
            <Hidden name="id" value=page.id />
            <div class="field">
                <div class="pair">
                    <TimeField name="since" offset_name="since_offset" label="field-since" typed=typed_since default=Some(since) required=true />
                    <TimeField name="until" offset_name="until_offset" label="field-until" typed=typed_until default=until />
                </div>
                <p class="hint">{t!("field-until-hint")}" "{hint}</p>
            </div>
            <Choice kind="checkbox" name="include" value=Include::All.as_str() checked=include == Include::All label=t!("recover-all") description=t!("recover-all-hint") />
            {types}
        </FormPanel>
    }
    .into_any()
}

#[component]
pub fn RecoveryConfirmation(plan: RecoveryPlan, count: Result<RecoveryCount, Refusal>) -> impl IntoView {
    let page = use_page();
    let (title, has_any) = match &count {
        Ok(RecoveryCount { count, exact: true }) => (t!("recover-counted", count = *count), *count > 0),
        Ok(RecoveryCount { count, exact: false }) => (t!("recover-counted-partly", count = *count), true),
        Err(refusal) => (language().reason(&refusal.reason), false),
    };
    let (json, change) =
        (serde_json::to_string(&plan).unwrap_or_default(), page.query.with_plan(Panel::Recover, plan.clone()));
    let (action, back, change) = (use_action::<StartRecovery>(), page.closed(), change.address(page.id));
    view! {
        <FormPanel action title verb=t!("recover-confirm") back disabled=!(has_any && page.can_send)>
            <Hidden name="id" value=page.id />
            <Hidden name="plan" value=json />
            <PlanFacts plan />
            <div><LinkButton to=change label=t!("recover-change") class="button small" /></div>
        </FormPanel>
    }
    .into_any()
}

#[component]
fn PlanFacts(plan: RecoveryPlan) -> impl IntoView {
    let RecoveryPlan { since, until, event_types, include } = plan;
    view! {
        <dl class="facts">
            <Fact term=t!("plan-since")><Time at=since /></Fact>
            {until.map(|at| view! { <Fact term=t!("plan-until")><Time at /></Fact> })}
            <Fact term=t!("plan-sends")>{t!(format!("include-{include}"))}</Fact>
            {(!event_types.is_empty()).then(|| view! { <Fact term=t!("field-events")><Names names=event_types /></Fact> })}
        </dl>
    }
    .into_any()
}
