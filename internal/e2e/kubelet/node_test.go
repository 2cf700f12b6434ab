//go:build kubelet && linux

package kubelet

import (
	"fmt"
	"net/netip"
	"testing"
)

const (
	manifestFolder = "/etc/kubernetes/manifests"
	curl           = "curl --silent --show-error --globoff --max-time 300 "
	askKubelet     = curl + "--fail http://127.0.0.1:10255"
)

// network is a node's one address, and the range of its pods. Neither leads anywhere.
type network struct {
	node netip.Addr
	pods netip.Prefix
}

var (
	ipv4 = network{netip.MustParseAddr("192.0.2.1"), netip.MustParsePrefix("198.51.100.0/24")}
	ipv6 = network{netip.MustParseAddr("2001:db8:1::1"), netip.MustParsePrefix("2001:db8:2::/64")}
)

// node is a machine on which a kubelet runs.
type node struct{ *machine }

func startNode(t *testing.T, d disk, addresses network) node {
	d.write("etc/cni/net.d/pods.conflist", fmt.Appendf(nil, `{"cniVersion": "1.0.0", "name": "pods", "plugins": [
		{"type": "bridge", "bridge": "pods", "isGateway": true, "ipam": {"type": "host-local", "subnet": %q}}]}`, addresses.pods))
	n := node{boot(t, d)}
	t.Cleanup(func() {
		if t.Failed() {
			evidence, _ := n.try("set +e; journalctl --lines 60 --no-pager; tail --lines 30 /var/log/pods/*/*/*.log; " + askKubelet + "/pods")
			t.Log(evidence)
		}
	})
	n.run(fmt.Sprintf("ip link add node type dummy; ip link set node up; ip address add %s dev node", addresses.node))
	n.run("systemctl start containerd; for image in /opt/images/*; do ctr --namespace k8s.io images import $image; done")
	n.run(fmt.Sprintf("mkdir -p %s; systemd-run --unit kubelet kubelet --config /etc/kubernetes/kubelet.yaml --node-ip %s",
		manifestFolder, addresses.node))
	n.awaitSuccess("the kubelet answers", askKubelet+"/pods")
	t.Log(n.run("kubelet --version; containerd --version; dpkg-query --show cloud-init"))
	return n
}
