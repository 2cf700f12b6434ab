// Command readyctl asks whether a collector, or the machine under it, is ready.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/internal/safetext"
)

// version is set at build time with -ldflags "-X main.version=...".
var version string

// exitUsage is EX_USAGE of sysexits.h. The customary 2 would read as "degraded".
const exitUsage = 64

// exitError ends the program with a code that carries an answer. Any other
// error that a command returns counts as a mistake in its arguments.
type exitError struct {
	code int
	// cause is printed to standard error, unless it is nil.
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// run executes one command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		fmt.Fprintf(stderr, "readyctl: %s\nSee '%s --help'.\n", safetext.Line(err.Error()), cmd.CommandPath())
		return exitUsage
	}
	if exit.cause != nil {
		fmt.Fprintf(stderr, "readyctl: %s\n", safetext.Line(exit.cause.Error()))
	}
	return exit.code
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "readyctl",
		Short:         "Ask whether a collector, or the machine under it, is ready",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newCloudInitCommand())
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}
