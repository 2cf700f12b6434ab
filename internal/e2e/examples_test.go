package e2e

import (
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/readiness/readiness/extension"
	"github.com/readiness/readiness/internal/e2e/example"
	"github.com/readiness/readiness/internal/e2e/harness"
)

func TestExampleConfigsAreValid(t *testing.T) {
	configs, pods := findExamples(t)
	for _, pod := range pods {
		configs = append(configs, pod.config)
	}
	for _, config := range configs {
		t.Run(config.name, func(t *testing.T) {
			output, err := config.validate(t)
			require.NoError(t, err, output)

			output, err = config.validate(t, "--set", "extensions::readiness::no_such_key=1")
			require.Error(t, err, "validate accepts anything")
			assert.Contains(t, output, "no_such_key")
		})
	}
}

func TestExamplePodsFitTheirConfigs(t *testing.T) {
	_, pods := findExamples(t)
	for _, pod := range pods {
		t.Run(pod.config.name, func(t *testing.T) {
			conf, config := parseExample(t, pod.config.text), extension.NewDefaultConfig()
			section, err := conf.Sub("extensions::readiness")
			require.NoError(t, err)
			require.NoError(t, section.Unmarshal(config))
			assert.Contains(t, conf.Get("service::extensions"), "readiness")

			pod.checkProbes(t, config)
			pod.checkDrain(t, config)
			pod.checkHostMounts(t, config)
			pod.checkService(t, conf)
		})
	}
}

// examplePod is a workload with one container, and what its file holds for it.
type examplePod struct {
	example.Workload
	container corev1.Container
	services  []corev1.Service
	config    exampleConfig
}

func (p examplePod) checkProbes(t *testing.T, config *extension.Config) {
	for route, probe := range map[string]*corev1.Probe{
		"/startupz": p.container.StartupProbe, "/readyz": p.container.ReadinessProbe, "/livez": p.container.LivenessProbe,
	} {
		require.NotNil(t, probe, route)
		require.NotNil(t, probe.HTTPGet, route)
		assert.Equal(t, route, probe.HTTPGet.Path)
		assert.Equal(t, p.everyAddress(t, probe.HTTPGet.Port), config.HTTP.NetAddr.Endpoint, route)
	}
}

func (p examplePod) checkDrain(t *testing.T, config *extension.Config) {
	// Under the exporters' default timeout, this is enough for a last request and its retry.
	const toFlush = 15 * time.Second
	probe := p.container.ReadinessProbe
	toNotice := time.Duration(probe.PeriodSeconds*probe.FailureThreshold) * time.Second
	require.Positive(t, toNotice)
	assert.Greater(t, config.DrainDelay, toNotice, "the receivers would close while the pod is still Ready")
	require.NotNil(t, p.Pod.Spec.TerminationGracePeriodSeconds)
	grace := time.Duration(*p.Pod.Spec.TerminationGracePeriodSeconds) * time.Second
	assert.GreaterOrEqual(t, grace, config.DrainDelay+toFlush, "the kubelet would kill the collector with data in its queues")
}

func (p examplePod) checkHostMounts(t *testing.T, config *extension.Config) {
	assert.Equal(t, new(true), p.Pod.Spec.SecurityContext.RunAsNonRoot)
	var wanted, mounted []string
	cloudInit := config.CloudInit.Get()
	if cloudInit != nil {
		wanted = []string{"/run/cloud-init", "/run/dbus", "/var/lib/cloud/data"}
	}
	for _, mount := range p.container.VolumeMounts {
		assert.True(t, mount.ReadOnly, mount.Name)
		if host := p.volume(t, mount).HostPath; host != nil {
			require.NotNil(t, cloudInit, "nothing reads %s", host.Path)
			assert.Equal(t, path.Join(cloudInit.RootPath, host.Path), mount.MountPath)
			assert.Equal(t, new(corev1.HostPathDirectoryOrCreate), host.Type, "a node may lack %s", host.Path)
			mounted = append(mounted, host.Path)
		}
	}
	assert.ElementsMatch(t, wanted, mounted)
}

