package fsm

import (
	"sync"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/internal/serial"
)

// Callback hears of an instance's events, one at a time and in order. Calls for different instances
// may overlap. No lock is held, so it may report again; that event follows once it has returned.
// Transitions queue up while it runs, so it must not block for long.
type Callback func(id *componentstatus.InstanceID, event *componentstatus.Event)

// Option adjusts New.
type Option func(*Machines)

// WithIgnored has the repeated and invalid reports passed to callback, in order with the
// transitions: to count them, say, or to show a repeat's newer text. They are skipped while 1,024 calls
// for their instance are waiting.
func WithIgnored(callback Callback) Option {
	return func(m *Machines) { m.onIgnored = callback }
}

// Machines keeps a machine for each InstanceID, compared by value. It is safe for concurrent use.
type Machines struct {
	onTransition Callback
	onIgnored    Callback

	mu        sync.Mutex // guards instances and all that they hold
	instances map[componentstatus.InstanceID]*instance
}

type instance struct {
	state State
	calls serial.Queue[call]
}

type call struct {
	callback Callback
	id       *componentstatus.InstanceID
	event    *componentstatus.Event
}

// New returns machines that announce each transition to onTransition, which may be nil.
func New(onTransition Callback, options ...Option) *Machines {
	m := &Machines{onTransition: onTransition, instances: map[componentstatus.InstanceID]*instance{}}
	for _, option := range options {
		option(m)
	}
	return m
}

// Report feeds an event to id's machine. After StatusStopped the instance is forgotten, and an equal
// id starts afresh. If the instance's callback is running, Report does not wait for its own turn.
func (m *Machines) Report(id *componentstatus.InstanceID, event *componentstatus.Event) Outcome {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.report(id, event)
}

// State returns a copy of id's machine. An unknown instance is in StatusNone.
func (m *Machines) State(id *componentstatus.InstanceID) State {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.instances[*id]; known != nil {
		return known.state
	}
	return State{}
}

// reportIfStarting is one step, so that it cannot overwrite an error reported at the same moment.
func (m *Machines) reportIfStarting(id *componentstatus.InstanceID, event *componentstatus.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.instances[*id]; known != nil && known.state.Status() == starting {
		m.report(id, event)
	}
}

func (m *Machines) report(id *componentstatus.InstanceID, event *componentstatus.Event) Outcome {
	if id == nil || event == nil {
		return Invalid
	}
	inst := m.instances[*id]
	if inst == nil {
		if event.Status() != starting && m.onIgnored == nil {
			return Invalid
		}
		inst = &instance{}
		m.instances[*id] = inst
	}

	outcome := inst.state.Apply(event)
	if inst.state.Status() == stopped {
		inst.state = State{}
	}
	var callback Callback
	if outcome == Moved {
		callback = m.onTransition
	} else if !inst.calls.Backlogged() {
		callback = m.onIgnored
	}
	if callback != nil {
		inst.calls.Push(call{callback, id, event})
		inst.calls.Drain(&m.mu, func(c call) { c.callback(c.id, c.event) })
	}
	// The entry outlives Stopped until that is announced, so a restart cannot overtake it.
	if inst.state.Status() == none && inst.calls.Idle() {
		delete(m.instances, *id)
	}
	return outcome
}
