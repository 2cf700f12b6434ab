//go:build kubelet && linux

package kubelet

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds each wait. It is no speed target: emulation on a busy machine is very slow.
const patience = 15 * time.Minute

var kernelArguments = []string{
	"root=/dev/vda", "rw", "console=ttyS0", "quiet", "panic=-1",
	"systemd.wants=control.service", "systemd.mask=timers.target", "systemd.mask=getty.target",
	fmt.Sprintf("systemd.default_timeout_start_sec=%.0f", patience.Seconds()),
}

// machine is a running guest, which takes shell commands through testdata's control.sh.
type machine struct {
	t                 *testing.T
	booted            time.Time
	commands, answers *os.File
	reader            *bufio.Reader
}

func boot(t *testing.T, d disk) *machine {
	console := filepath.Join(t.TempDir(), "console")
	qemu := exec.Command("qemu-system-x86_64",
		// Not KVM: inside another virtual machine it can open and then hang.
		"-accel", "tcg", "-smp", "2", "-m", "2048",
		"-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
		"-kernel", d.bootFile("vmlinuz-*"), "-initrd", d.bootFile("initrd.img-*"), "-append", strings.Join(kernelArguments, " "),
		"-drive", "if=virtio,format=raw,cache=unsafe,file="+d.format(),
		"-serial", "file:"+console,
		"-chardev", "stdio,id=control", "-device", "virtio-serial", "-device", "virtserialport,chardev=control,name=control")
	stdin, commands, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	answers, stdout, err := os.Pipe()
	require.NoError(t, err)
	defer stdout.Close()
	qemu.Stdin, qemu.Stdout, qemu.Stderr = stdin, stdout, os.Stderr
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, qemu.Start())
	t.Cleanup(func() {
		_ = qemu.Process.Kill() // it may have exited
		_ = qemu.Wait()
		_ = commands.Close()
		_ = answers.Close()
		if t.Failed() {
			text, _ := os.ReadFile(console)
			t.Logf("the end of the console:\n%s", text[max(0, len(text)-4000):])
		}
	})

	m := &machine{t: t, booted: time.Now(), commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	m.receive("the boot")
	return m
}

func (m *machine) receive(what string) string {
	m.t.Helper()
	require.NoError(m.t, m.answers.SetReadDeadline(time.Now().Add(patience)))
	message, err := m.reader.ReadString(0)
	require.NoError(m.t, err, "waiting for %s", what)
	return strings.TrimSuffix(message, "\x00")
}

// try runs a shell command in the guest, and returns what it printed and whether it succeeded.
func (m *machine) try(command string) (output string, ok bool) {
	m.t.Helper()
	_, err := m.commands.WriteString(command + "\x00")
	require.NoError(m.t, err)
	code, output, _ := strings.Cut(m.receive(command), " ")
	return output, code == "0"
}

// run is try for a command that must succeed.
func (m *machine) run(command string) string {
	m.t.Helper()
	output, ok := m.try(command)
	require.True(m.t, ok, "%s\n%s", command, output)
	return output
}

// write makes a file appear whole. The kubelet ignores the name with a dot that it has meanwhile.
func (m *machine) write(path string, content []byte) {
	m.t.Helper()
	m.run(fmt.Sprintf("mkdir -p %[1]s; base64 -d <<<%[3]s >%[1]s/.new; mv %[1]s/.new %[2]s",
		filepath.Dir(path), path, base64.StdEncoding.EncodeToString(content)))
}

func (m *machine) await(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(3 * time.Second) {
		require.False(m.t, time.Now().After(deadline), "gave up waiting until %s", what)
	}
	m.t.Logf("%4.0f s: %s", time.Since(m.booted).Seconds(), what)
}

func (m *machine) awaitSuccess(what, command string) {
	m.t.Helper()
	m.await(what, func() bool {
		_, ok := m.try(command)
		return ok
	})
}
