# For a collector built with this folder's extension. It is unready while the file is missing.
extensions:
  readiness:
    endpoint: localhost:13133
    probes:
      ready:
        fail_on:
          - reasons: [permanent_error]
          - reasons: [recoverable_error]
            sources: ["extension:watchdog#*"]
  watchdog:
    required_file: /etc/otelcol/licence
    health_file: /run/otelcol/health

receivers:
  otlp:
    protocols:
      http:
        endpoint: localhost:4318

exporters:
  debug:

service:
  extensions: [watchdog, readiness]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [debug]
