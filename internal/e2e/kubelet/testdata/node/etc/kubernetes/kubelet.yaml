apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: systemd
staticPodPath: /etc/kubernetes/manifests
runtimeRequestTimeout: 15m

# With no API server, the test reads the pods from this port.
address: 127.0.0.1
readOnlyPort: 10255
enableServer: false
authentication:
  webhook:
    enabled: false
authorization:
  mode: AlwaysAllow

# The node has no DNS and no Services, and nothing from which to pull an image again.
resolvConf: ""
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 1Mi
