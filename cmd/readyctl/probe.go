package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/client"
)

// probeTimeout is under the five seconds that ECS allows a check, so that the reason gets printed.
const probeTimeout = 3 * time.Second

func newProbeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probe [ready|live|startup]",
		Short: "Check one probe, for Docker's HEALTHCHECK and ECS",
		Long: `Check one probe, by default ready, for Docker's HEALTHCHECK and ECS.

The exit code is 0 if it passes, and 1 for anything else, a mistake in the arguments included.`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: []string{string(health.Ready), string(health.Live), string(health.Startup)},
	}
	pipeline := addPipelineFlag(cmd)
	connection := addConnectionFlags(cmd, probeTimeout, "how long to wait for the answer")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		probe := health.Ready
		if len(args) > 0 {
			probe = health.Probe(args[0])
		}
		if !slices.Contains(cmd.ValidArgs, string(probe)) {
			return fmt.Errorf("%q is not one of ready, live or startup", probe)
		}
		if *pipeline != "" && probe != health.Ready {
			return errors.New("--pipeline: only the ready probe is judged by pipeline")
		}
		return connection.run(cmd.Context(), func(ctx context.Context, collector *client.Client) error {
			if err := collector.Probe(ctx, probe, *pipeline); err != nil {
				return exitError{code: exitNotReady, cause: err}
			}
			fmt.Fprintln(cmd.OutOrStdout(), "ok")
			return nil
		})
	}
	return cmd
}

func addPipelineFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("pipeline", "", "judge only the pipeline with this `id`, such as logs/audit")
}
