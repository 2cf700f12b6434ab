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

var noPipelines = []string{}

func (t *Tracker) addPipeline(id string, now time.Time) {
	if t.pipelines[id] != nil {
		return
	}
	added := &pipeline{subject: subject{"pipeline:" + id, []string{id}}, ready: t.open}
	t.pipelines[id] = added
	t.pipelineIDs.Store(id, nil)
	t.changes.add(&health.Change{
		Time: now, Kind: health.KindProbe, Source: added.source, Pipelines: added.pipelines, To: passOrFail(added.ready),
	})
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
			t.recordProbe(p.subject, ready, oldest.wide, now)
		}
	}
	t.unsettled = t.unsettled[:0]

	next.Probes.Live, next.Probes.Ready = oldest.live == nil, oldest.ready == nil
	next.EverReady = next.EverReady || next.Probes.Ready
	if next.Probes.Startup != was.Probes.Startup {
		t.recordProbe(subject{"probe:startup", noPipelines}, true, nil, now)
	}
	if next.Probes.Live != was.Probes.Live {
		t.recordProbe(subject{"probe:live", noPipelines}, next.Probes.Live, oldest.live, now)
	}
	if next.Probes.Ready != was.Probes.Ready {
		t.recordProbe(subject{"probe:ready", noPipelines}, next.Probes.Ready, oldest.ready, now)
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

func (t *Tracker) recordProbe(about subject, passes bool, why *Cause, now time.Time) {
	change := &health.Change{
		Time: now, Kind: health.KindProbe, Source: about.source, Pipelines: about.pipelines,
		From: passOrFail(!passes), To: passOrFail(passes),
	}
	if why != nil {
		change.Reason, change.Message = why.Reason, why.text
	}
	t.changes.add(change)
}

func (t *Tracker) recordHealth(from health.State, oldest oldestCauses, now time.Time) {
	change := &health.Change{
		Time: now, Kind: health.KindHealth, Source: health.SourceCollector, Pipelines: noPipelines,
		From: string(from), To: string(t.next.Health),
	}
	switch t.next.Health {
	case health.Failed:
		change.Reason, change.Message = oldest.failure.Reason, oldest.failure.text
	case health.Starting:
		change.Reason, change.Message = oldest.ready.Reason, oldest.ready.text
	case health.Degraded:
		var first *problem
		for p := range t.problems {
			if first == nil || p.since.Before(first.since) {
				first = p
			}
		}
		change.Reason, change.Message = first.reason, first.source+" "+string(first.reason)
	case health.OK, health.Stopping:
	}
	t.changes.add(change)
}

func passOrFail(passes bool) string {
	if passes {
		return health.Pass
	}
	return health.Fail
}
