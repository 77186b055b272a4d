//! The results, as Markdown tables.

use std::time::Duration;

use crate::neighbours::Compared;

const HEAD: &str = "\
| Case | Deliveries | A second | p50 · p99, ms | Carteiro's CPU | MongoDB's CPU | Peak MiB | Lost | Twice |
|---|--:|--:|--:|--:|--:|--:|--:|--:|";

pub const NEIGHBOURS_HEAD: &str = "\
| Bad neighbour | Quiet p99 alone, ms | Beside it | Longest | Peak MiB | What the neighbour got |
|---|--:|--:|--:|--:|---|";

#[derive(Clone, Default)]
pub struct Measured {
    pub deliveries: usize,
    pub elapsed: Duration,
    /// The median and the 99th percentile, where events were sent on a schedule.
    pub latency: Option<[Duration; 2]>,
    pub carteiro_cpu: Option<Duration>,
    pub mongodb_cpu: Option<Duration>,
    pub peak_mebibytes: Option<u64>,
    pub lost: usize,
    pub duplicates: usize,
}

impl Measured {
    fn rate(&self) -> f64 {
        self.deliveries as f64 / self.elapsed.as_secs_f64()
    }

    /// For each delivery, or as a share of a core when there were none.
    fn cpu(&self, used: Option<Duration>) -> String {
        used.map_or(String::new(), |used| match self.deliveries {
            0 => format!("{:.1}%", used.div_duration_f64(self.elapsed) * 100.0),
            deliveries => format!("{} µs", used.as_micros() / deliveries as u128),
        })
    }
}

fn in_ms(latency: Duration) -> String {
    format!("{:.1}", latency.as_secs_f64() * 1000.0)
}

pub fn row(title: &str, run: &Measured) -> String {
    let cells = [
        title.into(),
        run.deliveries.to_string(),
        format!("{:.0}", run.rate()),
        run.latency.map_or(String::new(), |latency| latency.map(in_ms).join(" · ")),
        run.cpu(run.carteiro_cpu),
        run.cpu(run.mongodb_cpu),
        run.peak_mebibytes.map_or(String::new(), |peak| peak.to_string()),
        run.lost.to_string(),
        run.duplicates.to_string(),
    ];
    format!("| {} |", cells.join(" | "))
}

pub fn neighbour_row(title: &str, run: &Compared) -> String {
    let latencies = [run.alone, run.beside, run.longest_beside].map(in_ms).join(" | ");
    let peak = run.peak_mebibytes.map_or(String::new(), |peak| peak.to_string());
    format!("| {title} | {latencies} | {peak} | {} |", run.outcome)
}

/// Each case's median run, by its p99 if it has one and otherwise by its rate, with the duplicates of all its runs.
pub fn table<'a>(cases: impl Iterator<Item = (&'a str, Vec<Measured>)>) -> String {
    let median = |(title, mut runs): (&str, Vec<Measured>)| {
        runs.sort_by_key(|run| (run.latency.map(|[_, p99]| p99), run.rate() as u64, run.carteiro_cpu));
        let duplicates = runs.iter().map(|run| run.duplicates).sum();
        row(title, &Measured { duplicates, ..runs.swap_remove(runs.len() / 2) })
    };
    [HEAD.into()].into_iter().chain(cases.map(median)).collect::<Vec<String>>().join("\n")
}
