package tracker

import (
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/fsm"
)

func partSource(owner, name string) string { return owner + "#" + name }

// AddPart starts a part of the component with the given source, and returns the way to report on it.
// A part has one machine, and shows once beside each of its owner's instances until that stops.
func (t *Tracker) AddPart(owner, name string) (report func(*componentstatus.Event), err error) {
	t.mu.Lock()
	of := t.sources[owner]
	t.mu.Unlock()
	if of == nil {
		return nil, fmt.Errorf("%s is not running: ask for its part in its Start or later, with its own kind and ID", owner)
	}
	report = func(event *componentstatus.Event) {
		t.update(func(time.Time) { t.reportPart(of, name, event) })
	}
	report(eventStarting)
	return report, nil
}

func (t *Tracker) reportPart(of *source, name string, event *componentstatus.Event) {
	if event.Status() == componentstatus.StatusFatalError {
		// A part cannot end the collector, so it must not fail liveness as if it had.
		event = componentstatus.NewEvent(componentstatus.StatusPermanentError,
			componentstatus.WithError(event.Err()), componentstatus.WithAttributes(event.Attributes()))
	}
	state := of.parts[name]
	if state == nil {
		state = &fsm.State{}
	}
	outcome := state.Apply(event)
	t.count(outcome)
	if outcome == fsm.Invalid {
		return
	}
	if of.parts == nil {
		of.parts = map[string]*fsm.State{}
	}
	of.parts[name] = state
	for _, owner := range of.instances {
		t.showPart(owner, name)
	}
	if state.Status() == componentstatus.StatusStopped {
		delete(of.parts, name)
	}
}

// showPart brings a part, as it shows beside one instance of its owner, up to date.
func (t *Tracker) showPart(owner *instance, name string) {
	shown := owner.parts[name]
	if shown == nil {
		shown = &instance{subject: subject{partSource(owner.source, name), owner.pipelines}}
		if owner.parts == nil {
			owner.parts = map[string]*instance{}
		}
		owner.parts[name] = shown
		t.apply(shown, eventStarting)
	}
	t.apply(shown, owner.of.parts[name].Latest())
	if shown.state.Status() == componentstatus.StatusStopped {
		delete(owner.parts, name)
	}
}
