package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

func newCloudInitWaitCommand(root *string) *cobra.Command {
	var (
		timeout   time.Duration
		readyWhen string
	)
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until cloud-init has finished: the gate for provisioning scripts",
		Long: `Wait until cloud-init has finished: the gate for provisioning scripts.

The exit code is 0 if it passes (or is disabled, or not installed), 1 if it has ended and does not
pass, and 124 if the time runs out. Warnings and errors go to standard error.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			gate := cloudinit.ReadyWhen(readyWhen)
			if err := gate.Validate(); err != nil {
				return fmt.Errorf("--ready-when: %w", err)
			}
			if timeout < 0 {
				return fmt.Errorf("--timeout: %v is negative; 0 waits without limit", timeout)
			}
			verdict := awaitCloudInit(cmd.Context(), *root, gate, timeout, cmd.ErrOrStderr())
			switch gate.Judge(verdict) {
			case cloudinit.Passed:
				listCloudInitMessages(cmd.ErrOrStderr(), verdict)
				fmt.Fprintf(cmd.OutOrStdout(), "cloud-init: %s\n", safetext.Line(verdict.ExtendedStatus))
				return nil
			case cloudinit.Failed:
				return exitError{code: exitCloudInitFailed, cause: errors.New(verdict.Summary())}
			default:
				return exitError{code: exitTimedOut, cause: fmt.Errorf("timed out after %v: %s", timeout, verdict.Summary())}
			}
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "how long to wait; 0 for no limit")
	cmd.Flags().StringVar(&readyWhen, "ready-when", string(cloudinit.Succeeded),
		"what passes: succeeded (no errors), clean (no warnings either), finished (even with errors) or always")
	return cmd
}

// awaitCloudInit returns the verdict that ends the wait at gate, or the last
// one before the timeout. However short that is, there is one verdict.
func awaitCloudInit(ctx context.Context, root string, gate cloudinit.ReadyWhen, timeout time.Duration, stderr io.Writer) health.CloudInit {
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	progress := newProgressLine(stderr)
	defer progress.clear()

	ctx, cancel := context.WithCancel(ctx)
	verdicts := make(chan health.CloudInit)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		defer close(verdicts)
		cloudinit.Watch(ctx, root, func(verdict health.CloudInit) {
			select {
			case verdicts <- verdict:
			case <-ctx.Done():
			}
		})
	})

	var doubts cloudInitDoubts
	verdict, watching := <-verdicts
	if !watching {
		return cloudinit.Read(ctx, root)
	}
	for gate.Judge(verdict) == cloudinit.Waiting {
		progress.clear()
		doubts.mention(stderr, verdict)
		progress.show(verdict.Summary())
		select {
		case next, watching := <-verdicts:
			if !watching {
				return verdict
			}
			verdict = next
		case <-progress.tick():
		case <-expired:
			return verdict
		}
	}
	return verdict
}

// cloudInitDoubts says why a verdict may be late or missing, once for each cause.
type cloudInitDoubts struct {
	said []string
}

func (d *cloudInitDoubts) mention(stderr io.Writer, verdict health.CloudInit) {
	var doubt string
	switch {
	case verdict.Running == health.CloudInitUnknown:
		doubt = verdict.Summary()
	case !verdict.Running.Ended() && !verdict.Systemd.Asked:
		doubt = "systemd was not asked, so a crash would look like slow work: " + verdict.Systemd.Reason
	}
	if doubt != "" && !slices.Contains(d.said, doubt) {
		d.said = append(d.said, doubt)
		note(stderr, doubt)
	}
}

func listCloudInitMessages(stderr io.Writer, verdict health.CloudInit) {
	for _, message := range verdict.Errors {
		note(stderr, "cloud-init error: "+message)
	}
	for _, level := range slices.Sorted(maps.Keys(verdict.RecoverableErrors)) {
		for _, message := range verdict.RecoverableErrors[level] {
			note(stderr, fmt.Sprintf("cloud-init %s: %s", level, message))
		}
	}
}
