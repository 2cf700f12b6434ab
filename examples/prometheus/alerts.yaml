# Prometheus alert rules for a fleet of collectors. None needs the metrics' naming flags to be set one way.
groups:
  - name: readiness
    rules:
      - alert: CollectorNotLive
        expr: otelcol_readiness_probe_status{probe="live",state="fail"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails liveness, and nothing has restarted it"

      - alert: CollectorNotReady
        expr: otelcol_readiness_probe_status{probe="ready",state="fail"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not been ready for 10 minutes"

      # Early enough to act before the default retries run out, at 5 minutes.
      - alert: CollectorExportStalled
        expr: otelcol_readiness_problems{reason=~"export_stalled|queue_full"} > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} on {{ $labels.instance }} is backing up: {{ $labels.reason }}"

      # These problems come and go with the traffic, so any sighting counts.
      - alert: CollectorLosingData
        expr: max_over_time(otelcol_readiness_problems{reason=~"export_failing|receiver_refusing"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} on {{ $labels.instance }} has dropped or refused data: {{ $labels.reason }}"

      - alert: CollectorComponentFailing
        expr: otelcol_readiness_problems{reason=~"recoverable_error|permanent_error|stuck|delivery_unknown"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} on {{ $labels.instance }}: {{ $labels.reason }}"

      - alert: CloudInitFailed
        expr: otelcol_readiness_problems{reason=~"cloud_init_failed|cloud_init_timeout|cloud_init_unknown"} > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The machine under {{ $labels.instance }} is not built: {{ $labels.reason }}"
