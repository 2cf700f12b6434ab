package example

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Manifest is a file of Kubernetes objects.
type Manifest struct {
	// ConfigMaps holds the files of each ConfigMap, by its name and then theirs.
	ConfigMaps map[string]map[string]string
	Workloads  []Workload
	Services   []corev1.Service
}

// Workload is a DaemonSet or a Deployment.
type Workload struct {
	Name     string
	Selector *metav1.LabelSelector
	Pod      corev1.PodTemplateSpec
}

// ReadManifest decodes a file into Kubernetes's own types. An unknown kind or field fails the test.
func ReadManifest(tb testing.TB, path string) Manifest {
	tb.Helper()
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	scheme := runtime.NewScheme()
	require.NoError(tb, errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme)))
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()

	manifest := Manifest{ConfigMaps: map[string]map[string]string{}}
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return manifest
		}
		require.NoError(tb, err, path)
		object, kind, err := decoder.Decode(document, nil, nil)
		require.NoError(tb, err, path)
		switch object := object.(type) {
		case *corev1.ConfigMap:
			manifest.ConfigMaps[object.Name] = object.Data
		case *corev1.Service:
			manifest.Services = append(manifest.Services, *object)
		case *appsv1.DaemonSet:
			manifest.Workloads = append(manifest.Workloads, Workload{object.Name, object.Spec.Selector, object.Spec.Template})
		case *appsv1.Deployment:
			manifest.Workloads = append(manifest.Workloads, Workload{object.Name, object.Spec.Selector, object.Spec.Template})
		default:
			tb.Fatalf("%s: the tests do not know the kind %s", path, kind)
		}
	}
}
