package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/client"
)

const (
	// The first retry is quick, since a reload takes only a moment.
	firstRetry, slowestRetry = 100 * time.Millisecond, 2 * time.Second

	changeTimeLayout = "2006-01-02T15:04:05.000Z"
)

func newWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print the collector's health, then each change as it happens",
		Long: `Print the collector's health, then each change as it happens.

It waits for a collector that is away, and goes on from the last change that it printed. The exit code
is 3 if it is refused. At --timeout it is 0, or 3 if the collector was never reached.`,
		Args: cobra.NoArgs,
	}
	format := addFormatFlag(cmd)
	connection := addConnectionFlags(cmd, 0, "how long to watch")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return connection.run(cmd.Context(), func(ctx context.Context, collector *client.Client) error {
			out := cmd.OutOrStdout()
			w := watcher{stream: collector.Stream(), format: *format, painter: newPainter(out), stdout: out, stderr: cmd.ErrOrStderr()}
			if err := w.run(ctx); err != nil {
				return exitError{code: exitUnreachable, cause: err}
			}
			return nil
		})
	}
	return cmd
}

type watcher struct {
	stream         *client.Stream
	format         format
	painter        painter
	stdout, stderr io.Writer

	epoch    string // of the last snapshot
	outage   error  // why the collector is away; nil while it is not
	retry    time.Duration
	printErr error
}

func (w *watcher) run(ctx context.Context) error {
	for {
		err := w.stream.Follow(ctx, w.connected, w.print)
		if w.printErr != nil || client.IsSetupError(err) {
			return err
		}
		if w.outage == nil && ctx.Err() == nil {
			note(w.stderr, "will keep trying: "+err.Error())
		}
		if w.outage == nil || ctx.Err() == nil {
			w.outage = err
		}
		w.retry = min(max(2*w.retry, firstRetry), slowestRetry)
		if pause(ctx, w.retry) {
			continue
		}
		if w.epoch == "" {
			return w.outage
		}
		return nil
	}
}

func (w *watcher) connected() {
	if w.outage != nil {
		note(w.stderr, "connected")
	}
	w.outage = nil
}

func (w *watcher) print(event client.Event) error {
	w.retry = 0
	name := "change"
	if event.Snapshot != nil {
		name = "snapshot"
		if event.Snapshot.Epoch == w.epoch {
			note(w.stderr, "some changes were missed, so here is the present state")
		} else if w.epoch != "" {
			note(w.stderr, "the collector has restarted or reloaded")
		}
		w.epoch = event.Snapshot.Epoch
	}
	var (
		text string
		err  error
	)
	switch {
	case w.format == formatJSON:
		text, err = asciiJSON(fmt.Appendf(nil, `{%q:%s}`, name, event.JSON), "")
	case event.Snapshot != nil:
		text = statusText(w.painter, event.Snapshot, time.Now()) + "\n"
	default:
		text = changeLine(w.painter, event.Change) + "\n"
	}
	if err == nil {
		_, err = io.WriteString(w.stdout, text)
	}
	if err != nil {
		w.printErr = fmt.Errorf("printing a %s: %w", name, err)
	}
	return w.printErr
}

func changeLine(p painter, change *health.Change) string {
	words := []string{p.paint(faint, change.Time.UTC().Format(changeTimeLayout)), p.paint(bold, change.Source)}
	if len(change.Pipelines) > 0 && change.Kind != health.KindProbe {
		words = append(words, p.paint(faint, "["+shortList(change.Pipelines)+"]"))
	}
	if change.Kind == health.KindProblem {
		words = append(words, p.paint(plain, string(change.Reason)))
	} else if change.From != "" {
		words = append(words, p.paint(plain, change.From), "->")
	}
	words = append(words, p.paint(styleOf(change.To), change.To))
	line := strings.Join(words, " ")
	if change.Message != "" {
		line += ": " + p.paint(plain, change.Message)
	}
	return line
}
