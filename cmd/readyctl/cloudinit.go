package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// The exit codes of the cloud-init commands. The first two are cloud-init's own.
const (
	exitCloudInitFailed   = 1
	exitCloudInitDegraded = 2
	exitCloudInitUnknown  = 3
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
