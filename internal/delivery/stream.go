package delivery

import (
	"fmt"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

// stream is what is remembered of one signal's flow through one component.
type stream struct {
	streamID
	values [measures]float64

	// waitingSince is the later of the last success and the first sight of a request in flight. It is
	// zero while nothing is in flight.
	waitingSince time.Time
	lastFailure  time.Time
	// lost counts the items that failed or were turned away in this spell of failing.
	lost [measures]float64

	stalled, failing, full spell
}

// spell keeps a problem's first appearance across the gaps in sparse traffic. Only a success ends it.
type spell struct {
	present bool
	since   time.Time
	healed  bool // there has been a success since the last sign of trouble
}

// set reports whether the spell is a new one.
func (s *spell) set(present bool, now time.Time) (begun bool) {
	if begun = present && !s.present && (s.healed || s.since.IsZero()); begun {
		s.since = now
	}
	s.present = present
	return begun
}

func (s *stream) observe(next *sample, counting bool, now time.Time) {
	var growth [measures]float64
	for _, counter := range []measure{succeeded, failed, turnedAway} {
		if next.present[counter] {
			if counting {
				growth[counter] = next.values[counter] - s.values[counter]
			}
			s.values[counter] = next.values[counter]
		}
	}
	for _, gauge := range []measure{inFlight, queueSize, queueCapacity} {
		s.values[gauge] = next.values[gauge]
	}

	// A counter that fell was reset, and gets the benefit of the doubt.
	failure := growth[failed] > 0 || growth[turnedAway] > 0
	success := growth[succeeded] != 0
	if s.role == scraper && failure {
		success = false // a scrape that partly fails counts points on both sides
	}
	if success {
		s.stalled.healed, s.failing.healed, s.full.healed = true, true, true
	}
	if failure {
		if s.failing.set(true, now) {
			s.lost = [measures]float64{}
		}
		s.lastFailure, s.failing.healed = now, success
		s.lost[failed] += max(growth[failed], 0)
		s.lost[turnedAway] += max(growth[turnedAway], 0)
	}
	switch {
	case s.values[inFlight] <= 0:
		s.waitingSince = time.Time{}
	case success || s.waitingSince.IsZero():
		s.waitingSince = now
	}
}

func (s *stream) appendFindings(findings []tracker.Finding, settings Settings, asked, now time.Time) []tracker.Finding {
	found := func(reason health.Reason, since time.Time, message string) {
		findings = append(findings, tracker.Finding{Source: s.source(), Signal: s.signal, Reason: reason, Since: since, Message: message})
	}

	waited := asked.Sub(s.waitingSince)
	if s.stalled.set(!s.waitingSince.IsZero() && waited >= settings.StallAfter, now); s.stalled.present {
		s.stalled.healed = false
		found(health.ReasonExportStalled, s.stalled.since, fmt.Sprintf("nothing delivered for %s; %s", rounded(waited), s.backlog()))
	}
	if s.full.set(s.queueIsFull(settings.QueueThreshold), now); s.full.present {
		s.full.healed = false
		found(health.ReasonQueueFull, s.full.since, fmt.Sprintf("%s, for %s", s.backlog(), rounded(now.Sub(s.full.since))))
	}
	if s.failing.present = s.failing.present && now.Sub(s.lastFailure) < settings.StallAfter; s.failing.present {
		reason, what := s.failure()
		found(reason, s.failing.since, fmt.Sprintf("%s in the last %s", what, rounded(now.Sub(s.failing.since)+settings.Interval)))
	}
	return findings
}

// queueIsFull stays true until the queue is a little below the threshold, so that it does not flap.
func (s *stream) queueIsFull(threshold float64) bool {
	size, capacity := s.values[queueSize], s.values[queueCapacity]
	if size <= 0 || capacity <= 0 {
		return false
	}
	level := threshold * capacity
	return size/capacity >= threshold || s.full.present && size >= min(0.95*level, level-1)
}

func (s *stream) backlog() string {
	if s.values[queueCapacity] > 0 {
		return fmt.Sprintf("%.0f of %.0f queued", s.values[queueSize], s.values[queueCapacity])
	}
	return fmt.Sprintf("%.0f in flight, with no queue", s.values[inFlight])
}

func (s *stream) failure() (health.Reason, string) {
	what := itemsOf(s.signal)
	switch {
	case s.role == receiver:
		return health.ReasonReceiverRefusing, fmt.Sprintf("refused %.0f %s", s.lost[failed], what)
	case s.role == scraper:
		return health.ReasonScrapeFailing, fmt.Sprintf("scraper %s failed to get %.0f %s", s.scraper, s.lost[failed], what)
	case s.lost[turnedAway] == 0:
		return health.ReasonExportFailing, fmt.Sprintf("gave up on %.0f %s", s.lost[failed], what)
	default:
		return health.ReasonExportFailing, fmt.Sprintf("gave up on %.0f %s, and its queue refused %.0f,", s.lost[failed], what, s.lost[turnedAway])
	}
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}
