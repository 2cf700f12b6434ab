health_check:

health_check/legacy:
  endpoint: 0.0.0.0:13133
  path: /health
  response_body: {healthy: up, unhealthy: down}
  check_collector_pipeline: {enabled: true, interval: 5m, exporter_failure_threshold: 5}

health_check/v2:
  use_v2: true
  component_health:
    include_permanent_errors: true
    include_recoverable_errors: true
    recovery_duration: 1m
  http:
    endpoint: 0.0.0.0:8080
    status: {path: /health/status, include_attributes: true}
    config: {enabled: true}
  grpc:

health_check/readiness:
  expose_details: true
  drain_delay: 5s
  cloud_init: {root_path: /host}
  delivery: {stall_after: 30s}
  probes:
    ready:
      fail_on:
        - reasons: [queue_full]
