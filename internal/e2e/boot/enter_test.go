//go:build boot && linux

package boot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

// enterGuestArgument makes the test binary act as a guest's first process.
const enterGuestArgument = "-enter-guest"

// enterGuest runs as PID 1 of new namespaces. It assembles the guest's mounts
// under dir, moves in, and becomes a shell running script. It returns only on failure.
func enterGuest(lower, dir, script string) error {
	if os.Getpid() != 1 {
		return errors.New(enterGuestArgument + " is for the tests' own use")
	}
	// Capabilities belong to a thread, and this is the one that will exec.
	runtime.LockOSThread()
	unix.Umask(0)
	for _, step := range []func() error{
		func() error { return mountRoot(lower, dir) },
		func() error { return mountSystem(dir) },
		makeDevices,
		shieldHostKernel,
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return os.Chdir("/") },
		func() error { return unix.Sethostname([]byte("guest")) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("entering the guest: %w", err)
		}
	}
	unix.Umask(0o022)
	return unix.Exec("/bin/sh", []string{"sh", "-ec", script}, []string{"container=readiness-test", guestPath})
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s at %s: %w", source, target, err)
	}
	return nil
}

// mountRoot leaves the guest's root as the working directory.
func mountRoot(lower, dir string) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	root := filepath.Join(dir, "root")
	layers := fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%s/work", lower, dir, dir)
	if err := mount("overlay", root, "overlay", 0, layers); err != nil {
		return err
	}
	return os.Chdir(root)
}

func mountSystem(dir string) error {
	for _, m := range []struct {
		source, target, kind string
		flags                uintptr
		options              string
	}{
		{"proc", "proc", "proc", 0, ""},
		{"sysfs", "sys", "sysfs", unix.MS_RDONLY, ""},
		{"cgroup2", "sys/fs/cgroup", "cgroup2", 0, ""},
		{"tmpfs", "run", "tmpfs", 0, "mode=755"},
		{"tmpfs", "dev", "tmpfs", 0, "mode=755"},
		{"devpts", "dev/pts", "devpts", 0, "newinstance,ptmxmode=666"},
		{filepath.Join(dir, "out"), "out", "", unix.MS_BIND, ""},
	} {
		if err := os.MkdirAll(m.target, 0o755); err != nil {
			return err
		}
		if err := mount(m.source, m.target, m.kind, m.flags, m.options); err != nil {
			return err
		}
	}
	// The host's own kernel arguments could name a datasource.
	return mount("etc/guest-cmdline", "proc/cmdline", "", unix.MS_BIND, "")
}

// makeDevices gives the guest nodes of its own, because it changes their modes and owners.
func makeDevices() error {
	null := unix.Mkdev(1, 3)
	for name, number := range map[string]uint64{
		"null": null, "console": null, "zero": unix.Mkdev(1, 5), "full": unix.Mkdev(1, 7),
		"random": unix.Mkdev(1, 8), "urandom": unix.Mkdev(1, 9), "tty": unix.Mkdev(5, 0),
	} {
		if err := unix.Mknod("dev/"+name, unix.S_IFCHR|0o666, int(number)); err != nil {
			return fmt.Errorf("making /dev/%s: %w", name, err)
		}
	}
	return os.Symlink("pts/ptmx", "dev/ptmx")
}

// shieldHostKernel keeps an ordinary boot from tuning the kernel that it shares with the host.
func shieldHostKernel() error {
	err := errors.Join(
		mount("proc/sys", "proc/sys", "", unix.MS_BIND, ""),
		mount("", "proc/sys", "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""),
	)
	for _, name := range []string{"proc/kmsg", "proc/sysrq-trigger"} {
		if exists(name) {
			err = errors.Join(err, mount("dev/null", name, "", unix.MS_BIND, ""))
		}
	}
	for _, capability := range []uintptr{
		unix.CAP_AUDIT_CONTROL, unix.CAP_AUDIT_READ, unix.CAP_MAC_ADMIN, unix.CAP_MAC_OVERRIDE, unix.CAP_MKNOD,
		unix.CAP_SYS_BOOT, unix.CAP_SYS_MODULE, unix.CAP_SYS_RAWIO, unix.CAP_SYS_TIME, unix.CAP_SYSLOG, unix.CAP_WAKE_ALARM,
	} {
		err = errors.Join(err, unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0))
	}
	return err
}
