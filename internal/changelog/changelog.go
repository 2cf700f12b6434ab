// Package changelog writes the tracker's changes to the collector's log. A kubelet logs only the status
// code of a failed probe, so this is where an operator finds out why.
package changelog

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

// pause follows each batch of changes, so that a storm of reports does not pay to wake the log each time.
const pause = 5 * time.Millisecond

type writer struct {
	tracker *tracker.Tracker
	logger  *zap.Logger
	limiter limiter
	// verdicts holds what was last said of each probe and of the health.
	verdicts map[string]string
	// heardUntil is the time of the last change that was read.
	heardUntil time.Time
}

// Run logs every change since the tracker began, and returns once it is closed.
func Run(t *tracker.Tracker, logger *zap.Logger) {
	w := &writer{tracker: t, logger: logger, limiter: limiter{}, verdicts: map[string]string{
		"probe:startup": health.Fail, "probe:live": health.Pass, "probe:ready": health.Fail,
		health.SourceCollector: string(health.Starting),
	}}
	cursor := t.Resume(t.Epoch(), 0)
	for {
		change, err := w.next(cursor)
		switch {
		case err == nil:
			w.heardUntil = change.Time
			w.offer(change)
		case errors.Is(err, tracker.ErrMissed):
			w.catchUp()
		case errors.Is(err, io.EOF):
			w.limiter.release(time.Now().Add(window), w.write)
			return
		}
		if !cursor.Pending() {
			w.limiter.release(time.Now(), w.write)
			time.Sleep(pause)
		}
	}
}

// next waits for a change, but not past the moment when a held one is due.
func (w *writer) next(cursor *tracker.Cursor) (*health.Change, error) {
	ctx := context.Background()
	if !cursor.Pending() {
		if due, holding := w.limiter.nextDue(); holding {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, due)
			defer cancel()
		}
	}
	return cursor.NextChange(ctx)
}

// catchUp says, from the present state, what mattered among changes that came too fast to read.
func (w *writer) catchUp() {
	verdict, now := w.tracker.Verdict(), time.Now()
	w.logger.Debug("Changes came faster than they could be logged")
	for _, p := range w.tracker.Problems() {
		if !p.Since.Before(w.heardUntil) {
			w.offer(&health.Change{
				Time: p.Since, Kind: health.KindProblem, Source: p.Source, Pipelines: p.Pipelines,
				From: health.Clear, To: health.Raised, Reason: p.Reason, Message: p.Message,
			})
		}
	}
	w.heardUntil = now
	overall := &health.Change{
		Time: verdict.Since, Kind: health.KindHealth, Source: health.SourceCollector,
		From: w.verdicts[health.SourceCollector], To: string(verdict.Health),
	}
	for _, probe := range []health.Probe{health.Startup, health.Live, health.Ready} {
		source := "probe:" + string(probe)
		change := &health.Change{Time: now, Kind: health.KindProbe, Source: source, From: w.verdicts[source], To: health.Pass}
		if causes := verdict.Causes(probe); len(causes) > 0 {
			change.To, change.Reason, change.Message = health.Fail, causes[0].Reason, tracker.Describe(causes[:1])[0]
			overall.Reason, overall.Message = change.Reason, change.Message
		}
		w.offer(change)
	}
	w.offer(overall)
}

func (w *writer) offer(change *health.Change) {
	if last, isVerdict := w.verdicts[change.Source]; isVerdict {
		if last == change.To {
			return
		}
		w.verdicts[change.Source] = change.To
	}
	if w.logger.Core().Enabled(levelOf(change)) {
		w.limiter.offer(change, time.Now(), w.write)
	}
}

// titles differ by kind, so that the collector's log sampling of one kind cannot hide another.
var titles = map[health.Kind]string{
	health.KindStatus:  "Status changed",
	health.KindProblem: "Problem changed",
	health.KindProbe:   "Probe changed",
	health.KindHealth:  "Health changed",
}

func (w *writer) write(change *health.Change, suppressed int) {
	fields := []zap.Field{
		zap.String("kind", string(change.Kind)), zap.String("source", change.Source), zap.Strings("pipelines", change.Pipelines),
		zap.String("from", change.From), zap.String("to", change.To),
		zap.String("reason", string(change.Reason)), zap.String("detail", change.Message),
		zap.String("epoch", w.tracker.Epoch()), zap.Uint64("seq", change.Seq),
	}
	if suppressed > 0 {
		fields = append(fields, zap.Int("suppressed", suppressed))
	}
	w.logger.Log(levelOf(change), titles[change.Kind], fields...)
}

func levelOf(change *health.Change) zapcore.Level {
	switch {
	case strings.HasPrefix(change.Source, "pipeline:"):
		return zapcore.DebugLevel
	case change.Reason != "" && change.Reason != health.ReasonCloudInitPending && change.To != health.Clear:
		return zapcore.WarnLevel
	case change.Kind == health.KindStatus && change.Source != health.SourceCloudInit && !strings.HasSuffix(change.From, "_error"):
		return zapcore.DebugLevel // a component's ordinary start and stop
	default:
		return zapcore.InfoLevel
	}
}
