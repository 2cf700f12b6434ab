//go:build kubelet && linux

package kubelet

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const kubeletPackage = "kubernetes-node=1.34.3"

var rootfsRecipe = []string{
	"--mode=root",
	"--variant=apt",
	"--include=systemd,systemd-sysv,udev,dbus,cloud-init,iproute2,iptables,curl," +
		"linux-image-cloud-amd64,containerd,runc,containernetworking-plugins",
	"--dpkgopt=force-unsafe-io",
	// A caching mirror's indexes can be out of date. They must still be signed.
	`--aptopt=Acquire::Check-Valid-Until "false"`,
	`--aptopt=Acquire::Check-Date "false"`,
	"--skip=chroot/mount/dev",
	"trixie",
}

// debianRoot returns a root file system with a kernel, systemd, cloud-init and containerd.
func debianRoot(t *testing.T) string {
	require.Zero(t, os.Geteuid(), "only root can build a node's disk")
	recipe := sha256.Sum256([]byte(strings.Join(rootfsRecipe, "\n")))
	return cached(t, fmt.Sprintf("rootfs-%x", recipe[:4]), func(folder string) {
		// In a namespace of its own, so that no mount outlives it.
		onHost(t, "unshare", slices.Concat([]string{"--mount", "mmdebstrap"}, rootfsRecipe, []string{folder}, hostMirror())...)
	})
}

// hostMirror returns the Debian mirror that this machine uses, if any.
func hostMirror() []string {
	output, _ := exec.Command("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian").Output()
	mirrors := strings.Fields(string(output))
	return mirrors[:min(1, len(mirrors))]
}

func kubeletBinary(t *testing.T) string {
	if path := os.Getenv("KUBELET"); path != "" {
		return path
	}
	return filepath.Join(cached(t, kubeletPackage, func(folder string) {
		_, err := exec.LookPath("micromamba")
		require.NoError(t, err, "install micromamba, or set KUBELET to the path of a kubelet for linux/amd64")
		onHost(t, "micromamba", "create", "--yes", "--prefix", folder, "--platform", "linux-64",
			"--override-channels", "--channel", "conda-forge", kubeletPackage)
	}), "bin", "kubelet")
}

// cached returns a folder in the user's cache, and has create make it if it is not there yet.
func cached(t *testing.T, name string, create func(folder string)) string {
	folder := filepath.Join(cacheFolder(t), name)
	if _, err := os.Stat(folder); err != nil {
		partial := filepath.Join(scratchFolder(t), "partial")
		create(partial)
		require.NoError(t, os.Rename(partial, folder))
	}
	return folder
}

// scratchFolder is like t.TempDir, but on the cache's file system, as renames and hard links need.
func scratchFolder(t *testing.T) string {
	folder, err := os.MkdirTemp(cacheFolder(t), "scratch-") //nolint:usetesting // see above
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })
	return folder
}

func cacheFolder(t *testing.T) string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	folder := filepath.Join(cache, "readiness-kubelet")
	require.NoError(t, os.MkdirAll(folder, 0o755))
	return folder
}
