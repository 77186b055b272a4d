# Carteiro's alerts, for `rule_files` in prometheus.yml. The Helm chart makes its PrometheusRule from this file.
#
# Scrape every process of one installation, relays included, under the job `carteiro`. For another job, replace that
# name in each selector, as the chart does. Every process reports the same gauges of the database, so the rules take
# their maximum, and one fault raises one alert.
groups:
  - name: carteiro
    rules:
      # The other alerts are silent when there are no metrics.
      - alert: CarteiroDown
        expr: absent(carteiro_storage_up{job="carteiro"})
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No API server or worker answers Prometheus.
          description: They are down, are still waiting to upgrade the database, or refuse the metrics key.

      # A minute outlasts an election.
      - alert: CarteiroStorageDown
        expr: max by (job) (carteiro_storage_up{job="carteiro"}) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No process can read MongoDB.
          description: Nothing is accepted or sent. Both resume by themselves once MongoDB is back.

      - alert: CarteiroProcessCannotReadStorage
        expr: carteiro_storage_up{job="carteiro"} == 0 and on (job) max by (job) (carteiro_storage_up{job="carteiro"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One process cannot read MongoDB, though another can.
          description: Look at the log and the network of {{ $labels.instance }}.

      - alert: CarteiroOutboxLate
        expr: max by (job) (carteiro_outbox_age_seconds{job="carteiro", state="ready"}) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is fanning out events.
          description: The oldest event has waited {{ $value | humanizeDuration }}. Check that workers run.

      - alert: CarteiroDeliveriesLate
        expr: max by (job) (carteiro_due_age_seconds{job="carteiro", state="ready"}) > 60
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Deliveries to healthy endpoints are late.
          description: >-
            The oldest has been due for {{ $value | humanizeDuration }}. Workers are down, are too few, have the wrong key
            or cannot use the proxy, or an endpoint is slower than its events. The workers' log names their own failures.

      - alert: CarteiroVisitsLate
        expr: max by (job) (carteiro_visit_stream_age_seconds{job="carteiro"}) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No worker is recording clicks, and Redis is filling up.
          description: The oldest visit has waited {{ $value | humanizeDuration }}. Check that a worker has the links source.

      - alert: CarteiroOutboxRowsSetAside
        expr: max by (job) (carteiro_outbox_set_aside{job="carteiro"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An application has written malformed outbox rows.
          description: GET /v1/admin/outbox/set-aside lists the {{ $value }} that were not sent.

      # It takes ten failures, so that a few retries to one dead endpoint on a quiet night wake nobody. They are counted
      # over a longer time than successes, since attempts to a failing endpoint become rare.
      - alert: CarteiroCannotReachEndpoints
        expr: >-
          sum by (job) (increase(carteiro_attempts_total{job="carteiro", outcome=~"dns|connect|blocked_address"}[15m])) >= 10
          and sum by (job) (increase(carteiro_attempts_total{job="carteiro", outcome="succeeded"}[5m])) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Attempts fail to connect, and none succeeds.
          description: If the fault is in your network, it counts against every endpoint. Close the global gate until it is fixed.

  - name: carteiro-relay
    rules:
      # Not absent(), which would fire where no relay was ever meant to run.
      - alert: CarteiroRelayDown
        expr: >-
          count by (job) (last_over_time(carteiro_relay_up{job="carteiro"}[1d]))
          unless count by (job) (carteiro_relay_up{job="carteiro"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No relay answers Prometheus, though one did in the last day.
          description: Events wait in PostgreSQL until a relay runs.

      # The minimum, since a relay that is only waiting for its turn says nothing about the one that has it.
      - alert: CarteiroRelayFailing
        expr: min by (job) (carteiro_relay_up{job="carteiro"}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A relay's passes are failing.
          description: Events may be waiting in PostgreSQL. The relay's log says why.

      - alert: CarteiroRelayLate
        expr: max by (job) (carteiro_relay_age_seconds{job="carteiro"}) > 60
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The relay is behind.
          description: The oldest row in PostgreSQL has waited {{ $value | humanizeDuration }}.

      # No `for`, since one refused row is an event that was not sent.
      - alert: CarteiroRelayRowsRefused
        expr: sum by (job) (increase(carteiro_relay_rows_total{job="carteiro", outcome="refused"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: An application has written bad rows to PostgreSQL in the last hour.
          description: The relay marked them as bad, and did not publish them.
