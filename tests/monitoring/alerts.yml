# For promtool test rules. The application "well" must raise nothing, and each of the others one alert.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="m",instance="w"}', values: 1x70}
      - {series: 'up{job="other",instance="x"}', values: 0x70}
      - {series: 'millrace_cluster_nodes{application="well",job="m",instance="w"}', values: 1x70}
      - {series: 'millrace_log_up{application="well",instance="w"}', values: 1x70}
      - {series: 'millrace_lag{application="well",instance="w",stage="s"}', values: 900000-1000x70}
      - {series: 'millrace_latency_seconds_count{application="well",instance="w"}', values: 0+60x70}
      - {series: 'millrace_cluster_tasks{application="well",state="waiting"}', values: 0x66 1 1 0 0}
      - {series: 'millrace_cluster_paused{application="well"}', values: 0x70}
      - {series: 'millrace_task_failures_total{application="well"}', values: 0x60 2x9}
      - {series: 'millrace_dropped_records_total{application="well",operator="o",reason="late"}', values: 5x70}
      - {series: 'millrace_dropped_records_total{application="well",operator="o",reason="null key"}', values: 0+5x70}

      - {series: 'millrace_cluster_task_halted{application="halted",task="s/0"}', values: 1x70}
      - {series: 'millrace_cluster_nodes{application="one-down",job="m",instance="a"}', values: 2x10 stale}
      - {series: 'millrace_cluster_nodes{application="one-down",job="m",instance="b"}', values: 2x10 1x60}
      - {series: 'up{job="m",instance="a"}', values: 1x10 0x60}
      - {series: 'millrace_cluster_nodes{application="gone",job="m",instance="g"}', values: 1x10 stale}
      - {series: 'millrace_log_up{application="cut-off",instance="c"}', values: 1x10 0x60}
      - {series: 'millrace_lag{application="slow",instance="s",stage="s"}', values: 0+1000x70}
      - {series: 'millrace_lag{application="stuck",instance="t",stage="s"}', values: 5x70}
      - {series: 'millrace_latency_seconds_count{application="stuck",instance="t"}', values: 7x70}
      - {series: 'millrace_cluster_tasks{application="waiting",state="waiting"}', values: 1x70}
      - {series: 'millrace_task_failures_total{application="failing"}', values: 0+2x70}
      - series: 'millrace_dropped_records_total{application="letters",operator="o",reason="dead letter"}'
        values: 0x65 1x4
      - {series: 'millrace_dropped_records_total{application="late",operator="o",reason="late"}', values: 0x65 1x4}
      - {series: 'millrace_cluster_paused{application="paused"}', values: 1x70}
      - {series: 'millrace_lag{application="paused",instance="p",stage="s"}', values: 0+1000x70}
      - {series: 'millrace_latency_seconds_count{application="paused",instance="p"}', values: 7x70}
    promql_expr_test:
      - expr: count by (alertname, application) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="MillraceTaskHalted",application="halted"}', value: 1}
          - {labels: '{alertname="MillraceNodeDown",application="one-down"}', value: 1}
          - {labels: '{alertname="MillraceApplicationDown",application="gone"}', value: 1}
          - {labels: '{alertname="MillraceLogUnreachable",application="cut-off"}', value: 1}
          - {labels: '{alertname="MillraceLagGrowing",application="slow"}', value: 1}
          - {labels: '{alertname="MillraceStalled",application="stuck"}', value: 1}
          - {labels: '{alertname="MillraceTasksWaiting",application="waiting"}', value: 1}
          - {labels: '{alertname="MillraceTasksFailing",application="failing"}', value: 1}
          - {labels: '{alertname="MillraceDeadLetters",application="letters"}', value: 1}
          - {labels: '{alertname="MillraceLateRecords",application="late"}', value: 1}
          - {labels: '{alertname="MillracePaused",application="paused"}', value: 1}
