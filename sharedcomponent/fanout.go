package sharedcomponent

import (
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/fsm"
	"github.com/readiness/readiness/internal/serial"
	"github.com/readiness/readiness/internal/wraphost"
)

// instance is one handle as the fanout knows it. The fanout's mutex guards it.
type instance struct {
	reporter componentstatus.Reporter
	joined   bool
	left     bool
}

// fanout passes the component's status on to the instances that are started and not stopped.
type fanout struct {
	mu         sync.Mutex // guards all below
	state      fsm.State
	listeners  []*instance
	fatalSent  bool
	deliveries serial.Queue[delivery]
}

type delivery struct {
	to    *instance
	event *componentstatus.Event
}

// join makes inst a listener and brings it to the current state. It fails if inst has left.
func (f *fanout) join(inst *instance, host component.Host) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if inst.joined || inst.left {
		return !inst.left
	}
	inst.joined = true
	if f.state.Status() == componentstatus.StatusNone {
		// The instance's own host announces Starting, so it is not passed on.
		f.state.Apply(componentstatus.NewEvent(componentstatus.StatusStarting))
	}
	reporter, listens := host.(componentstatus.Reporter)
	if !listens {
		return true
	}
	inst.reporter = reporter
	f.listeners = append(f.listeners, inst)
	if f.state.Status() != componentstatus.StatusStarting {
		f.deliveries.Push(delivery{inst, f.state.Latest()})
		f.deliveries.Drain(&f.mu, f.deliver)
	}
	return true
}

func (f *fanout) leave(inst *instance) {
	f.mu.Lock()
	defer f.mu.Unlock()
	inst.left = true
	f.listeners = slices.DeleteFunc(f.listeners, func(listener *instance) bool { return listener == inst })
}

// report passes on transitions, and the repeats that the collector takes as news: those of OK and of
// a recoverable error may carry newer text or attributes.
func (f *fanout) report(event *componentstatus.Event) {
	if event == nil {
		return
	}
	status := event.Status()
	if status != componentstatus.StatusOK && !componentstatus.StatusIsError(status) {
		return // starting and stopping happen to each instance in its own time, and its host says so
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	outcome := f.state.Apply(event)
	final := status == componentstatus.StatusPermanentError || status == componentstatus.StatusFatalError
	if outcome == fsm.Invalid || outcome == fsm.Repeated && final {
		return
	}
	if f.deliveries.Backlogged() {
		f.deliveries.Discard() // this event goes to every listener, and outdates them all
	}
	// The first listener goes last: it gets any fatal, whose report may never return.
	for _, listener := range slices.Backward(f.listeners) {
		f.deliveries.Push(delivery{listener, event})
	}
	f.deliveries.Drain(&f.mu, f.deliver)
}

func (f *fanout) deliver(d delivery) {
	if event := f.eventFor(d); event != nil {
		d.to.reporter.Report(event)
	}
}

// eventFor decides as late as it can, because an instance may stop while its delivery waits.
func (f *fanout) eventFor(d delivery) *componentstatus.Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case d.to.left:
		return nil
	case d.event.Status() != componentstatus.StatusFatalError:
		return d.event
	case !f.fatalSent && d.to == f.listeners[0]:
		f.fatalSent = true
		return d.event
	default:
		// The collector takes one fatal, and blocks for ever on a second.
		return componentstatus.NewEvent(componentstatus.StatusPermanentError,
			componentstatus.WithError(d.event.Err()), componentstatus.WithAttributes(d.event.Attributes()))
	}
}

// sharedHost is the host that the shared component is started on.
type sharedHost struct {
	fanout *fanout
	first  component.Host
}

var _ componentstatus.Reporter = (*sharedHost)(nil)

func (h *sharedHost) Report(event *componentstatus.Event) { h.fanout.report(event) }

func (h *sharedHost) GetExtensions() map[component.ID]component.Component {
	return wraphost.GetExtensions(h.first)
}

func (h *sharedHost) GetFactory(kind component.Kind, componentType component.Type) component.Factory {
	return wraphost.GetFactory(h.first, kind, componentType)
}

// Unwrap returns the host of the instance that started the component.
func (h *sharedHost) Unwrap() component.Host { return h.first }
