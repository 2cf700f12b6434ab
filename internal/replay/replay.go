// Package replay lets tests check the promise that changes, replayed over a snapshot, give a later one.
package replay

import (
	"fmt"
	"strings"

	"github.com/readiness/readiness/health"
)

// View is the part of a snapshot that changes keep up to date.
type View struct {
	Seq uint64
	// Facts holds each status, problem, probe and the health, by what it is about.
	Facts map[string]string
}

func key(kind health.Kind, source string, pipelines []string, reason health.Reason) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %v %s", kind, source, pipelines, reason))
}

// Of returns the view of a snapshot.
func Of(s *health.Snapshot) View {
	words := map[bool]string{true: health.Pass, false: health.Fail}
	facts := map[string]string{
		key(health.KindHealth, health.SourceCollector, nil, ""): string(s.Health),
		key(health.KindProbe, "probe:live", nil, ""):            words[s.Probes.Live],
		key(health.KindProbe, "probe:ready", nil, ""):           words[s.Probes.Ready],
		key(health.KindProbe, "probe:startup", nil, ""):         words[s.Probes.Startup],
	}
	for id, p := range s.Pipelines {
		facts[key(health.KindProbe, "pipeline:"+id, []string{id}, "")] = words[p.Ready]
	}
	for _, c := range s.Components {
		facts[key(health.KindStatus, c.Source, c.Pipelines, "")] = string(c.Status)
	}
	for _, p := range s.Problems {
		facts[key(health.KindProblem, p.Source, p.Pipelines, p.Reason)] = health.Raised
	}
	if s.CloudInit != nil {
		facts[key(health.KindStatus, health.SourceCloudInit, nil, "")] = s.CloudInit.ExtendedStatus
	}
	return View{s.Seq, facts}
}

// Apply takes the next event. It fails on a gap, or on a change that does not start from what is known.
func (v *View) Apply(event health.Event) error {
	if event.Snapshot != nil {
		*v = Of(event.Snapshot)
		return nil
	}
	c := event.Change
	if v.Seq++; c.Seq != v.Seq {
		return fmt.Errorf("got change %d where %d was due", c.Seq, v.Seq)
	}
	var reason health.Reason
	if c.Kind == health.KindProblem {
		reason = c.Reason
	}
	about := key(c.Kind, c.Source, c.Pipelines, reason)
	if known := v.Facts[about]; known != c.From && (known != "" || c.From != health.Clear) || c.From == c.To {
		return fmt.Errorf("%s is %q, yet change %d takes it from %q to %q", about, known, c.Seq, c.From, c.To)
	}
	v.Facts[about] = c.To
	if c.To == health.Clear || c.To == string(health.StatusStopped) {
		delete(v.Facts, about)
	}
	if c.Kind == health.KindStatus {
		delete(v.Facts, key(health.KindProblem, c.Source, c.Pipelines, health.Reason(c.From)))
		if c.Reason != "" {
			v.Facts[key(health.KindProblem, c.Source, c.Pipelines, c.Reason)] = health.Raised
		}
	}
	return nil
}
