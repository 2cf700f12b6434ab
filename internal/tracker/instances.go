package tracker

import (
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	collectorpipeline "go.opentelemetry.io/collector/pipeline"

	"github.com/readiness/readiness/fsm"
	"github.com/readiness/readiness/health"
)

// source is a component, across its instances.
type source struct {
	name      string
	instances []*instance
	parts     map[string]part
}

// instance is a component in some pipelines, or a part as it shows in those of its owner.
type instance struct {
	subject
	state   fsm.State
	leaving bool // it has been Stopping, even if an error has replaced that status
	errors  [3]*problem
	stuck   *problem
	overdue alarm

	// Unset for a part.
	id    *componentstatus.InstanceID
	of    *source
	parts map[string]*instance
}

// Ignored counts the reports that changed no status.
type Ignored struct{ Repeated, Invalid int64 }

var (
	eventStarting = componentstatus.NewEvent(componentstatus.StatusStarting)
	eventStopping = componentstatus.NewEvent(componentstatus.StatusStopping)
	eventStopped  = componentstatus.NewEvent(componentstatus.StatusStopped)
)

// SourceOf names a component as problems, changes and rules do.
func SourceOf(kind component.Kind, id component.ID) string {
	return strings.ToLower(kind.String()) + ":" + id.String()
}

// Report takes one of the collector's status events.
func (t *Tracker) Report(id *componentstatus.InstanceID, event *componentstatus.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return
	}
	inst := t.instanceFor(id, event.Status())
	if inst == nil {
		t.ignored.Invalid++
		return
	}
	from := inst.state.Status()
	if !t.count(inst.state.Apply(detached(event))) {
		return
	}
	t.moved(inst, from)
	switch {
	case id.Kind() == component.KindProcessor && id.ComponentID().Type() == memoryLimiter:
		t.shareRefusals(inst, from)
	case id.Kind() == component.KindReceiver && t.next.Phase == Running && inst.leaving:
		// In a partial reload, an error on the way out makes the collector drop the Stopped that follows.
		if status := event.Status(); status == componentstatus.StatusRecoverableError || status == componentstatus.StatusPermanentError {
			t.stop(inst)
			t.byPointer[id] = nil
		}
	}
	t.settle(inst.state.Since())
}

// Ignored returns the counts so far.
func (t *Tracker) Ignored() Ignored {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ignored
}

func (t *Tracker) count(outcome fsm.Outcome) (moved bool) {
	switch outcome {
	case fsm.Invalid:
		t.ignored.Invalid++
	case fsm.Repeated:
		t.ignored.Repeated++
		t.revision.Add(1) // its text may be newer
	case fsm.Moved:
	}
	return outcome == fsm.Moved
}

// instanceFor finds the instance, or adds it if this status can be its first.
func (t *Tracker) instanceFor(id *componentstatus.InstanceID, status componentstatus.Status) *instance {
	if inst, known := t.byPointer[id]; inst != nil || known && status != componentstatus.StatusFatalError {
		return inst
	}
	if inst := t.instances[*id]; inst != nil {
		return inst
	}
	if status != componentstatus.StatusStarting && status != componentstatus.StatusFatalError {
		return nil
	}
	name := SourceOf(id.Kind(), id.ComponentID())
	if t.sources[name] == nil {
		t.sources[name] = &source{name: name}
	}
	of := t.sources[name]
	inst := &instance{subject: subject{of.name, []string{}}, id: id, of: of}
	now := time.Now()
	id.AllPipelineIDs(func(pipelineID collectorpipeline.ID) bool {
		text := pipelineID.String()
		t.addPipeline(text, now)
		inst.pipelines = append(inst.pipelines, t.pipelines[text].pipelines[0]) // one copy of each name
		return true
	})
	t.instances[*id], t.byPointer[id] = inst, inst
	of.instances = append(of.instances, inst)
	if status == componentstatus.StatusFatalError {
		t.apply(inst, eventStarting) // the collector acts on a fatal, whatever became of its sender
	}
	return inst
}

// apply runs an event of the tracker's own making through the instance's machine.
func (t *Tracker) apply(inst *instance, event *componentstatus.Event) {
	if from := inst.state.Status(); inst.state.Apply(event) == fsm.Moved {
		t.moved(inst, from)
	}
}

// moved acts on the move that an instance has just made.
func (t *Tracker) moved(inst *instance, from componentstatus.Status) {
	to, now := inst.state.Status(), inst.state.Since()
	inst.leaving = inst.leaving || to == componentstatus.StatusStopping
	if to == componentstatus.StatusStopped {
		t.forget(inst)
	}
	t.watchStuck(inst, now)

	was := t.errorProblem(inst, from)
	if p := t.errorProblem(inst, to); p != nil {
		t.raise(p, errorText(inst.state.Latest()), now, now)
		t.keepFailing(was, p)
		t.changes.add(now, &inst.subject, &statusMoves[from][to], p.reason, p.message)
	} else {
		t.changes.add(now, &inst.subject, &statusMoves[from][to], "", "")
	}
	t.clear(was, now)
	if from == componentstatus.StatusNone && inst.of != nil {
		for name := range inst.of.parts {
			t.showPart(inst, name)
		}
	}
}

// errorProblem returns the problem that a status is, or nil if it is none.
func (t *Tracker) errorProblem(inst *instance, status componentstatus.Status) *problem {
	if !componentstatus.StatusIsError(status) {
		return nil
	}
	slot := &inst.errors[status-componentstatus.StatusRecoverableError]
	if *slot == nil {
		*slot = t.newProblem(inst.subject, health.Reason(statusWords[status]))
		(*slot).status = inst
	}
	return *slot
}

// stop takes an instance that will never report again to Stopped.
func (t *Tracker) stop(inst *instance) {
	t.apply(inst, eventStopping)
	t.apply(inst, eventStopped)
}

func (t *Tracker) forget(inst *instance) {
	if inst.of == nil {
		return
	}
	for _, shown := range inst.parts {
		t.stop(shown)
	}
	delete(t.instances, *inst.id)
	delete(t.byPointer, inst.id)
	inst.of.instances = slices.DeleteFunc(inst.of.instances, func(other *instance) bool { return other == inst })
	if len(inst.of.instances) == 0 {
		delete(t.sources, inst.source)
	}
}

var memoryLimiter = component.MustNewType("memory_limiter")

// shareRefusals keeps a memory_limiter's instances alike. They all refuse data together, but only the
// one that was started last reports it.
func (t *Tracker) shareRefusals(inst *instance, from componentstatus.Status) {
	const ok, refusing = componentstatus.StatusOK, componentstatus.StatusRecoverableError
	to := inst.state.Status()
	switch {
	case from == componentstatus.StatusStarting && to == ok:
		if first := inst.of.instances[0]; first.state.Status() == refusing {
			t.apply(inst, first.state.Latest())
		}
	case to == refusing && !inst.leaving, to == ok:
		for _, sibling := range inst.of.instances {
			if status := sibling.state.Status(); status == ok || status == refusing {
				t.apply(sibling, inst.state.Latest())
			}
		}
	}
}
