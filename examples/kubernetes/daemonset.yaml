# A collector on each node, which gets traffic once the node's cloud-init has succeeded, and passes it on
# to the one in gateway.yaml. See docs/kubernetes.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: otelcol-agent
data:
  config.yaml: |
    extensions:
      readiness:
        # No host: every address of the pod, IPv4 and IPv6. The kubelet cannot reach localhost.
        endpoint: ":13133"
        drain_delay: 10s
        cloud_init:
          root_path: /hostfs

    receivers:
      otlp:
        protocols:
          grpc:
            endpoint: ":4317"
          http:
            endpoint: ":4318"

    processors:
      memory_limiter:
        check_interval: 1s
        limit_percentage: 80
        spike_limit_percentage: 20

    exporters:
      otlp_grpc/gateway:
        endpoint: otelcol-gateway:4317
        tls:
          insecure: true

    service:
      extensions: [readiness]
      pipelines:
        traces:
          receivers: [otlp]
          processors: [memory_limiter]
          exporters: [otlp_grpc/gateway]
        metrics:
          receivers: [otlp]
          processors: [memory_limiter]
          exporters: [otlp_grpc/gateway]
        logs:
          receivers: [otlp]
          processors: [memory_limiter]
          exporters: [otlp_grpc/gateway]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: otelcol-agent
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: otelcol-agent
  updateStrategy:
    # A node's new collector is ready before its old one drains.
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: otelcol-agent
    spec:
      # drain_delay, then time to empty the queues.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        # The node's system bus answers only users that have an account there, as "nobody" does.
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: collector
          # Build it from examples/docker/Dockerfile, and push it to your registry.
          image: registry.example.com/otelcol-readiness:dev
          args: [--config, /etc/otelcol-readiness/config.yaml]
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
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/otelcol-readiness, readOnly: true}
            - {name: cloud-init-run, mountPath: /hostfs/run/cloud-init, readOnly: true}
            - {name: cloud-init-data, mountPath: /hostfs/var/lib/cloud/data, readOnly: true}
            - {name: system-bus, mountPath: /hostfs/run/dbus, readOnly: true}
      volumes:
        - name: config
          configMap: {name: otelcol-agent}
        # DirectoryOrCreate lets the pod start on a node where cloud-init never ran.
        - name: cloud-init-run
          hostPath: {path: /run/cloud-init, type: DirectoryOrCreate}
        # Not all of /var/lib/cloud, which holds the user data and its secrets.
        - name: cloud-init-data
          hostPath: {path: /var/lib/cloud/data, type: DirectoryOrCreate}
        # Only systemd can tell a cloud-init that has crashed from one that is slow.
        - name: system-bus
          hostPath: {path: /run/dbus, type: DirectoryOrCreate}
---
# A Service and no hostPort, which would send traffic to a pod that is not ready.
apiVersion: v1
kind: Service
metadata:
  name: otelcol-agent
spec:
  internalTrafficPolicy: Local
  selector:
    app.kubernetes.io/name: otelcol-agent
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc}
    - {name: otlp-http, port: 4318, targetPort: otlp-http}
