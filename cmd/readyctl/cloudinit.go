package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/internal/safetext"
)

// The exit codes of the cloud-init commands. The first two are cloud-init's
// own, and the last is that of timeout(1).
const (
	exitCloudInitFailed   = 1
	exitCloudInitDegraded = 2
	exitCloudInitUnknown  = 3
	exitCloudInitTimedOut = 124
)

func newCloudInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cloud-init",
		Short: "Ask about cloud-init on this machine; needs no collector and no root",
		// Left to cobra, a missing or mistyped subcommand would print help and exit 0, which passes a gate.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("name a command: %q or %q", "status", "wait")
		},
	}
	root := cmd.PersistentFlags().String("root", "/", "the `folder` at which the host's root is mounted")
	cmd.AddCommand(newCloudInitStatusCommand(root), newCloudInitWaitCommand(root))
	return cmd
}

// cloudInitNote tells the user something that is not the command's answer.
func cloudInitNote(stderr io.Writer, text string) {
	fmt.Fprintf(stderr, "readyctl: %s\n", safetext.Line(text))
}
