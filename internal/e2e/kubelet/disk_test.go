//go:build kubelet && linux

package kubelet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/example"
)

// disk is a node's files, before it boots. They are hard links into the cache: replace one, never edit it.
type disk struct {
	t    *testing.T
	root string
}

func newDisk(t *testing.T, collector example.Image) disk {
	d := disk{t, filepath.Join(scratchFolder(t), "root")}
	onHost(t, "cp", "--archive", "--link", debianRoot(t), d.root)
	onHost(t, "cp", "--recursive", "--remove-destination", "testdata/node/.", d.root)
	example.CopyFile(t, kubeletBinary(t), d.path("usr/local/bin/kubelet"))
	d.write("etc/resolv.conf", nil)
	d.write("opt/images/collector.tar", imageArchive(t, collector, collectorTag))
	d.write("opt/images/sandbox.tar", imageArchive(t, sandboxImage(t), sandboxTag))
	return d
}

func (d disk) path(name string) string { return filepath.Join(d.root, name) }

func (d disk) write(name string, content []byte) {
	d.remove(name)
	require.NoError(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	require.NoError(d.t, os.WriteFile(d.path(name), content, 0o644))
}

func (d disk) remove(name string) { require.NoError(d.t, os.RemoveAll(d.path(name))) }

// removeCloudInit leaves the disk as if cloud-init had never been installed.
func (d disk) removeCloudInit() {
	installed, err := os.ReadFile(d.path("var/lib/dpkg/info/cloud-init.list"))
	require.NoError(d.t, err)
	for name := range strings.FieldsSeq(string(installed)) {
		if info, err := os.Lstat(d.path(name)); err == nil && info.Mode().IsRegular() {
			d.remove(name)
		}
	}
	d.remove("etc/cloud")
	d.remove("var/lib/cloud")
}

// format returns the path of a file system image with the disk's files.
func (d disk) format() string {
	image := filepath.Join(filepath.Dir(d.root), "disk.img")
	onHost(d.t, "mkfs.ext4", "-q", "-d", d.root, image, "3G")
	return image
}

func (d disk) bootFile(pattern string) string {
	matches, err := filepath.Glob(d.path("boot/" + pattern))
	require.NoError(d.t, err)
	require.Len(d.t, matches, 1)
	return matches[0]
}
