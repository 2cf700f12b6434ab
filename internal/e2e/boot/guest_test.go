//go:build boot && linux

package boot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	guestPath = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// patience bounds every wait. It is reached only by a test that fails.
	patience = 2 * time.Minute

	// hold is a command that blocks its caller until the test releases it. It
	// notes its parent, which in user data is cloud-init.
	hold = "echo $PPID > /out/holder; mv /out/holder /out/held; until [ -e /out/released ]; do sleep 0.02; done"
)

// guestConfig pins cloud-init to the local seed, and turns off what a container cannot do.
const guestConfig = `datasource_list: [ NoCloud, None ]
network: {config: disabled}
growpart: {mode: "off"}
resize_rootfs: false
locale: false
no_ssh_fingerprints: true
ssh_genkeytypes: []
ssh: {emit_keys_to_console: false}
`

// guest is one machine. Its /out is shared with the test, and its disk outlives a boot.
type guest struct {
	tb         testing.TB
	lower, dir string
	// pid is that of systemd, as the host sees it.
	pid      int
	powerOff func()
}

func newGuest(tb testing.TB, s suite, userData string) *guest {
	tb.Helper()
	lower, err := rootfs[s]()
	require.NoError(tb, err)
	dir, err := os.MkdirTemp("", "readiness-guest-") //nolint:usetesting // TempDir's name can hold a comma, which ends a mount option.
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, os.RemoveAll(dir)) })

	g := &guest{tb: tb, lower: lower, dir: dir}
	for _, name := range []string{"upper", "work", "root", "out"} {
		require.NoError(tb, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	g.write("etc/cloud/cloud.cfg.d/99-guest.cfg", guestConfig)
	g.write("var/lib/cloud/seed/nocloud/meta-data", "instance-id: i-guest\nlocal-hostname: guest\n")
	// The one key is there because an empty config draws a warning.
	g.write("var/lib/cloud/seed/nocloud/user-data", "#cloud-config\npreserve_hostname: true\n"+userData+"\n")
	g.write("etc/guest-cmdline", "ro quiet\n")
	g.write("etc/hostname", "guest\n")
	g.write("etc/machine-id", "")
	g.write("etc/resolv.conf", "")
	for _, unit := range []string{"console-getty.service", "getty@tty1.service", "timers.target"} {
		g.link("etc/systemd/system/"+unit, "/dev/null")
	}
	g.install(readyctl)
	return g
}

// onDisk returns the host's path for a file of a guest that is not running.
func (g *guest) onDisk(name string) string {
	file := filepath.Join(g.dir, "upper", name)
	require.NoError(g.tb, os.MkdirAll(filepath.Dir(file), 0o755))
	return file
}

func (g *guest) write(name, content string) {
	require.NoError(g.tb, os.WriteFile(g.onDisk(name), []byte(content), 0o644))
}

func (g *guest) link(name, target string) {
	require.NoError(g.tb, os.Symlink(target, g.onDisk(name)))
}

func (g *guest) install(built func() (string, error)) {
	binary, err := built()
	require.NoError(g.tb, err)
	require.NoError(g.tb, os.Link(binary, g.onDisk("usr/local/bin/"+filepath.Base(binary))))
}

func (g *guest) addUnit(name, wantedBy, content string) {
	g.write("etc/systemd/system/"+name, content)
	g.link("etc/systemd/system/"+wantedBy+".wants/"+name, "../"+name)
}

// boot runs the shell commands in prepare inside the guest, and then systemd with arguments.
func (g *guest) boot(prepare, arguments string) {
	g.tb.Helper()
	self, err := os.Executable()
	require.NoError(g.tb, err)
	console, err := os.Create(g.out("console"))
	require.NoError(g.tb, err)
	defer console.Close()
	cgroup := g.newCgroup()
	defer cgroup.Close()

	cmd := exec.Command(self, enterGuestArgument, g.lower, g.dir, prepare+"\nexec /lib/systemd/systemd "+arguments)
	cmd.Stdout, cmd.Stderr = console, console
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP,
		UseCgroupFD: true,
		CgroupFD:    int(cgroup.Fd()),
		Setsid:      true,
		Pdeathsig:   syscall.SIGKILL,
	}
	require.NoError(g.tb, cmd.Start(), "the boot tests need namespaces and Linux 5.7 or later")
	g.pid = cmd.Process.Pid
	up, down := context.WithCancel(context.Background())
	go func() {
		_ = cmd.Wait() // A guest never ends well: it is killed.
		down()
	}()
	powerOff := func() {
		// The end of PID 1 ends its whole namespace.
		_ = cmd.Process.Kill()
		<-up.Done()
	}
	g.powerOff = powerOff
	g.tb.Cleanup(func() {
		if g.tb.Failed() && up.Err() == nil {
			g.logEvidence()
		}
		powerOff()
	})
	g.await("systemd to start", func() bool { return up.Err() != nil || g.inside() && exists(g.live("run/systemd/system")) })
	printed, _ := os.ReadFile(console.Name())
	require.NoError(g.tb, up.Err(), "the guest did not start:\n%s", printed)
}

