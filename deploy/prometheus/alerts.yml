# Alerts for Millrace applications. docs/monitoring.md describes the metrics.
groups:
  - name: millrace
    rules:
      - alert: MillraceTaskHalted
        expr: max by (application, task) (millrace_cluster_task_halted) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.application }}: the task {{ $labels.task }} is halted"
          description: Its partitions are not read. `millrace status` says why, and how to go on.

      # A node that is down has no series of its own, so it is known by those that it had.
      - alert: MillraceNodeDown
        expr: >
          max by (application, job, instance) (present_over_time(millrace_cluster_nodes[1d]))
          and on (job, instance) up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }}: {{ $labels.instance }} can't be scraped"
          description: If it has stopped, the other nodes have taken its tasks.

      - alert: MillraceApplicationDown
        expr: >
          max by (application) (present_over_time(millrace_cluster_nodes[1d]))
          unless max by (application) (millrace_cluster_nodes)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.application }}: no node answers"
          description: Silence this if the application was retired. It ends by itself after a day.

      - alert: MillraceLogUnreachable
        expr: millrace_log_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.application }}: {{ $labels.instance }} can't reach its log"
          description: It commits nothing, and its lag is out of date.

      - alert: MillraceLagGrowing
        expr: >
          sum by (application, stage) (millrace_lag) > 10000
          and sum by (application, stage) (millrace_lag) > sum by (application, stage) (millrace_lag offset 5m)
          unless on (application) millrace_cluster_paused == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }}: the stage {{ $labels.stage }} is falling behind"
          description: The dashboard marks the operator that holds it up. More nodes or threads may help.

      - alert: MillraceStalled
        expr: >
          sum by (application, instance) (millrace_lag) > 0
          and sum by (application, instance) (increase(millrace_latency_seconds_count[5m])) == 0
          unless on (application, instance) millrace_running_tasks == 0
          unless on (application) (millrace_cluster_paused == 1 or millrace_cluster_task_halted)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.application }}: {{ $labels.instance }} has input, and commits no record"
          description: Look for an operator that is busy all the time, since its function may never return.

      - alert: MillraceTasksWaiting
        expr: max by (application) (millrace_cluster_tasks{state="waiting"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.application }}: some tasks have no node"
          description: They keep failing, or no node may run them. See the dashboard's errors.

      - alert: MillraceTasksFailing
        expr: sum by (application) (increase(millrace_task_failures_total[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }}: tasks keep restarting"
          description: The dashboard's errors give the causes and the offsets.

      - alert: MillraceDeadLetters
        expr: sum by (application, operator) (increase(millrace_dropped_records_total{reason="dead letter"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }}: {{ $labels.operator }} is making dead letters"
          description: Mend the cause, then replay them.

      - alert: MillraceLateRecords
        expr: sum by (application, operator) (increase(millrace_dropped_records_total{reason="late"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }}: {{ $labels.operator }} is dropping late records"
          description: They are missing from its results. Check the producers' timestamps, or lengthen the grace period.

      - alert: MillracePaused
        expr: max by (application) (millrace_cluster_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }} has been paused for an hour"
          description: Input that outlives its topic's retention is lost.