func (p examplePod) checkService(t *testing.T, conf *confmap.Conf) {
	assert.Equal(t, p.Pod.Labels, p.Selector.MatchLabels)
	require.Len(t, p.services, 1)
	assert.Equal(t, p.Pod.Labels, p.services[0].Spec.Selector)
	targets := map[string]intstr.IntOrString{}
	for _, port := range p.services[0].Spec.Ports {
		targets[port.Name] = port.TargetPort
	}
	for _, protocol := range []string{"grpc", "http"} {
		assert.Equal(t, p.everyAddress(t, targets["otlp-"+protocol]), conf.Get("receivers::otlp::protocols::"+protocol+"::endpoint"))
	}
}

// everyAddress returns the endpoint that serves a named port of the container, on IPv4 and IPv6.
func (p examplePod) everyAddress(t *testing.T, port intstr.IntOrString) string {
	at := slices.IndexFunc(p.container.Ports, func(declared corev1.ContainerPort) bool { return declared.Name == port.String() })
	require.NotEqual(t, -1, at, "the container has no port named %s", port.String())
	return net.JoinHostPort("", strconv.Itoa(int(p.container.Ports[at].ContainerPort)))
}

func (p examplePod) volume(t *testing.T, mount corev1.VolumeMount) corev1.Volume {
	at := slices.IndexFunc(p.Pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
	require.NotEqual(t, -1, at, "the pod has no volume named %s", mount.Name)
	return p.Pod.Spec.Volumes[at]
}

// exampleConfig is a collector's config, with the environment in which its example runs it.
type exampleConfig struct {
	name, text string
	env        []string
}

func (c exampleConfig) validate(t *testing.T, arguments ...string) (string, error) {
	file := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(file, []byte(c.text), 0o600))
	command := exec.Command(harness.Binary(t, harness.ShippedCollector), append([]string{"validate", "--config", file}, arguments...)...)
	command.Env = append(os.Environ(), c.env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

// findExamples returns the configs that are files of their own, and the pods with theirs.
func findExamples(t *testing.T) (configs []exampleConfig, pods []examplePod) {
	folder := filepath.Join(harness.Root(), "examples")
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if name == "watchdog" {
			return fs.SkipDir // it needs a collector of its own
		}
		if err != nil || path.Ext(name) != ".yaml" && path.Ext(name) != ".yml" {
			return err
		}
		text, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		switch conf := parseExample(t, string(text)); {
		case conf.IsSet("service::pipelines"):
			configs = append(configs, exampleConfig{name: name, text: string(text)})
		case conf.IsSet("apiVersion"):
			pods = append(pods, examplePods(t, name, example.ReadManifest(t, filepath.Join(folder, name)))...)
		case conf.IsSet("dist"): // a builder manifest, which the install tests build
		case conf.IsSet("groups"), conf.IsSet("rule_files"): // alert rules, for "make test-alerts"
		default:
			t.Errorf("no test knows what examples/%s is", name)
		}
		return nil
	}))
	require.NotEmpty(t, configs)
	require.NotEmpty(t, pods)
	return configs, pods
}

// examplePods follows each container's --config through its mounts to a ConfigMap.
func examplePods(t *testing.T, file string, manifest example.Manifest) (pods []examplePod) {
	require.Len(t, manifest.ConfigMaps, len(manifest.Workloads), "%s needs one ConfigMap for each workload", file)
	for _, workload := range manifest.Workloads {
		require.Len(t, workload.Pod.Spec.Containers, 1)
		pod := examplePod{Workload: workload, container: workload.Pod.Spec.Containers[0], services: manifest.Services}
		pod.config.name = path.Join(file, workload.Name)
		require.Len(t, pod.container.Args, 2)
		require.Equal(t, "--config", pod.container.Args[0])
		folder, key := path.Split(pod.container.Args[1])
		for _, mount := range pod.container.VolumeMounts {
			if source := pod.volume(t, mount).ConfigMap; source != nil && mount.MountPath == path.Clean(folder) {
				pod.config.text = manifest.ConfigMaps[source.Name][key]
			}
		}
		require.NotEmpty(t, pod.config.text, "%s: nothing is mounted at %s", file, pod.container.Args[1])
		for _, variable := range pod.container.Env {
			pod.config.env = append(pod.config.env, variable.Name+"="+variable.Value)
		}
		pods = append(pods, pod)
	}
	return pods
}

// parseExample parses the first YAML document of a text.
func parseExample(t *testing.T, text string) *confmap.Conf {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	return conf
}
