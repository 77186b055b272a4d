//! The alerts and the dashboard, against the metrics that are really served. `deploy/check` checks the rest of them.

use std::collections::BTreeSet;

use crate::relay::Relayed;

const FILES: [&str; 2] = [
    include_str!("../../../deploy/helm/carteiro/files/alerts.yaml"),
    include_str!("../../../deploy/grafana/carteiro.json"),
];

/// Each metric's name in `text`, with what is between its braces.
fn selectors(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices("carteiro_").map(|(start, _)| {
        let rest = &text[start..];
        let (name, after) = rest.split_at(rest.find(|it: char| !it.is_ascii_lowercase() && it != '_').unwrap());
        (name, after.strip_prefix('{').map_or("", |labels| labels.split('}').next().unwrap()))
    })
}

#[tokio::test]
async fn every_metric_and_label_that_they_name_is_served() {
    let mut relayed = Relayed::start("shortn").await;
    relayed.app.set("CARTEIRO_SOURCES", "links");
    let ((_server, server), (_relay, relay)) = tokio::join!(relayed.app.serve("all"), relayed.relay());
    let served = server.get("/metrics").await.text + &relay.get("/metrics").await.text;
    let samples = served.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
    let samples: Vec<_> = selectors(&samples).collect();

    let files = FILES.concat().replace('\\', "");
    for (name, labels) in selectors(&files) {
        let series: Vec<_> = samples.iter().filter(|sample| sample.0 == name).map(|sample| sample.1).collect();
        assert!(!series.is_empty(), "{name} is not served");
        // Prometheus adds `job` and `instance`.
        let matchers = labels.split(',').filter_map(|matcher| matcher.trim().split_once('='));
        for (label, values) in matchers.filter(|(label, _)| !["job", "instance"].contains(label)) {
            for value in values.trim_matches(['~', '"']).split('|') {
                let pair = format!("{}=\"{value}\"", label.trim_end_matches('!'));
                assert!(series.iter().any(|labels| labels.contains(&pair)), "{name} has no {pair}");
            }
        }
    }
    let named: BTreeSet<_> = selectors(&files).map(|(name, _)| name).collect();
    assert!(named.len() > 15, "{named:?}");
}
