//go:build install && linux

package install

import (
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/harness"
)

const version = "v9.8.7-test"

var architectures = []struct {
	name     string
	machine  elf.Machine
	emulator string
}{
	{"amd64", elf.EM_X86_64, "qemu-x86_64"},
	{"arm64", elf.EM_AARCH64, "qemu-aarch64"},
}

func TestArchivesHoldAWorkingCollector(t *testing.T) {
	source := clone(t)
	run(t, source, "make", "dist", "VERSION="+version)
	dist := filepath.Join(source, "dist")
	verified := run(t, dist, "env", "LC_ALL=C", "sha256sum", "--check", "--strict", "SHA256SUMS")
	assert.Len(t, filesUnder(t, dist), len(architectures)+1)

	for _, architecture := range architectures {
		t.Run(architecture.name, func(t *testing.T) {
			name, unpacked := "readiness_"+version+"_linux_"+architecture.name, t.TempDir()
			assert.Contains(t, verified, name+".tar.gz: OK")
			run(t, unpacked, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
			folder := filepath.Join(unpacked, name)
			require.Equal(t, []string{"LICENSE", "README.md", "examples/collector.yaml", "otelcol-readiness", "readyctl"}, filesUnder(t, folder))
			assertStatic(t, filepath.Join(folder, "otelcol-readiness"), architecture.machine)
			assertStatic(t, filepath.Join(folder, "readyctl"), architecture.machine)

			t.Run("runs", func(t *testing.T) {
				runner := "env"
				if architecture.name != runtime.GOARCH {
					runner = architecture.emulator
					_, err := exec.LookPath(runner)
					require.NoError(t, err, "the %s binaries need it: install the package qemu-user", architecture.name)
				}
				assertRuns(t, folder, runner)
			})
		})
	}
}

func TestDistRefusesAVersionThatIsNoFileName(t *testing.T) {
	command := exec.Command("make", "dist", "VERSION=release/1")
	command.Dir = clone(t)
	output, err := command.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "cannot be part of a file name")
	assert.NoDirExists(t, filepath.Join(command.Dir, "dist"))
}

// assertRuns starts an unpacked archive's programs through launcher.
func assertRuns(t *testing.T, folder, launcher string) {
	for _, program := range []string{"./otelcol-readiness", "./readyctl"} {
		assert.Contains(t, strings.Fields(run(t, folder, launcher, program, "--version")), version, program)
	}
	collector := startExample(t, folder, harness.Options{Binary: filepath.Join(folder, "otelcol-readiness"), Wrapper: []string{launcher}})
	collector.AwaitReady()
	run(t, folder, launcher, "./readyctl", "probe", "--endpoint", collector.Address("http"), "--timeout", harness.Patience.String())
}

func assertStatic(t *testing.T, path string, machine elf.Machine) {
	binary, err := elf.Open(path)
	require.NoError(t, err)
	defer binary.Close()
	assert.Equal(t, machine, binary.Machine, path)
	assert.False(t, slices.ContainsFunc(binary.Progs, func(segment *elf.Prog) bool {
		return segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC
	}), "%s needs a dynamic linker", path)
}

func filesUnder(t *testing.T, folder string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}
