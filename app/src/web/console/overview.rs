//! The first page: is everything all right?

use std::time::Duration;

use axum::Extension;
use carteiro_model::PageRequest;
use carteiro_webhooks::{LiveWorker, Overview, WaitReason};
use leptos::prelude::*;

use super::{
    endpoints::failing_table,
    paths::{self, at},
    session::{Answer, Console},
};
use crate::{
    components::{
        link::LinkButton,
        listing::{Cell, EmptyList, Table},
        time::{Time, sentence_at},
    },
    i18n::t,
    pages::chart::Chart,
    viewer::href,
};

/// The alerts in the manual have the same limit.
const LONGEST_NORMAL_WAIT: Duration = Duration::from_secs(60);
const FAILING_SHOWN: usize = 10;

pub async fn show(Extension(console): Extension<Console>) -> Answer {
    let (accounts, operator) = (console.accounts(), &console.operator);
    let overview = console.webhooks().overview(operator, accounts).await?;
    let set_aside = accounts.outbox().count_set_aside(operator).await?;
    let first = PageRequest { before: None, limit: FAILING_SHOWN };
    let failing = console.webhooks().list_failing_endpoints(operator, first).await?;
    let names = console.names_of(failing.data.iter().map(|endpoint| &endpoint.workspace_id)).await?;
    console.page(|| {
        let all_failing = failing.next_cursor.map(|_| {
            view! { <LinkButton to=at(paths::FAILING) label=t!("failing-all") class="button small" /> }
        });
        let content = view! {
            <div class="heading">
                <div>
                    <h1 tabindex="-1">{t!("overview-title")}</h1>
                    <p class="lead">{sentence_at("overview-as-of", console.visit.portal.clock.now())}</p>
                </div>
                <LinkButton to=at(paths::OVERVIEW) label=t!("refresh") />
            </div>
            {verdict(&overview, accounts.is_enabled(), set_aside)}
            {figures(&overview, set_aside)}
            <div class="overview">
                <Chart health=overview.attempts.clone() />
                {waits(&overview)}
            </div>
            <section id="failing" class="card flush" aria-labelledby="failing-title">
                <div class="card-head spaced"><h2 id="failing-title">{t!("failing-title")}</h2>{all_failing}</div>
                {failing_table(failing.data, &names)}
            </section>
            <section id="workers" class="card flush" aria-labelledby="workers-title">
                <div class="card-head spaced"><h2 id="workers-title">{t!("workers-title")}</h2></div>
                {workers(overview.workers)}
            </section>
        };
        (t!("overview-title"), content.into_any())
    })
}

fn wait_for(overview: &Overview, reason: WaitReason) -> Option<Duration> {
    overview.waits.iter().find(|(known, _)| *known == reason).map(|(_, wait)| *wait)
}

fn age(wait: Duration) -> String {
    match wait.as_secs() {
        seconds @ ..120 => t!("age-seconds", count = seconds),
        seconds @ ..7_200 => t!("age-minutes", count = seconds / 60),
        seconds @ ..172_800 => t!("age-hours", count = seconds / 3_600),
        seconds => t!("age-days", count = seconds / 86_400),
    }
}

