# For `promtool test rules`. Samples are a minute apart, and `1x9` is ten of them.
#
# Each case lists every alert that is firing, by way of ALERTS, so it also shows that the others are not.
rule_files: [../helm/carteiro/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: waits that are not ours, ages at the limit from two processes, and another job's faults raise nothing
    interval: 1m
    input_series:
      - &healthy { series: 'carteiro_storage_up{job="carteiro", instance="a"}', values: 1x90 }
      - { series: 'carteiro_storage_up{job="other", instance="z"}', values: 0x90 }
      - { series: 'carteiro_outbox_age_seconds{job="carteiro", instance="a", state="ready"}', values: 60x90 }
      - { series: 'carteiro_outbox_age_seconds{job="carteiro", instance="b", state="ready"}', values: 60x90 }
      - { series: 'carteiro_outbox_age_seconds{job="carteiro", state="held"}', values: 900x90 }
      - { series: 'carteiro_due_age_seconds{job="carteiro", instance="a", state="ready"}', values: 60x90 }
      - { series: 'carteiro_due_age_seconds{job="carteiro", instance="b", state="ready"}', values: 60x90 }
      - { series: 'carteiro_due_age_seconds{job="carteiro", state="held"}', values: 900x90 }
      - { series: 'carteiro_due_age_seconds{job="carteiro", state="failing"}', values: 900x90 }
      - { series: 'carteiro_due_age_seconds{job="carteiro", state="limited"}', values: 900x90 }
      - { series: 'carteiro_visit_stream_age_seconds{job="carteiro", instance="a"}', values: 60x90 }
      - { series: 'carteiro_visit_stream_age_seconds{job="carteiro", instance="b"}', values: 60x90 }
      - { series: 'carteiro_outbox_set_aside{job="carteiro"}', values: 0x90 }
      - { series: 'carteiro_relay_up{job="carteiro"}', values: 1x90 }
      - { series: 'carteiro_relay_age_seconds{job="carteiro", instance="a"}', values: 60x90 }
      - { series: 'carteiro_relay_age_seconds{job="carteiro", instance="b"}', values: 60x90 }
      - { series: 'carteiro_relay_rows_total{job="carteiro", outcome="published"}', values: 0+100x90 }
      - { series: 'carteiro_relay_rows_total{job="carteiro", outcome="refused"}', values: 7x90 }
    promql_expr_test:
      - { eval_time: 30m, expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', exp_samples: [] }

  - name: every process disappears
    interval: 1m
    input_series:
      - { series: 'carteiro_storage_up{job="carteiro", instance="a"}', values: 1x4 stale }
      - { series: 'carteiro_storage_up{job="other", instance="z"}', values: 1x90 }
    promql_expr_test:
      - { eval_time: 7m, expr: *firing, exp_samples: [] }
      - { eval_time: 8m, expr: *firing, exp_samples: [{ labels: '{alertname="CarteiroDown"}', value: 1 }] }

  - name: an election, and then an outage
    interval: 1m
    input_series:
      - { series: 'carteiro_storage_up{job="carteiro", instance="a"}', values: 1 0 1 0x20 }
      - { series: 'carteiro_storage_up{job="carteiro", instance="b"}', values: 1 0 1 0x20 }
    promql_expr_test:
      - { eval_time: 1m, expr: *firing, exp_samples: [] }
      - { eval_time: 4m, expr: *firing, exp_samples: &storage [{ labels: '{alertname="CarteiroStorageDown"}', value: 1 }] }
      - { eval_time: 15m, expr: *firing, exp_samples: *storage }

  - name: one process is cut off
    interval: 1m
    input_series:
      - *healthy
      - { series: 'carteiro_storage_up{job="carteiro", instance="b"}', values: 0x20 }
    promql_expr_test:
      - { eval_time: 4m, expr: *firing, exp_samples: [] }
      - eval_time: 5m
        expr: *firing
        exp_samples: [{ labels: '{alertname="CarteiroProcessCannotReadStorage"}', value: 1 }]

  - name: a backlog that two processes report raises each alert once
    interval: 1m
    input_series:
      - *healthy
      - { series: 'carteiro_outbox_age_seconds{job="carteiro", instance="a", state="ready"}', values: 61x20 }
      - { series: 'carteiro_outbox_age_seconds{job="carteiro", instance="b", state="ready"}', values: 61x20 }
      - { series: 'carteiro_due_age_seconds{job="carteiro", instance="a", state="ready"}', values: 61x20 }
      - { series: 'carteiro_due_age_seconds{job="carteiro", instance="b", state="ready"}', values: 61x20 }
      - { series: 'carteiro_visit_stream_age_seconds{job="carteiro", instance="a"}', values: 61x20 }
      - { series: 'carteiro_visit_stream_age_seconds{job="carteiro", instance="b"}', values: 61x20 }
      - { series: 'carteiro_outbox_set_aside{job="carteiro", instance="a"}', values: 3x20 }
      - { series: 'carteiro_outbox_set_aside{job="carteiro", instance="b"}', values: 3x20 }
    promql_expr_test:
      - { eval_time: 1m, expr: *firing, exp_samples: [] }
      - { eval_time: 4m, expr: *firing, exp_samples: [{ labels: '{alertname="CarteiroOutboxLate"}', value: 1 }] }
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="CarteiroOutboxLate"}', value: 1 }
          - { labels: '{alertname="CarteiroDeliveriesLate"}', value: 1 }
          - { labels: '{alertname="CarteiroVisitsLate"}', value: 1 }
          - { labels: '{alertname="CarteiroOutboxRowsSetAside"}', value: 1 }
    alert_rule_test:
      - eval_time: 5m
        alertname: CarteiroOutboxRowsSetAside
        exp_alerts:
          - exp_labels: { job: carteiro, severity: warning }
            exp_annotations:
              summary: An application has written malformed outbox rows.
              description: GET /v1/admin/outbox/set-aside lists the 3 that were not sent.

  - name: connections fail, which matters only once no worker succeeds
    interval: 1m
    input_series:
      - *healthy
      # It takes all three to reach ten.
      - { series: 'carteiro_attempts_total{job="carteiro", instance="a", outcome="dns"}', values: 0+0.3x40 }
      - { series: 'carteiro_attempts_total{job="carteiro", instance="a", outcome="connect"}', values: 0+0.3x40 }
      - { series: 'carteiro_attempts_total{job="carteiro", instance="a", outcome="blocked_address"}', values: 0+0.3x40 }
      - { series: 'carteiro_attempts_total{job="carteiro", instance="a", outcome="succeeded"}', values: 0x40 }
      - { series: 'carteiro_attempts_total{job="carteiro", instance="b", outcome="succeeded"}', values: 0+10x20 200x19 }
    promql_expr_test:
      - { eval_time: 25m, expr: *firing, exp_samples: [] }
      - { eval_time: 27m, expr: *firing, exp_samples: [{ labels: '{alertname="CarteiroCannotReachEndpoints"}', value: 1 }] }

  - name: on a quiet night, one endpoint is dead and another answers with errors
    interval: 1m
    input_series:
      - *healthy
      - { series: 'carteiro_attempts_total{job="carteiro", outcome="connect"}', values: 0+0.5x40 }
      - { series: 'carteiro_attempts_total{job="carteiro", outcome="http_status"}', values: 0+50x40 }
      - { series: 'carteiro_attempts_total{job="carteiro", outcome="succeeded"}', values: 9x40 }
    promql_expr_test:
      - { eval_time: 30m, expr: *firing, exp_samples: [] }

  - name: a relay is replaced, and then the new one disappears
    interval: 1m
    input_series:
      - *healthy
      - { series: 'carteiro_relay_up{job="carteiro", instance="r"}', values: 1x4 stale }
      - { series: 'carteiro_relay_up{job="carteiro", instance="s"}', values: _x5 1x14 stale }
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - { eval_time: 24m, expr: *firing, exp_samples: [] }
      - { eval_time: 25m, expr: *firing, exp_samples: &gone [{ labels: '{alertname="CarteiroRelayDown"}', value: 1 }] }
      - { eval_time: 90m, expr: *firing, exp_samples: *gone }

  - name: one relay of two fails and is behind
    interval: 1m
    input_series:
      - *healthy
      - { series: 'carteiro_relay_up{job="carteiro", instance="r"}', values: 0x20 }
      - { series: 'carteiro_relay_up{job="carteiro", instance="s"}', values: 1x20 }
      - { series: 'carteiro_relay_age_seconds{job="carteiro", instance="r"}', values: 61x20 }
      - { series: 'carteiro_relay_age_seconds{job="carteiro", instance="s"}', values: 0x20 }
    promql_expr_test:
      - { eval_time: 4m, expr: *firing, exp_samples: [] }
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="CarteiroRelayFailing"}', value: 1 }
          - { labels: '{alertname="CarteiroRelayLate"}', value: 1 }

  - name: one refused row fires for an hour
    interval: 1m
    input_series:
      - *healthy
      - { series: 'carteiro_relay_rows_total{job="carteiro", outcome="refused"}', values: 0x9 1x80 }
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - { eval_time: 10m, expr: *firing, exp_samples: &refused [{ labels: '{alertname="CarteiroRelayRowsRefused"}', value: 1 }] }
      - { eval_time: 65m, expr: *firing, exp_samples: *refused }
      - { eval_time: 75m, expr: *firing, exp_samples: [] }
