//go:build kubelet && linux

package kubelet

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/example"
	"github.com/readiness/readiness/internal/e2e/harness"
)

func buildImage(t *testing.T) example.Image {
	t.Setenv("GOARCH", "amd64")
	return example.BuildImage(t, harness.Root())
}

func TestDaemonSetWaitsForCloudInit(t *testing.T) {
	image := buildImage(t)
	n := startNode(t, newDisk(t, image), ipv4)
	n.awaitSuccess("cloud-init is in its last stage", "test -p /run/finish-cloud-init")
	spec := n.exampleSpec("daemonset.yaml")
	agent := n.startPod("agent", spec)

	// The control shows that the wait is long enough for this kubelet to restart a pod.
	miswired := spec.DeepCopy()
	miswired.Containers[0].LivenessProbe.HTTPGet.Path = "/readyz"
	control := n.startPod("control", *miswired)
	n.await("the control, whose liveness probe asks /readyz, is restarted", func() bool {
		require.False(t, agent.ready(), "Ready while cloud-init runs")
		return control.container().RestartCount > 0
	})
	control.remove()

	assert.Equal(t, health.CloudInitRunning, agent.cloudInit().Running)
	assert.Contains(t, n.run(curl+agent.url("13133", "/readyz")), string(health.ReasonCloudInitPending))
	output, healthy := agent.exec(image.Healthcheck...)
	assert.False(t, healthy, "the image's HEALTHCHECK")
	assert.Contains(t, output, string(health.ReasonCloudInitPending))
	require.Zero(t, agent.probeCount("Readiness", "successful"))
	unready, alive := agent.probeCount("Readiness", "failed"), agent.probeCount("Liveness", "successful")
	require.Positive(t, unready)
	require.Positive(t, alive)
	t.Logf("while cloud-init ran, %d readiness probes failed, none passed, and %d liveness probes passed", unready, alive)

	n.run("echo > /run/finish-cloud-init")
	n.awaitSuccess("cloud-init has finished", "test -e /run/cloud-init/result.json")
	n.await("the agent is Ready", agent.ready)
	assertServes(t, agent, image)

	// The link keeps the log, which the kubelet deletes with the pod.
	n.run("ln /var/log/pods/default_" + agent.name + "_*/*/0.log /var/log/agent.log")
	agent.remove()
	n.awaitSuccess("its log shows a whole shutdown", "grep 'Shutdown complete' /var/log/agent.log")
	assert.Contains(t, n.run("cat /var/log/agent.log"), "Draining")
}

func TestExamplesOnAnIPv6NodeWithoutCloudInit(t *testing.T) {
	image := buildImage(t)
	d := newDisk(t, image)
	d.removeCloudInit()
	n := startNode(t, d, ipv6)
	n.run("test ! -e /run/cloud-init; test ! -e /var/lib/cloud")

	agent := n.startPod("agent", n.exampleSpec("daemonset.yaml"))
	gateway := n.startPod("gateway", n.exampleSpec("gateway.yaml"))
	for _, p := range []pod{agent, gateway} {
		n.await(p.name+" is Ready", p.ready)
		assert.True(t, ipv6.pods.Contains(netip.MustParseAddr(p.status().PodIP)))
		assertServes(t, p, image)
	}
	assert.Equal(t, health.CloudInitDisabled, agent.cloudInit().Running)
}

// assertServes checks a Ready pod: it answers OTLP, passes the image's HEALTHCHECK, and was never restarted.
func assertServes(t *testing.T, p pod, image example.Image) {
	t.Helper()
	p.run(curl + "--fail --json {} " + p.url("4318", "/v1/traces"))
	p.await(p.name+" passes the HEALTHCHECK", func() bool {
		_, healthy := p.exec(image.Healthcheck...)
		return healthy
	})
	container := p.container()
	assert.NotNil(t, container.State.Running)
	assert.Zero(t, container.RestartCount)
}