// inside reports whether PID 1 has left the host's root for the guest's.
func (g *guest) inside() bool { return g.pid != 0 && exists(g.live("etc/guest-cmdline")) }

func (g *guest) newCgroup() *os.File {
	mounts, err := output(exec.Command("findmnt", "--noheadings", "--list", "--types", "cgroup2", "--output", "TARGET"))
	require.NoError(g.tb, err, "the boot tests need a mounted cgroup2")
	dir, err := os.MkdirTemp(strings.Fields(mounts)[0], "readiness-guest-")
	require.NoError(g.tb, err)
	require.NoError(g.tb, os.Chmod(dir, 0o755))
	g.tb.Cleanup(func() { g.await("the guest's cgroups to empty", func() bool { return removeCgroup(dir) == nil }) })
	file, err := os.Open(dir)
	require.NoError(g.tb, err)
	return file
}

func removeCgroup(dir string) error {
	var groups []string
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, name)
		}
		return err
	})
	for _, group := range slices.Backward(groups) {
		err = errors.Join(err, os.Remove(group))
	}
	return err
}

// live returns the host's path for a file of the running guest.
func (g *guest) live(name string) string {
	return filepath.Join("/proc", strconv.Itoa(g.pid), "root", name)
}

func (g *guest) out(name string) string { return filepath.Join(g.dir, "out", name) }

// try runs a script in the guest as root, and returns all that it printed and its exit code.
func (g *guest) try(script string) (string, int) {
	if !g.inside() {
		return "the guest is not running", -1
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	// The script first makes sure of where it is: on the host it could do harm.
	cmd := exec.CommandContext(ctx, "nsenter", "--all", "--target", strconv.Itoa(g.pid),
		"/bin/bash", "-ec", "test -e /etc/guest-cmdline\n"+script)
	cmd.Env = []string{guestPath}
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err.Error(), -1
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// run is try for a script that must succeed.
func (g *guest) run(script string) string {
	g.tb.Helper()
	out, code := g.try(script)
	require.Zero(g.tb, code, "%s\n%s", script, out)
	return out
}

func (g *guest) await(what string, happened func() bool) {
	g.tb.Helper()
	require.True(g.tb, within(patience, happened), "gave up waiting for %s", what)
}

func within(limit time.Duration, happened func() bool) bool {
	for deadline := time.Now().Add(limit); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (g *guest) awaitHold() {
	g.tb.Helper()
	g.await("the boot to reach its hold", func() bool { return exists(g.out("held")) })
}

func (g *guest) release() { require.NoError(g.tb, os.WriteFile(g.out("released"), nil, 0o644)) }

func (g *guest) awaitEndOfBoot() {
	g.tb.Helper()
	g.await("the end of the boot", func() bool {
		state, _ := g.try("systemctl is-system-running")
		return state == "running\n" || state == "degraded\n"
	})
}

func (g *guest) logEvidence() {
	state, _ := g.try(`set +e
		tail -n 20 /out/console /out/*.log
		readyctl cloud-init status --long
		systemctl list-units --all --no-pager 'cloud-*'
		journalctl --no-pager --lines=60`)
	g.tb.Log(state)
}
