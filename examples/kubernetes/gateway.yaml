# Collectors behind one Service, which export to your backend. See docs/kubernetes.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: otelcol-gateway
data:
  config.yaml: |
    extensions:
      readiness:
        # No host: every address of the pod, IPv4 and IPv6. The kubelet cannot reach localhost.
        endpoint: ":13133"
        drain_delay: 15s

    receivers:
      otlp:
        protocols:
          grpc:
            endpoint: ":4317"
            keepalive:
              server_parameters:
                # Readiness steers only new connections, and a gRPC client would keep one for ever.
                max_connection_age: 1m
          http:
            endpoint: ":4318"

    processors:
      memory_limiter:
        check_interval: 1s
        limit_percentage: 80
        spike_limit_percentage: 20

    exporters:
      otlp_grpc/backend:
        endpoint: ${env:BACKEND_ENDPOINT}

    service:
      extensions: [readiness]
      pipelines:
        traces:
          receivers: [otlp]
          processors: [memory_limiter]
          exporters: [otlp_grpc/backend]
        metrics:
          receivers: [otlp]
          processors: [memory_limiter]
          exporters: [otlp_grpc/backend]
        logs:
          receivers: [otlp]
          processors: [memory_limiter]
          exporters: [otlp_grpc/backend]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: otelcol-gateway
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: otelcol-gateway
  strategy:
    # A new collector is ready before an old one drains.
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: otelcol-gateway
    spec:
      # drain_delay, then time to empty the queues.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: collector
          # Build it from examples/docker/Dockerfile, and push it to your registry.
          image: registry.example.com/otelcol-readiness:dev
          args: [--config, /etc/otelcol-readiness/config.yaml]
          env:
            - {name: BACKEND_ENDPOINT, value: "backend.example.com:4317"}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            - {name: probes, containerPort: 13133}
          startupProbe:
            httpGet: {path: /startupz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /livez, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/otelcol-readiness, readOnly: true}
      volumes:
        - name: config
          configMap: {name: otelcol-gateway}
---
apiVersion: v1
kind: Service
metadata:
  name: otelcol-gateway
spec:
  selector:
    app.kubernetes.io/name: otelcol-gateway
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc}
    - {name: otlp-http, port: 4318, targetPort: otlp-http}
