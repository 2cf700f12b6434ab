//go:build kubelet && linux

package kubelet

import (
	"encoding/json"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/example"
	"github.com/readiness/readiness/internal/e2e/harness"
)

// exampleSpec returns the pod spec of an example, changed only where a static pod has no choice:
// the image is the local one, and each ConfigMap is a folder on the node.
func (n node) exampleSpec(file string) corev1.PodSpec {
	manifest := example.ReadManifest(n.t, filepath.Join(harness.Root(), "examples", "kubernetes", file))
	require.Len(n.t, manifest.Workloads, 1)
	spec := manifest.Workloads[0].Pod.Spec
	require.Len(n.t, spec.Containers, 1)
	spec.Containers[0].Image = collectorTag
	for i, volume := range spec.Volumes {
		if volume.ConfigMap == nil {
			continue
		}
		folder := path.Join("/srv/configmaps", volume.ConfigMap.Name)
		for name, content := range manifest.ConfigMaps[volume.ConfigMap.Name] {
			n.write(path.Join(folder, name), []byte(content))
		}
		spec.Volumes[i].VolumeSource = corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}}
	}
	return spec
}

// pod is a static pod with one container.
type pod struct {
	node
	// name is the kubelet's, which ends in the node's.
	name, manifest string
}

func (n node) startPod(name string, spec corev1.PodSpec) pod {
	manifest, err := json.Marshal(corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec,
	})
	require.NoError(n.t, err)
	p := pod{n, name + "-node", path.Join(manifestFolder, name+".json")}
	n.write(p.manifest, manifest)
	p.await(name+" has passed its startup probe", func() bool {
		started := p.container().Started
		return started != nil && *started
	})
	return p
}

func (p pod) remove() { p.run("rm " + p.manifest) }

// status is empty until the kubelet knows the pod.
func (p pod) status() corev1.PodStatus {
	var pods corev1.PodList
	require.NoError(p.t, json.Unmarshal([]byte(p.run(askKubelet+"/pods")), &pods))
	for _, listed := range pods.Items {
		if listed.Name == p.name {
			return listed.Status
		}
	}
	return corev1.PodStatus{}
}

func (p pod) container() corev1.ContainerStatus {
	if containers := p.status().ContainerStatuses; len(containers) > 0 {
		return containers[0]
	}
	return corev1.ContainerStatus{}
}

func (p pod) ready() bool {
	return slices.ContainsFunc(p.status().Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// probeCount returns how often, by the kubelet's own count, a probe has had a result.
func (p pod) probeCount(probe, result string) int {
	series := regexp.MustCompile(fmt.Sprintf(`(?m)^prober_probe_total\{.*pod=%q.*probe_type=%q,result=%q\} (\d+)$`, p.name, probe, result))
	match := series.FindStringSubmatch(p.run(askKubelet + "/metrics/probes"))
	if match == nil {
		return 0
	}
	count, err := strconv.Atoi(match[1])
	require.NoError(p.t, err)
	return count
}

func (p pod) url(port, route string) string {
	return "http://" + net.JoinHostPort(p.status().PodIP, port) + route
}

// exec runs a command in the container, as its user.
func (p pod) exec(command ...string) (output string, ok bool) {
	id := strings.TrimPrefix(p.container().ContainerID, "containerd://")
	return p.try(fmt.Sprintf("ctr --namespace k8s.io tasks exec --exec-id exec$$ %s %s", id, strings.Join(command, " ")))
}

// cloudInit returns the verdict from inside the container, once systemd has had a say in it.
func (p pod) cloudInit() (verdict health.CloudInit) {
	p.await("the pod hears from the node's systemd", func() bool {
		output, _ := p.exec("/readyctl", "cloud-init", "status", "--root", "/hostfs", "--format", "json")
		require.NoError(p.t, json.Unmarshal([]byte(output), &verdict), output)
		return verdict.Systemd.Asked
	})
	return verdict
}
