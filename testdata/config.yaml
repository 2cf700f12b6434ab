readiness:
readiness/all:
  endpoint: 0.0.0.0:8080
  expose_details: true
  drain_delay: 15s
  grpc:
  cloud_init:
    root_path: /hostfs
    ready_when: clean
    timeout: 10m
    hold_start: true
  delivery:
    metrics_url: http://localhost:9999/metrics
    interval: 5s
    stall_after: 1m
    queue_threshold: 0.5
  probes:
    ready:
      fail_on:
        - reasons: [queue_full]
          sources: ["exporter:*"]
          pipelines: [traces]
          for: 30s
          clear_after: 10s
    live:
      fail_on:
        - reasons: [stuck]