/// A customer's failing endpoint is not among these: in any large service some always are.
fn verdict(overview: &Overview, is_enabled: bool, set_aside: u64) -> AnyView {
    let delay = wait_for(overview, WaitReason::Ready).filter(|wait| *wait > LONGEST_NORMAL_WAIT);
    let faults = [
        (!is_enabled).then(|| t!("fault-gate")),
        overview.workers.is_empty().then(|| t!("fault-no-worker")),
        delay.map(|wait| t!("fault-delay", age = age(wait))),
    ];
    let warnings = [
        (set_aside > 0).then(|| t!("warning-set-aside", count = set_aside)),
        overview.is_own_endpoint_failing.then(|| t!("warning-own-endpoint")),
    ];
    let (tone, title) = match (faults.iter().any(Option::is_some), warnings.iter().any(Option::is_some)) {
        (true, _) => ("bad", t!("verdict-bad")),
        (false, true) => ("warn", t!("verdict-warn")),
        (false, false) => ("good", t!("verdict-good")),
    };
    let mut lines: Vec<_> = faults.into_iter().chain(warnings).flatten().collect();
    if lines.is_empty() {
        lines.push(t!("verdict-good-why", count = overview.failing_endpoints));
    }
    view! {
        <section class=format!("banner diagnosis {tone}") aria-labelledby="verdict">
            <h2 id="verdict">{title}</h2>
            {lines.into_iter().map(|line| view! { <p>{line}</p> }).collect_view()}
        </section>
    }
    .into_any()
}

fn figures(overview: &Overview, set_aside: u64) -> AnyView {
    let figure = |link: String, label: String, value: String, is_bad: bool| {
        view! { <li><a class="card tile" class:alarming=is_bad href=link><span>{label}</span><strong>{value}</strong></a></li> }
    };
    let (wait, workers, failing) =
        (wait_for(overview, WaitReason::Ready), overview.workers.len(), overview.failing_endpoints);
    let failing = if failing < Overview::MOST_COUNTED {
        t!("waiting", count = failing)
    } else {
        t!("waiting-many", count = failing)
    };
    view! {
        <ul class="tiles">
            {figure("#waits".into(), t!("figure-wait"), wait.map_or_else(|| t!("wait-none"), age), wait > Some(LONGEST_NORMAL_WAIT))}
            {figure("#workers".into(), t!("workers-title"), t!("waiting", count = workers), workers == 0)}
            {figure("#failing".into(), t!("failing-title"), failing, false)}
            {figure(href(&at(paths::OUTBOX)), t!("figure-set-aside"), t!("waiting", count = set_aside), false)}
        </ul>
    }
    .into_any()
}

fn waits(overview: &Overview) -> AnyView {
    let row = |reason: WaitReason| {
        let label = match reason {
            WaitReason::Ready => t!("wait-ready"),
            WaitReason::Limited => t!("wait-limited"),
            WaitReason::Failing => t!("wait-failing"),
            WaitReason::Held => t!("wait-held"),
        };
        let wait = wait_for(overview, reason);
        view! { <div><dt>{label}</dt><dd class:faint=wait.is_none()>{wait.map_or_else(|| t!("wait-none"), age)}</dd></div> }
    };
    let partial = overview.are_waits_partial.then(|| t!("waits-partial", count = Overview::MOST_COUNTED));
    view! {
        <section id="waits" class="card" aria-labelledby="waits-title">
            <h2 id="waits-title">{t!("waits-title")}</h2>
            <dl class="waits">{WaitReason::ALL.into_iter().map(row).collect_view()}</dl>
            <p class="hint">{t!("waits-hint")}" "{partial}</p>
        </section>
    }
    .into_any()
}

fn workers(workers: Vec<LiveWorker>) -> AnyView {
    if workers.is_empty() {
        return view! { <EmptyList title=t!("workers-none-title") text=t!("workers-none") /> }.into_any();
    }
    let row = |LiveWorker { id, host, version, endpoints, .. }| {
        view! {
            <tr>
                <th scope="row"><span class="name">{host}</span><code class="aside">{id.to_string()}</code></th>
                <Cell column=t!("column-version") class="version">{version}</Cell>
                <Cell column=t!("column-serving") class="count">{t!("waiting", count = endpoints)}</Cell>
                <Cell column=t!("column-started") class="when"><Time at=id.created_at() /></Cell>
            </tr>
        }
        .into_any()
    };
    let columns = vec![t!("column-host"), t!("column-version"), t!("column-serving"), t!("column-started")];
    view! { <Table class="workers" label=t!("workers-title") columns rows=workers.into_iter().map(row).collect() /> }
        .into_any()
}
