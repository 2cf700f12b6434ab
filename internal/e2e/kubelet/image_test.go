//go:build kubelet && linux

package kubelet

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/example"
)

const (
	collectorTag = "localhost/otelcol-readiness:test"
	// sandboxTag is also in containerd's config.
	sandboxTag = "localhost/sandbox:test"
)

// sandboxImage stands in for Kubernetes's pause image.
func sandboxImage(t *testing.T) example.Image {
	image := example.Image{Root: t.TempDir(), Entrypoint: []string{"/bin/sleep", "infinity"}}
	for _, name := range []string{"bin/sleep", "lib64/ld-linux-x86-64.so.2", "lib/x86_64-linux-gnu/libc.so.6"} {
		example.CopyFile(t, filepath.Join(debianRoot(t), name), filepath.Join(image.Root, name))
	}
	return image
}

// imageArchive returns an image in the format of "docker save".
func imageArchive(t *testing.T, image example.Image, tag string) []byte {
	layer := tarOf(t, os.DirFS(image.Root))

	var config struct {
		Architecture string `json:"architecture"`
		OS           string `json:"os"`
		Process      struct {
			User            string
			Entrypoint, Cmd []string
		} `json:"config"`
		RootFS struct {
			Type    string   `json:"type"`
			DiffIDs []string `json:"diff_ids"`
		} `json:"rootfs"`
	}
	config.Architecture, config.OS = "amd64", "linux"
	config.Process.User, config.Process.Entrypoint, config.Process.Cmd = image.User, image.Entrypoint, image.Cmd
	config.RootFS.Type, config.RootFS.DiffIDs = "layers", []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}
	configJSON, err := json.Marshal(config)
	require.NoError(t, err)

	return tarOf(t, fstest.MapFS{
		"manifest.json": {Data: fmt.Appendf(nil, `[{"RepoTags": [%q], "Config": "config.json", "Layers": ["layer.tar"]}]`, tag)},
		"config.json":   {Data: configJSON},
		"layer.tar":     {Data: layer},
	})
}

func tarOf(t *testing.T, files fs.FS) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	require.NoError(t, writer.AddFS(files))
	require.NoError(t, writer.Close())
	return archive.Bytes()
}
