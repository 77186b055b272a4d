//! The last day's attempts, one bar an hour.

use carteiro_model::{Health, Hour};
use leptos::{prelude::*, svg};

use crate::{
    components::time::offset,
    i18n::{language, t},
    pages::endpoint_state::success_rate,
    ui_state::use_ui,
};

const STEP: usize = 20;
const BAR: usize = 14;
const HEIGHT: u64 = 100;
/// A single failure among thousands must still be seen.
const THINNEST: u64 = 3;

#[component]
pub fn Chart(health: Health) -> impl IntoView {
    let (succeeded, failed) = (health.succeeded(), health.failed());
    let busiest = health.hours.iter().map(|hour| u64::from(hour.succeeded) + u64::from(hour.failed)).max().unwrap_or(0);
    let rate = success_rate(health.success_rate());
    let bars: Vec<_> = health.hours.iter().enumerate().map(|(at, &hour)| view! { <Bar at hour busiest /> }).collect();
    view! {
        <section class="card chart" aria-labelledby="chart-title">
            <div class="card-head">
                <h2 id="chart-title">{t!("chart-title")}</h2>
                <ul class="legend">
                    <li class="succeeded">{t!("chart-succeeded", count = succeeded)}</li>
                    <li class="failed">{t!("chart-failed", count = failed)}</li>
                </ul>
            </div>
            <p class="figure">
                <strong>{rate}</strong>
                {(busiest > 0).then(|| view! { <span>{t!("chart-rate")}</span> })}
            </p>
            <svg
                viewBox=format!("0 0 {} {HEIGHT}", health.hours.len() * STEP - (STEP - BAR))
                preserveAspectRatio="none"
                role="img"
                aria-label=t!("chart-label", succeeded = succeeded, failed = failed)
            >
                {bars}
            </svg>
            <p class="axis" aria-hidden="true"><span>{t!("chart-start")}</span><span>{t!("chart-end")}</span></p>
        </section>
    }
    .into_any()
}

#[component]
fn Bar(at: usize, hour: Hour, busiest: u64) -> impl IntoView {
    let (ui, language, Hour { start, succeeded, failed }) = (use_ui(), language(), hour);
    let height =
        |count: u32| if count == 0 { 0 } else { (u64::from(count) * (HEIGHT - THINNEST) / busiest).max(THINNEST) };
    let part = |class: &'static str, top: u64, height: u64| {
        view! { <rect class=class x=at * STEP y=HEIGHT.saturating_sub(top) width=BAR height=height /> }
    };
    let tip = move || {
        let time = language.time(start, offset(ui, start));
        language.say("chart-hour", &[("time", time.into()), ("succeeded", succeeded.into()), ("failed", failed.into())])
    };
    view! {
        <g>
            {svg::title().child(tip)}
            {part("track", HEIGHT, HEIGHT)}
            {part("succeeded", height(succeeded), height(succeeded))}
            {part("failed", height(succeeded) + height(failed), height(failed))}
        </g>
    }
    .into_any()
}
