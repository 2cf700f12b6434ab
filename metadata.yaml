display_name: Readiness Extension
type: readiness
description: One honest answer to whether a collector, and the machine under it, is ready.

status:
  class: extension
  disable_codecov_badge: true
  stability:
    alpha: [extension]

tests:
  config:
    endpoint: localhost:0

attributes:
  cause:
    description: Why the report changed no status.
    type: string
    enum: [repeated, invalid]
  otelcol.component.id:
    description: The ID of the component that is the source, or that owns it. Absent for cloud-init.
    type: string
  otelcol.component.kind:
    description: The kind of the component that is the source, or that owns it. Absent for cloud-init.
    type: string
  probe:
    description: The probe.
    type: string
    enum: [live, ready, startup]
  reason:
    description: The problem's reason, such as `export_stalled`.
    type: string
  source:
    description: What has the problem, such as `exporter:otlp_grpc/backend` or `cloud-init`.
    type: string
  stage:
    description: A boot stage of cloud-init.
    type: string
    enum: [init-local, init, modules-config, modules-final]
  state:
    description: One of the states that the metric's subject can be in. The series of the current state is 1, and the rest are 0.
    type: string

telemetry:
  metrics:
    readiness_cloud_init_condition_status:
      enabled: true
      stability: alpha
      description: How well cloud-init has done, as healthy, degraded, error or unknown.
      unit: "1"
      attributes: [state]
      sum: {value_type: int, monotonic: false, async: true}
    readiness_cloud_init_stage_duration:
      enabled: true
      stability: alpha
      description: How long each finished stage of cloud-init took.
      unit: s
      attributes: [stage]
      gauge: {value_type: double, async: true}
    readiness_cloud_init_status:
      enabled: true
      stability: alpha
      description: How far cloud-init has got, as not_started, running, done, disabled or unknown.
      unit: "1"
      attributes: [state]
      sum: {value_type: int, monotonic: false, async: true}
    readiness_health_status:
      enabled: true
      stability: alpha
      description: The collector's health, as starting, ok, degraded, failed or stopping.
      unit: "1"
      attributes: [state]
      sum: {value_type: int, monotonic: false, async: true}
    readiness_ignored_transitions:
      enabled: true
      stability: alpha
      description: Status reports that changed no status.
      unit: "{report}"
      attributes: [cause]
      sum: {value_type: int, monotonic: true, async: true}
    readiness_probe_status:
      enabled: true
      stability: alpha
      description: Each probe's answer, as pass or fail.
      unit: "1"
      attributes: [probe, state]
      sum: {value_type: int, monotonic: false, async: true}
    readiness_problems:
      enabled: true
      stability: alpha
      description: The problems that are present now. A series ends when its problem does.
      unit: "{problem}"
      attributes: [source, reason, otelcol.component.kind, otelcol.component.id]
      sum: {value_type: int, monotonic: false, async: true}
