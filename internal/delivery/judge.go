package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/readiness/readiness/internal/tracker"
)

// judge turns a run of pages into findings. It has no clock of its own.
type judge struct {
	settings Settings
	streams  map[streamID]*stream
	// counting is false while the counters' values are history rather than growth.
	counting bool
}

func newJudge(settings Settings) *judge {
	return &judge{settings: settings, streams: map[streamID]*stream{}, counting: settings.Fresh}
}

// take judges a page that was asked for at one time and in hand at another. Clocks start at the later
// and are read at the earlier, so that a slow page cannot make a stall.
func (j *judge) take(samples page, asked, got time.Time) tracker.Delivery {
	reading := tracker.Delivery{Watched: map[string]bool{}}
	for id := range samples {
		if j.streams[id] == nil && len(j.streams) < maxStreams {
			j.streams[id] = &stream{streamID: id}
		}
		if id.role == exporter {
			reading.Watched[id.source()] = true
		}
	}
	for id, s := range j.streams {
		s.observe(cmp.Or(samples[id], &absent), j.counting, got)
		reading.Findings = s.appendFindings(reading.Findings, j.settings, asked, got)
	}
	j.counting = true
	reading.Findings = merge(reading.Findings)
	return reading
}

var absent sample

// nextStall returns when a stream would first count as stalled, if that is between after and latest.
// A reading at that moment shows an outage on time, whatever the interval.
func (j *judge) nextStall(after, latest time.Time) time.Time {
	for _, s := range j.streams {
		if due := s.waitingSince.Add(j.settings.StallAfter); due.After(after) && due.Before(latest) {
			latest = due
		}
	}
	return latest
}

// merge sorts findings, and makes one of those on the several scrapers of a receiver.
func merge(findings []tracker.Finding) []tracker.Finding {
	subject := func(a, b tracker.Finding) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Signal, b.Signal), cmp.Compare(a.Reason, b.Reason))
	}
	slices.SortFunc(findings, func(a, b tracker.Finding) int {
		return cmp.Or(subject(a, b), a.Since.Compare(b.Since), cmp.Compare(a.Message, b.Message))
	})
	var merged []tracker.Finding
	for _, finding := range findings {
		if last := len(merged) - 1; last >= 0 && subject(merged[last], finding) == 0 {
			merged[last].Message += "; " + finding.Message
		} else {
			merged = append(merged, finding)
		}
	}
	return merged
}
