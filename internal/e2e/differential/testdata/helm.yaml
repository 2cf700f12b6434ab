# The shape of the Helm chart's default config, on free ports, less the receivers that only contrib has.
extensions:
  health_check:
    endpoint: ${env:MY_POD_IP}:{{http.port}}
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:MY_POD_IP}:{{otlp_grpc.port}}
      http:
        endpoint: ${env:MY_POD_IP}:{{otlp_http.port}}
processors:
  batch: {}
  memory_limiter: {check_interval: 5s, limit_percentage: 80, spike_limit_percentage: 25}
exporters:
  debug: {}
service:
  extensions: [health_check]
  pipelines:
    logs: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [debug]}
    metrics: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [debug]}
    traces: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [debug]}
