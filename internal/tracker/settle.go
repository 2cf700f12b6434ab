package tracker

import (
	"maps"
	"slices"
	"time"

	"github.com/readiness/readiness/health"
)

type pipeline struct {
	subject
	causes int // of its own, that fail readiness
	ready  bool
}

var (
	noPipelines = []string{}

	aboutStartup   = &subject{"probe:startup", noPipelines}
	aboutLive      = &subject{"probe:live", noPipelines}
	aboutReady     = &subject{"probe:ready", noPipelines}
	aboutCollector = &subject{health.SourceCollector, noPipelines}
)

func (t *Tracker) addPipeline(id string, now time.Time) {
	if t.pipelines[id] != nil {
		return
	}
	added := &pipeline{subject: subject{"pipeline:" + id, []string{id}}, ready: t.open}
	t.pipelines[id] = added
	t.pipelineIDs.Store(id, nil)
	t.verdictChanged.fire() // it has a check now
	first := &move{kind: health.KindProbe, to: health.Fail}
	if added.ready {
		first.to = health.Pass
	}
	t.changes.add(now, &added.subject, first, "", "")
}

// settle draws the verdict from the causes, records how it changed, and publishes it. Every write
// ends here. Unless all pipelines change at once, the cost depends only on what is failing.
func (t *Tracker) settle(now time.Time) {
	was, next := t.verdict.Load(), &t.next
	oldest := next.oldestCauses()

	open := oldest.wide == nil
	if open != t.open {
		t.open, t.unsettled = open, t.unsettled[:0]
		for _, id := range slices.Sorted(maps.Keys(t.pipelines)) {
			t.unsettled = append(t.unsettled, t.pipelines[id])
		}
	}
	for _, p := range t.unsettled {
		if ready := open && p.causes == 0; ready != p.ready {
			p.ready = ready
			t.recordProbe(&p.subject, ready, oldest.wide, now)
		}
	}
	t.unsettled = t.unsettled[:0]

	next.Probes.Live, next.Probes.Ready = oldest.live == nil, oldest.ready == nil
	next.EverReady = next.EverReady || next.Probes.Ready
	if next.Probes.Startup != was.Probes.Startup {
		t.recordProbe(aboutStartup, true, nil, now)
	}
	if next.Probes.Live != was.Probes.Live {
		t.recordProbe(aboutLive, next.Probes.Live, oldest.live, now)
	}
	if next.Probes.Ready != was.Probes.Ready {
		t.recordProbe(aboutReady, next.Probes.Ready, oldest.ready, now)
	}
	if state := next.state(oldest.live != nil, oldest.failure != nil, oldest.ready != nil, len(t.problems) > 0); state != was.Health {
		next.Health, next.Since = state, now
		t.recordHealth(was.Health, oldest, now)
	}

	// In this order, whoever has seen a change gets a probe or snapshot that is at least as new.
	t.revision.Add(1)
	if !next.equal(was) {
		t.verdict.Store(new(*next))
		t.verdictChanged.fire()
	}
	t.changes.publish()
}

func (t *Tracker) recordProbe(about *subject, passes bool, why *Cause, now time.Time) {
	made := moveToFail
	if passes {
		made = moveToPass
	}
	t.recordCaused(about, made, why, now)
}

func (t *Tracker) recordHealth(from health.State, oldest oldestCauses, now time.Time) {
	var why *Cause
	switch t.next.Health {
	case health.Failed:
		why = oldest.failure
	case health.Starting:
		why = oldest.ready
	case health.Degraded:
		var first *problem
		for p := range t.problems {
			if first == nil || p.since.Before(first.since) {
				first = p
			}
		}
		why = &Cause{Reason: first.reason, text: first.text()}
	case health.OK, health.Stopping:
	}
	t.recordCaused(aboutCollector, &healthMoves[slices.Index(States, from)][slices.Index(States, t.next.Health)], why, now)
}

func (t *Tracker) recordCaused(about *subject, made *move, why *Cause, now time.Time) {
	if why == nil {
		t.changes.add(now, about, made, "", "")
	} else {
		t.changes.add(now, about, made, why.Reason, why.text)
	}
}
