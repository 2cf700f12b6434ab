//go:build install && linux

package install

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/example"
	"github.com/readiness/readiness/internal/e2e/harness"
)

func TestImageServesAndChecksItselfInAnEmptyRoot(t *testing.T) {
	image := example.BuildImage(t, clone(t))
	// A container engine adds this file, and a network in which the usual ports are free.
	require.NoError(t, os.WriteFile(filepath.Join(image.Root, "etc", "hosts"), []byte("127.0.0.1 localhost\n"), 0o644))
	_, port, err := net.SplitHostPort(harness.FreeAddress(t))
	require.NoError(t, err)
	endpoint := net.JoinHostPort("localhost", port)
	require.Contains(t, readFile(t, image.Root, image.Cmd[len(image.Cmd)-1]), "endpoint: localhost:13133", "readyctl's default")
	healthcheck := func() (code int, output string) {
		command := inImage(t, image, slices.Concat(image.Healthcheck, []string{"--endpoint", endpoint}))
		text, err := command.CombinedOutput()
		require.NotNil(t, command.ProcessState, "this test needs root or user namespaces: %v", err)
		return command.ProcessState.ExitCode(), string(text)
	}

	code, output := healthcheck()
	assert.Equal(t, 1, code)
	assert.Contains(t, output, port)

	collector := inImage(t, image, slices.Concat(image.Entrypoint, image.Cmd, []string{
		"--set", "extensions::readiness::endpoint=" + endpoint,
		"--set", "receivers::otlp::protocols::grpc::endpoint=" + harness.FreeAddress(t),
		"--set", "receivers::otlp::protocols::http::endpoint=" + harness.FreeAddress(t),
		"--set", "service::telemetry::metrics::level=none",
	}))
	var log strings.Builder
	collector.Stderr = &log
	require.NoError(t, collector.Start())
	t.Cleanup(func() {
		_ = collector.Process.Kill() // it may have exited
		_ = collector.Wait()
		if t.Failed() {
			t.Log(log.String())
		}
	})
	harness.Await(t, "the HEALTHCHECK to pass", func() bool {
		code, _ := healthcheck()
		return code == 0
	})
	code, body := harness.Fetch(http.MethodGet, "http://"+endpoint+"/readyz", nil)
	assert.Equal(t, http.StatusOK, code, body)
}

// inImage returns a command that sees only the image's files, and runs as its user.
func inImage(t *testing.T, image example.Image, arguments []string) *exec.Cmd {
	var user syscall.Credential
	_, err := fmt.Sscanf(image.User, "%d:%d", &user.Uid, &user.Gid)
	require.NoError(t, err, "with no /etc/passwd, USER must be numbers")
	require.NotZero(t, user.Uid)

	process := &syscall.SysProcAttr{Chroot: image.Root, Credential: &user}
	if os.Geteuid() != 0 {
		user.NoSetGroups = true
		process.Cloneflags = syscall.CLONE_NEWUSER
		process.UidMappings = []syscall.SysProcIDMap{{ContainerID: int(user.Uid), HostID: os.Geteuid(), Size: 1}}
		process.GidMappings = []syscall.SysProcIDMap{{ContainerID: int(user.Gid), HostID: os.Getegid(), Size: 1}}
	}
	return &exec.Cmd{Path: arguments[0], Args: arguments, Dir: "/", Env: []string{}, SysProcAttr: process}
}
