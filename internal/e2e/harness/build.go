// Package harness runs real collectors, each in a process of its own, for the end-to-end tests.
package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Programs that Binary can build.
const (
	TestCollector    = "github.com/readiness/readiness/internal/e2e/testcol"
	ShippedCollector = "github.com/readiness/readiness/cmd/otelcol-readiness"
	Readyctl         = "github.com/readiness/readiness/cmd/readyctl"
)

// Root returns the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

var builds sync.Map // by import path, a func() (string, error) that builds once

// Binary builds a program, once, and returns its path. It has the race detector if the test does.
func Binary(tb testing.TB, importPath string) string {
	tb.Helper()
	build, _ := builds.LoadOrStore(importPath, sync.OnceValues(func() (string, error) { return build(importPath) }))
	pathOrOutput, err := build.(func() (string, error))()
	require.NoError(tb, err, pathOrOutput)
	return pathOrOutput
}

func build(importPath string) (string, error) {
	testPackage, err := os.Getwd()
	if err != nil {
		return "", err
	}
	// A lasting place spares the next run the link. Each test package has its own, as they run at once.
	folder, args := filepath.Base(testPackage), []string{"build"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		folder, args = folder+"-race", append(args, "-race")
	}
	path := filepath.Join(Root(), "bin", "e2e", folder, filepath.Base(importPath))
	command := exec.Command("go", append(args, "-ldflags=-w", "-o", path, importPath)...)
	if importPath == ShippedCollector || importPath == Readyctl {
		command.Dir = Root()
	}
	if output, err := command.CombinedOutput(); err != nil {
		return string(output), err
	}
	return path, nil
}
