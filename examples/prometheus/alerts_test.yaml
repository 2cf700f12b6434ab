# Run with: promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'otelcol_readiness_probe_status{instance="well",probe="live",state="fail"}', values: 0x15}
      - {series: 'otelcol_readiness_probe_status{instance="well",probe="ready",state="fail"}', values: 1x4 0x10}
      - {series: 'otelcol_readiness_problems{instance="well",reason="cloud_init_pending"}', values: 1x4 stale}
      - {series: 'otelcol_readiness_probe_status{instance="ill",probe="live",state="fail"}', values: 1x15}
      - {series: 'otelcol_readiness_probe_status{instance="ill",probe="ready",state="fail"}', values: 1x15}
      - {series: 'otelcol_readiness_problems{instance="ill",reason="export_stalled"}', values: 1x15}
      - {series: 'otelcol_readiness_problems{instance="ill",reason="export_failing"}', values: _x10 1 stale}
      - {series: 'otelcol_readiness_problems{instance="ill",reason="stuck"}', values: 1x15}
      - {series: 'otelcol_readiness_problems{instance="ill",reason="cloud_init_failed"}', values: 1x15}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (instance, alertname) (ALERTS{alertstate="firing"})
        eval_time: 13m
        exp_samples:
          - {labels: '{alertname="CloudInitFailed",instance="ill"}', value: 1}
          - {labels: '{alertname="CollectorComponentFailing",instance="ill"}', value: 1}
          - {labels: '{alertname="CollectorExportStalled",instance="ill"}', value: 1}
          - {labels: '{alertname="CollectorLosingData",instance="ill"}', value: 1}
          - {labels: '{alertname="CollectorNotLive",instance="ill"}', value: 1}
          - {labels: '{alertname="CollectorNotReady",instance="ill"}', value: 1}
