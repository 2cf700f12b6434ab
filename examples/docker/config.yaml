# The image's own config: takes OTLP and prints it. Mount yours over /etc/otelcol-readiness/config.yaml.
extensions:
  readiness:
    # The HEALTHCHECK runs inside the container, and asks here.
    endpoint: localhost:13133

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ":4317"
      http:
        endpoint: ":4318"

exporters:
  debug:

service:
  extensions: [readiness]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [debug]
    metrics:
      receivers: [otlp]
      exporters: [debug]
    logs:
      receivers: [otlp]
      exporters: [debug]
