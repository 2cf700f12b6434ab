package tracker

import (
	"cmp"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/fsm"
	"github.com/readiness/readiness/health"
)

type snapshotCache struct {
	mu       sync.Mutex // held while building, so that a crowd of readers shares one build
	revision uint64
	snapshot *health.Snapshot
}

// Snapshot returns all that is known. It is the same pointer until something changes, so it is
// shared and must not be modified.
func (t *Tracker) Snapshot() *health.Snapshot {
	wanted, cache := t.revision.Load(), &t.snapshots
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.snapshot == nil || cache.revision < wanted {
		raw := t.copyState()
		cache.snapshot, cache.revision = raw.build(), raw.revision
	}
	return cache.snapshot
}

// Problems is Snapshot().Problems, at a cost that does not depend on the number of components.
func (t *Tracker) Problems() []health.Problem {
	t.mu.Lock()
	raw := t.copyProblems()
	t.mu.Unlock()
	return buildProblems(raw)
}

// rawState is what is copied under the lock. Sorting and formatting wait until it is released.
type rawState struct {
	revision  uint64
	snapshot  health.Snapshot
	verdict   *Verdict
	instances []rawInstance
	problems  []rawProblem
	clearing  []rawProblem
}

type rawInstance struct {
	*subject
	state fsm.State
}

type rawProblem struct {
	health.Problem
	latest *componentstatus.Event
}

func (t *Tracker) copyState() *rawState {
	t.mu.Lock()
	defer t.mu.Unlock()
	verdict := t.verdict.Load()
	raw := &rawState{
		revision: t.revision.Load(), verdict: verdict, problems: t.copyProblems(),
		instances: make([]rawInstance, 0, len(t.instances)),
		snapshot: health.Snapshot{
			Health: verdict.Health, Since: verdict.Since.UTC(), Epoch: t.epoch, Seq: t.changes.written,
			Probes: verdict.Probes, CloudInit: t.cloudInit.latest, Delivery: t.deliveryView(),
			Pipelines: make(map[string]health.Pipeline, len(t.pipelines)),
		},
	}
	for id, p := range t.pipelines {
		raw.snapshot.Pipelines[id] = health.Pipeline{Ready: p.ready}
	}
	for _, inst := range t.instances {
		raw.instances = append(raw.instances, rawInstance{&inst.subject, inst.state})
		for _, shown := range inst.parts {
			raw.instances = append(raw.instances, rawInstance{&shown.subject, shown.state})
		}
	}
	listed := map[*problem]bool{}
	for _, cause := range verdict.causes {
		if p := cause.problem; !p.present && !listed[p] {
			listed[p] = true
			raw.clearing = append(raw.clearing, p.raw())
		}
	}
	return raw
}

func (t *Tracker) copyProblems() []rawProblem {
	problems := make([]rawProblem, 0, len(t.problems))
	for p := range t.problems {
		problems = append(problems, p.raw())
	}
	return problems
}

func (p *problem) raw() rawProblem {
	raw := rawProblem{Problem: health.Problem{
		Source: p.source, Pipelines: p.pipelines, Reason: p.reason, Message: p.message, Since: p.since.UTC(), Fails: p.fails(),
	}}
	if p.present && p.status != nil {
		raw.latest = p.status.state.Latest()
	}
	return raw
}

func (raw *rawState) build() *health.Snapshot {
	snapshot := new(raw.snapshot) // a copy, so that the cache does not keep raw alive
	snapshot.Problems = buildProblems(raw.problems)
	if len(raw.clearing) > 0 {
		snapshot.Clearing = buildProblems(raw.clearing)
	}
	slices.SortFunc(raw.instances, func(a, b rawInstance) int {
		return cmp.Or(cmp.Compare(a.source, b.source), slices.Compare(a.pipelines, b.pipelines))
	})
	snapshot.Components = make([]health.Component, len(raw.instances))
	for i, inst := range raw.instances {
		snapshot.Components[i] = health.Component{
			Source: inst.source, Pipelines: inst.pipelines, Status: statusWords[inst.state.Status()], Since: inst.state.Since().UTC(),
			Error: errorText(inst.state.Latest()), Attributes: attributesOf(inst.state.Latest()),
		}
	}
	slices.Sort(snapshot.Delivery.Unwatched)
	judgePipelines(snapshot, raw.verdict)
	return snapshot
}

func buildProblems(raw []rawProblem) []health.Problem {
	problems := make([]health.Problem, len(raw))
	for i, p := range raw {
		problems[i] = p.Problem
		if p.latest != nil {
			problems[i].Message = errorText(p.latest)
		}
	}
	slices.SortFunc(problems, func(a, b health.Problem) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), slices.Compare(a.Pipelines, b.Pipelines), cmp.Compare(a.Reason, b.Reason))
	})
	return problems
}

func judgePipelines(snapshot *health.Snapshot, verdict *Verdict) {
	dead, failing, troubled := pipelineSet{}, pipelineSet{}, pipelineSet{}
	for _, cause := range verdict.causes {
		if cause.probe == health.Live {
			dead.add(cause.pipelines)
		}
		if !cause.awaited {
			failing.add(cause.pipelines)
		}
	}
	for _, p := range snapshot.Problems {
		troubled.add(p.Pipelines)
	}
	for id, p := range snapshot.Pipelines {
		p.Health = verdict.state(dead.has(id), failing.has(id), !p.Ready, troubled.has(id))
		snapshot.Pipelines[id] = p
	}
}

// pipelineSet holds pipeline ids, where "" stands for all.
type pipelineSet map[string]bool

func (s pipelineSet) add(ids []string) {
	if len(ids) == 0 {
		s[""] = true
	}
	for _, id := range ids {
		s[id] = true
	}
}

func (s pipelineSet) has(id string) bool { return s[""] || s[id] }
