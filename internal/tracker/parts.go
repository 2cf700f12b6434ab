package tracker

import (
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/fsm"
)

// part has a machine for each holder: every instance of its owner may ask for the same name.
type part []*fsm.State

// partRanks orders the statuses by which speaks for a part, weakest first.
var partRanks = []componentstatus.Status{
	componentstatus.StatusStopping, componentstatus.StatusStarting, componentstatus.StatusOK,
	componentstatus.StatusRecoverableError, componentstatus.StatusPermanentError,
}

func (p part) latest() *componentstatus.Event {
	return slices.MaxFunc(p, func(a, b *fsm.State) int {
		return slices.Index(partRanks, a.Status()) - slices.Index(partRanks, b.Status())
	}).Latest()
}

func partSource(owner, name string) string { return owner + "#" + name }

// AddPart starts a part of the component with the given source, and returns the way to report on it.
// It shows once beside each of its owner's instances, until that stops.
func (t *Tracker) AddPart(owner, name string) (report func(*componentstatus.Event), err error) {
	t.mu.Lock()
	of := t.sources[owner]
	t.mu.Unlock()
	if of == nil {
		return nil, fmt.Errorf("%s is not running: ask for its part in its Start or later, with its own kind and ID", owner)
	}
	holder := &fsm.State{}
	report = func(event *componentstatus.Event) {
		t.update(func(time.Time) { t.reportPart(of, name, holder, detached(event)) })
	}
	report(eventStarting)
	return report, nil
}

func (t *Tracker) reportPart(of *source, name string, holder *fsm.State, event *componentstatus.Event) {
	status := event.Status()
	switch status {
	case componentstatus.StatusFatalError:
		// A part cannot end the collector, so it must not fail liveness as if it had.
		event = componentstatus.NewEvent(componentstatus.StatusPermanentError,
			componentstatus.WithError(event.Err()), componentstatus.WithAttributes(event.Attributes()))
	case componentstatus.StatusStopped:
		holder.Apply(eventStopping) // a part need not announce its end
	}
	outcome := holder.Apply(event)
	if moved := t.count(outcome); moved && status == componentstatus.StatusStarting {
		if of.parts == nil {
			of.parts = map[string]part{}
		}
		of.parts[name] = append(of.parts[name], holder)
	} else if moved && status == componentstatus.StatusStopped {
		*holder = fsm.State{}
		if of.parts[name] = slices.DeleteFunc(of.parts[name], func(other *fsm.State) bool { return other == holder }); len(of.parts[name]) == 0 {
			delete(of.parts, name)
		}
	}
	for _, owner := range of.instances {
		t.showPart(owner, name)
	}
}

// showPart brings a part, as it shows beside one instance of its owner, up to date.
func (t *Tracker) showPart(owner *instance, name string) {
	holders := owner.of.parts[name]
	if shown := owner.parts[name]; shown != nil {
		if len(holders) > 0 {
			if t.apply(shown, holders.latest()); shown.state.Status() == holders.latest().Status() {
				return
			}
		}
		// It has ended, or another holder speaks for it now, with a status that it cannot move to.
		t.stop(shown)
		delete(owner.parts, name)
	}
	if len(holders) == 0 {
		return
	}
	if owner.parts == nil {
		owner.parts = map[string]*instance{}
	}
	shown := &instance{subject: subject{partSource(owner.source, name), owner.pipelines}}
	owner.parts[name] = shown
	t.apply(shown, eventStarting)
	t.apply(shown, holders.latest())
}
