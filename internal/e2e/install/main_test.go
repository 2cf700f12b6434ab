//go:build install && linux

package install

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

// clone returns a folder with only what is committed, as a user would get it.
func clone(t *testing.T) string {
	folder := t.TempDir()
	run(t, folder, "git", "clone", "--quiet", (&url.URL{Scheme: "file", Path: harness.Root()}).String(), ".")
	return folder
}

// run runs a command in a folder, and returns what it printed. Without cgo and with -trimpath, all
// builds share their compiled packages with "make build".
func run(t *testing.T, folder, program string, arguments ...string) string {
	t.Helper()
	command := exec.Command(program, arguments...)
	command.Dir, command.Env = folder, append(os.Environ(), "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
	return string(output)
}

// startExample runs the examples/collector.yaml under a folder. It is moved to free ports, and kept from
// this machine's own cloud-init, which may have failed.
func startExample(t *testing.T, folder string, options harness.Options) *harness.Collector {
	emptyHost := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(emptyHost, "run"), 0o755))
	options.Args = []string{"--set", "extensions::readiness::cloud_init::root_path=" + emptyHost}
	config := strings.NewReplacer("localhost:13133", "{{http}}", "localhost:4317", "{{otlp_grpc}}", "localhost:4318", "{{otlp_http}}").
		Replace(readFile(t, folder, "examples", "collector.yaml"))
	return harness.Start(t, config, options)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}
