# For `promtool test rules`. Each case says which alerts fire after 20 minutes.
rule_files: [../../deploy/monitoring/alerts.yml]

tests:
  - name: nothing fires near every threshold
    interval: 1m
    input_series:
      - &workers {series: toolgate_workers, values: 2x20}
      - {series: 'up{job="toolgate"}', values: 1x19 0}
      - {series: 'up{job="other"}', values: 0x20}
      - {series: 'toolgate_dependency_up{name="Redis"}', values: 1x19 0}
      - {series: 'toolgate_decisions_total{outcome="allowed"}', values: 0+96x20}
      - {series: 'toolgate_decisions_total{outcome="unavailable"}', values: 0+4x20}
      - {series: toolgate_snapshot_age_seconds, values: 55x20}
      - &maxAge {series: toolgate_snapshot_max_age_seconds, values: 300x20}
      - {series: toolgate_audit_backlog_age_seconds, values: 55x20}
      - {series: toolgate_audit_backlog_entries, values: 120000x20}
      - &maxEntries {series: toolgate_audit_backlog_max_entries, values: 250000x20}
      - {series: 'toolgate_added_latency_seconds_bucket{le="0.05"}', values: 0+995x20}
      - &within100ms {series: 'toolgate_added_latency_seconds_bucket{le="0.1"}', values: 0+1000x20}
      - &decided {series: 'toolgate_added_latency_seconds_bucket{le="+Inf"}', values: 0+1000x20}
    promql_expr_test:
      - &firing {expr: 'group by (alertname) (ALERTS{alertstate="firing"})', eval_time: 20m}

  - name: one process of two stops answering
    interval: 1m
    input_series:
      - *workers
      - {series: 'up{job="toolgate", instance="a"}', values: 1x20}
      - {series: 'up{job="toolgate", instance="b"}', values: 1x15 0x5}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateProcessDown"}', value: 1}]}

  - name: the last worker leaves
    interval: 1m
    input_series:
      - {series: toolgate_workers, values: 2x15 0x5}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateNoWorkers"}', value: 1}]}

  - name: no process is left to say so
    interval: 1m
    input_series:
      - {series: toolgate_workers, values: 2x15 stale}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateNoWorkers"}', value: 1}]}

  - name: one process of two loses PostgreSQL
    interval: 1m
    input_series:
      - *workers
      - {series: 'toolgate_dependency_up{name="PostgreSQL", instance="a"}', values: 1x20}
      - {series: 'toolgate_dependency_up{name="PostgreSQL", instance="b"}', values: 1x15 0x5}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateDependencyDown"}', value: 1}]}

  - name: 6% of calls are unavailable
    interval: 1m
    input_series:
      - *workers
      - {series: 'toolgate_decisions_total{outcome="allowed"}', values: 0+94x20}
      - {series: 'toolgate_decisions_total{outcome="unavailable"}', values: 0+6x20}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateCallsUnavailable"}', value: 1}]}

  - name: a snapshot ages, well before calls are refused
    interval: 1m
    input_series:
      - *workers
      - *maxAge
      - {series: toolgate_snapshot_age_seconds, values: 2x17 62 122 182}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateSnapshotAgeing"}', value: 1}]}

  - name: the drain stops
    interval: 1m
    input_series:
      - *workers
      - {series: toolgate_audit_backlog_age_seconds, values: 0x15 60+60x4}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateAuditDrainStalled"}', value: 1}]}

  - name: a shard is over half full
    interval: 1m
    input_series:
      - *workers
      - *maxEntries
      - {series: toolgate_audit_backlog_entries, values: 0+7000x20}
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateAuditBacklogFilling"}', value: 1}]}

  - name: 2% of decisions take over 50 ms
    interval: 1m
    input_series:
      - *workers
      - {series: 'toolgate_added_latency_seconds_bucket{le="0.05"}', values: 0+980x20}
      - *within100ms
      - *decided
    promql_expr_test:
      - {<<: *firing, exp_samples: [{labels: '{alertname="ToolgateSlow"}', value: 1}]}
