# Builds a collector of your own with the extension. From the top of the repository:
#   go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 --config examples/builder/manifest.yaml
#   _build/otelcol-custom --config examples/collector.yaml
dist:
  name: otelcol-custom
  description: A collector with the readiness extension
  output_path: ./_build

# Keep either entry, or both. path is your clone, as seen from where the builder runs.
extensions:
  # The type readiness.
  - gomod: github.com/readiness/readiness v0.0.0
    path: .
  # The type health_check. It takes the place of contrib's healthcheckextension: a collector cannot have both.
  - gomod: github.com/readiness/readiness v0.0.0
    import: github.com/readiness/readiness/healthcheck
    name: healthcheck
    path: .

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0

processors:
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.165.0
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
