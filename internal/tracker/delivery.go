package tracker

import (
	"slices"
	"strings"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

// Delivery is one reading of how data is getting through. It replaces the last.
type Delivery struct {
	// WhyNot is empty while delivery is watched.
	WhyNot string
	// Watched holds the sources of the exporters that have metrics. It is nil until they are read.
	Watched  map[string]bool
	Findings []Finding
}

// Finding is a problem that was found in a component's metrics.
type Finding struct {
	Source string
	// Signal narrows it to the component's pipelines of one signal, such as "traces". Empty: all.
	Signal  string
	Reason  health.Reason
	Message string
	Since   time.Time
}

type deliveryState struct {
	whyNot   string
	watched  map[string]bool
	problems map[findingKey]*problem
}

type findingKey struct {
	source, pipelines string
	reason            health.Reason
}

// IsDeliveryReason reports whether a reason comes from the collector's metrics.
func IsDeliveryReason(reason health.Reason) bool {
	return slices.Contains([]health.Reason{
		health.ReasonExportStalled, health.ReasonExportFailing, health.ReasonQueueFull,
		health.ReasonReceiverRefusing, health.ReasonScrapeFailing, health.ReasonDeliveryUnknown,
	}, reason)
}

// SetDelivery takes the newest reading, and keeps it. Findings on a component that is not running
// are dropped: the series of a removed receiver outlive it.
func (t *Tracker) SetDelivery(reading Delivery) {
	t.update(func(now time.Time) {
		d := &t.delivery
		d.whyNot, d.watched = safetext.Message(reading.WhyNot), reading.Watched
		found := map[findingKey]bool{}
		for _, finding := range reading.Findings {
			about, running := t.subjectOf(finding)
			if !running {
				continue
			}
			key := findingKey{about.source, strings.Join(about.pipelines, " "), finding.Reason}
			if d.problems[key] == nil {
				d.problems[key] = t.newProblem(about, finding.Reason)
			}
			found[key] = true
			t.raise(d.problems[key], safetext.Message(finding.Message), finding.Since, now)
		}
		for key, p := range d.problems {
			if found[key] {
				continue
			}
			t.clear(p, now)
			if len(p.fails()) == 0 {
				delete(d.problems, key)
			}
		}
		t.findingsChanged.fire()
	})
}

func (t *Tracker) subjectOf(finding Finding) (about subject, running bool) {
	of := t.sources[finding.Source]
	if of == nil {
		return subject{}, false
	}
	pipelines := []string{}
	for _, inst := range of.instances {
		for _, id := range inst.pipelines {
			if signal, _, _ := strings.Cut(id, "/"); finding.Signal == "" || signal == finding.Signal {
				pipelines = append(pipelines, id)
			}
		}
	}
	slices.Sort(pipelines)
	return subject{of.name, slices.Compact(pipelines)}, finding.Signal == "" || len(pipelines) > 0
}

func (t *Tracker) deliveryView() health.Delivery {
	view := health.Delivery{Watching: t.delivery.whyNot == "", Reason: t.delivery.whyNot, Unwatched: []string{}}
	if t.delivery.watched == nil {
		return view
	}
	for name := range t.sources {
		if strings.HasPrefix(name, "exporter:") && !t.delivery.watched[name] {
			view.Unwatched = append(view.Unwatched, name)
		}
	}
	return view
}
