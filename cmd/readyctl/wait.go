package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/client"
)

const (
	waitInterval = 100 * time.Millisecond
	// waitAttemptLimit keeps one request that hangs from using up the whole wait.
	waitAttemptLimit = 10 * time.Second
)

func newWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until the collector is ready",
		Long: `Wait until the collector is ready. It need not be listening yet.

The exit code is 0 once it is ready, and 124 if the time runs out.`,
		Args: cobra.NoArgs,
	}
	pipeline := addPipelineFlag(cmd)
	connection := addConnectionFlags(cmd, 5*time.Minute, "how long to wait")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return connection.run(cmd.Context(), func(ctx context.Context, collector *client.Client) error {
			probe := func(ctx context.Context) error { return collector.Probe(ctx, health.Ready, *pipeline) }
			if err := awaitPass(ctx, probe, cmd.ErrOrStderr()); err != nil {
				return exitError{code: exitTimedOut, cause: fmt.Errorf("timed out after %v: %w", connection.timeout, err)}
			}
			fmt.Fprintln(cmd.OutOrStdout(), "ok")
			return nil
		})
	}
	return cmd
}

// awaitPass repeats probe until it passes. If ctx ends first, it returns the last real reason.
func awaitPass(ctx context.Context, probe func(context.Context) error, stderr io.Writer) error {
	progress := newProgressLine(stderr)
	defer progress.clear()
	var reason error
	warned := false
	for {
		attempt, cancel := withTimeout(ctx, waitAttemptLimit)
		err := probe(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if reason == nil || ctx.Err() == nil {
			reason = err
		}
		progress.clear()
		if client.IsSetupError(err) && !warned {
			warned = true
			note(stderr, "still waiting, but "+err.Error())
		}
		progress.show(reason.Error())
		if !pause(ctx, waitInterval) {
			return reason
		}
	}
}
