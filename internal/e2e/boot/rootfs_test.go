//go:build boot && linux

package boot

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// suite is a release of Debian.
type suite string

const (
	// bookworm has cloud-init 22.4, with a process for each stage.
	bookworm suite = "bookworm"
	// trixie has cloud-init 25.1, with one process for all.
	trixie suite = "trixie"
)

var suites = []suite{bookworm, trixie}

var rootfsRecipe = []string{
	"--mode=root",
	"--variant=apt",
	"--include=systemd,systemd-sysv,dbus,cloud-init,iproute2,time",
	"--dpkgopt=force-unsafe-io",
	// A caching mirror can serve old indexes. Their signatures are still checked.
	`--aptopt=Acquire::Check-Valid-Until "false"`,
	`--aptopt=Acquire::Check-Date "false"`,
}

var rootfs = map[suite]func() (string, error){
	bookworm: sync.OnceValues(bookworm.cachedRootfs),
	trixie:   sync.OnceValues(trixie.cachedRootfs),
}

// cachedRootfs returns the suite's root file system, which it builds if need be.
func (s suite) cachedRootfs() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	recipe := sha256.Sum256([]byte(strings.Join(rootfsRecipe, "\n")))
	dir := filepath.Join(cache, "readiness-boot", fmt.Sprintf("%s-%x", s, recipe[:4]))
	if exists(dir) {
		return dir, nil
	}
	mirror, err := prepareBootstrap()
	if err != nil {
		return "", err
	}

	// Only a whole tree ever has the final name.
	partial := fmt.Sprintf("%s.partial-%d", dir, os.Getpid())
	if err = os.MkdirAll(partial, 0o755); err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	cmd := exec.Command("mmdebstrap", slices.Concat(rootfsRecipe, []string{string(s), partial}, mirror)...)
	// Its mounts then end with it, and the removal above cannot reach through one.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if _, err = output(cmd); err != nil {
		return "", err
	}
	if err = os.Rename(partial, dir); err != nil && !exists(dir) {
		return "", err
	}
	return dir, nil
}

// prepareBootstrap installs mmdebstrap if it is missing, and returns the Debian
// mirror that the host uses, if it uses one.
var prepareBootstrap = sync.OnceValues(func() ([]string, error) {
	_, missing := exec.LookPath("mmdebstrap")
	if missing != nil || hostMirror() == nil {
		// An unrelated source may be out of reach. If Debian's is, the next step says so.
		_ = exec.Command("apt-get", "update").Run()
	}
	if missing != nil {
		install := exec.Command("apt-get", "install", "--yes", "--no-install-recommends",
			"-o", "DPkg::Lock::Timeout=300", "mmdebstrap", "debian-archive-keyring")
		install.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		if _, err := output(install); err != nil {
			return nil, fmt.Errorf("the boot tests need mmdebstrap, and could not install it: %w", err)
		}
	}
	return hostMirror(), nil
})

func hostMirror() []string {
	out, _ := exec.Command("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian").Output()
	if mirrors := strings.Fields(string(out)); len(mirrors) > 0 {
		return mirrors[:1]
	}
	return nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
