// Command readyctl asks whether a collector, or the machine under it, is ready.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/internal/safetext"
)

// version is set at build time with -ldflags "-X main.version=...".
var version string

const (
	exitNotReady    = 1
	exitUnreachable = 3
	// exitUsage is EX_USAGE of sysexits.h. The customary 2 would read as "degraded".
	exitUsage = 64
	// exitTimedOut is that of timeout(1).
	exitTimedOut = 124
)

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
	if exit, ok := errors.AsType[exitError](err); ok {
		if exit.cause != nil {
			note(stderr, exit.cause.Error())
		}
		return exit.code
	}
	mistake := strings.Join(strings.Fields(err.Error()), " ") // cobra's suggestions span lines
	note(stderr, fmt.Sprintf("%s (see '%s --help')", mistake, cmd.CommandPath()))
	// Docker knows only 0 and 1. A misplaced flag can hide the command's name from cobra.
	if cmd.Name() == "probe" || cmd == root && slices.Contains(args, "probe") {
		return exitNotReady
	}
	return exitUsage
}

// note prints one line that is not the command's answer.
func note(stderr io.Writer, text string) {
	fmt.Fprintf(stderr, "readyctl: %s\n", safetext.Line(text))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "readyctl",
		Short:         "Ask whether a collector, or the machine under it, is ready",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Left to cobra, a missing command would exit 0, which passes a health check.
		RunE: func(cmd *cobra.Command, _ []string) error {
			fmt.Fprint(cmd.ErrOrStderr(), cmd.UsageString())
			return exitError{code: exitUsage}
		},
	}
	root.AddCommand(newProbeCommand(), newWaitCommand(), newStatusCommand(), newWatchCommand(), newCloudInitCommand())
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
