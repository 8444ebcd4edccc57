# Prometheus alert rules. They expect Toolgate's processes under the job "toolgate".
groups:
  - name: toolgate
    rules:
      - alert: ToolgateProcessDown
        expr: up{job="toolgate"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: ToolgateNoWorkers
        expr: max(toolgate_workers) == 0 or absent(toolgate_workers)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No worker reports in, so no agent can call a tool.

      - alert: ToolgateDependencyDown
        expr: min by (name) (toolgate_dependency_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }} is unavailable."

      - alert: ToolgateCallsUnavailable
        expr: sum(rate(toolgate_decisions_total{outcome="unavailable"}[5m])) / sum(rate(toolgate_decisions_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls are refused as unavailable. Calls to a server that is switched off count too."

      - alert: ToolgateSnapshotAgeing
        expr: toolgate_snapshot_age_seconds / toolgate_snapshot_max_age_seconds > 0.2
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot confirm its rules with PostgreSQL. It misses revocations, and will soon refuse calls."

      - alert: ToolgateAuditDrainStalled
        expr: max(toolgate_audit_backlog_age_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Audit records have waited in Redis for {{ $value | humanizeDuration }}. Check the API and PostgreSQL."

      - alert: ToolgateAuditBacklogFilling
        expr: max(toolgate_audit_backlog_entries) / min(toolgate_audit_backlog_max_entries) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The audit backlog is {{ $value | humanizePercentage }} full. When it is full, calls are refused."

      - alert: ToolgateSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(toolgate_added_latency_seconds_bucket[5m]))) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The slowest calls wait {{ $value | humanizeDuration }} for a decision. Check Redis and the workers' CPU."
