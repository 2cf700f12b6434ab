# The Operator fills in endpoint and path, and points every probe there. Its host is 0.0.0.0; tests keep to loopback.
extensions:
  health_check:
    endpoint: "{{http}}"
    path: /
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: "{{otlp_grpc}}"
exporters:
  debug: {}
service:
  extensions: [health_check]
  pipelines:
    traces: {receivers: [otlp], exporters: [debug]}
