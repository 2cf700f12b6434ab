package fsm

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"
)

const (
	none        = componentstatus.StatusNone
	starting    = componentstatus.StatusStarting
	ok          = componentstatus.StatusOK
	recoverable = componentstatus.StatusRecoverableError
	permanent   = componentstatus.StatusPermanentError
	fatal       = componentstatus.StatusFatalError
	stopping    = componentstatus.StatusStopping
	stopped     = componentstatus.StatusStopped
)

// moves allows what the collector allows, apart from staying in place.
var moves = [...][]componentstatus.Status{
	none:        {starting},
	starting:    {ok, recoverable, permanent, fatal, stopping},
	ok:          {recoverable, permanent, fatal, stopping},
	recoverable: {ok, permanent, fatal, stopping},
	permanent:   {stopping},
	fatal:       {},
	stopping:    {recoverable, permanent, fatal, stopped},
	stopped:     {},
}

// Outcome is what a report did to a machine.
type Outcome int

const (
	// Invalid means that the move is not allowed. Nothing changed.
	Invalid Outcome = iota
	// Repeated means that the machine had that status already. Only its latest event changed.
	Repeated
	// Moved means that the machine has a new status.
	Moved
)

// State is one machine. The zero value is in StatusNone. It is not safe for concurrent use.
type State struct {
	status componentstatus.Status
	since  time.Time
	latest *componentstatus.Event
}

// Apply feeds an event to the machine, which keeps it: do not change its attributes afterwards.
func (s *State) Apply(event *componentstatus.Event) Outcome {
	switch {
	case event == nil || event.Status() == none:
		return Invalid
	case event.Status() == s.status:
		s.latest = event
		return Repeated
	case slices.Contains(moves[s.status], event.Status()):
		// Not the event's own time: a component may build an event once and report it often.
		*s = State{status: event.Status(), since: time.Now(), latest: event}
		return Moved
	default:
		return Invalid
	}
}

// Status returns the current status.
func (s State) Status() componentstatus.Status { return s.status }

// Since returns when the current status was entered.
func (s State) Since() time.Time { return s.since }

// Latest returns the newest event with the current status, repeats included. It is nil in StatusNone.
func (s State) Latest() *componentstatus.Event { return s.latest }
