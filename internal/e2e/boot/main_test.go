//go:build boot && linux

package boot

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

const repository = "../../.."

// binaries is the folder that this run builds into.
var binaries string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == enterGuestArgument {
		fatal(enterGuest(os.Args[2], os.Args[3], os.Args[4]))
	}
	if os.Geteuid() != 0 {
		fatal(fmt.Errorf("the boot tests make namespaces and mounts: run them as root, not as UID %d", os.Geteuid()))
	}
	var err error
	if binaries, err = os.MkdirTemp("", "readiness-boot-"); err != nil {
		fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(binaries)
		os.Exit(code)
	}))
}

func fatal(err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

var (
	readyctl  = sync.OnceValues(func() (string, error) { return build("readyctl") })
	collector = sync.OnceValues(func() (string, error) { return build("otelcol-readiness") })
)

func build(name string) (string, error) {
	binary := filepath.Join(binaries, name)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/"+name)
	cmd.Dir = repository
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(cmd)
	return binary, err
}

// output runs cmd on the host. An error includes what it printed.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return string(out), nil
}

func repositoryFile(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(repository, name))
	require.NoError(tb, err)
	return string(data)
}
