extensions:
  readiness:
    cloud_init:
      # No pipeline starts until cloud-init has succeeded. The probes answer meanwhile.
      hold_start: true
      timeout: 15m

receivers:
  otlp:
    protocols:
      http:
        endpoint: localhost:4318

exporters:
  debug:

service:
  extensions: [readiness]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [debug]
