// Package delivery finds out from the collector's own metrics when data is not getting through.
// Exporters report no status when their backend is down, and the metrics cannot be read in-process.
package delivery

import (
	"context"
	"fmt"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

// tries is how many readings in a row must fail before delivery is unknown.
const tries = 3

// Settings say what to read and how to judge it.
type Settings struct {
	URL            string
	Interval       time.Duration
	StallAfter     time.Duration
	QueueThreshold float64
	// Fresh says that the counters started from zero with this collector. Otherwise what they show at
	// first is history.
	Fresh bool
	// Self is the source of the problem that the metrics cannot be read.
	Self string
}

// Watch reports a reading each interval, until ctx ends.
func Watch(ctx context.Context, settings Settings, report func(tracker.Delivery)) {
	endpoint := newEndpoint(settings.URL, max(settings.Interval, time.Second))
	defer endpoint.client.CloseIdleConnections()
	watch(ctx, settings, endpoint.read, report)
}

func watch(ctx context.Context, settings Settings, read func(context.Context) (page, error), report func(tracker.Delivery)) {
	judge := newJudge(settings)
	var (
		failures int
		unknown  = tracker.Finding{Source: settings.Self, Reason: health.ReasonDeliveryUnknown}
		last     tracker.Delivery
	)
	for {
		asked := time.Now()
		samples, err := read(ctx)
		next := asked.Add(settings.Interval)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			failures, last = 0, judge.take(samples, asked, time.Now())
			report(last)
			next = judge.nextStall(asked, next)
		default:
			if failures++; failures == tries {
				unknown.Since = time.Now()
			}
			if failures >= tries {
				// The last findings go: nothing could ever clear them.
				unknown.Message = fmt.Sprintf("cannot read the collector's metrics at %s (%d tries): %v", settings.URL, failures, err)
				report(tracker.Delivery{Watched: last.Watched, Findings: []tracker.Finding{unknown}})
			}
		}
		select {
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
			return
		}
	}
}
