package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/internal/client"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Print the collector's health and problems",
		Long: `Print the collector's health and problems.

The exit code is 0 if it is ready, 1 if it is not, and 3 if its status cannot be had.`,
		Args: cobra.NoArgs,
	}
	format := addFormatFlag(cmd)
	connection := addConnectionFlags(cmd, 10*time.Second, "how long to wait for the answer")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return connection.run(cmd.Context(), func(ctx context.Context, collector *client.Client) error {
			snapshot, document, err := collector.Status(ctx)
			if err != nil {
				return exitError{code: exitUnreachable, cause: err}
			}
			var text string
			if *format == formatJSON {
				text, err = asciiJSON(document, "  ")
			} else {
				text = statusText(newPainter(cmd.OutOrStdout()), snapshot, time.Now())
			}
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			}
			if err != nil {
				return exitError{code: exitUnreachable, cause: fmt.Errorf("printing the status: %w", err)}
			}
			if !snapshot.Probes.Ready {
				return exitError{code: exitNotReady}
			}
			return nil
		})
	}
	return cmd
}
