package changelog

import (
	"time"

	"github.com/readiness/readiness/health"
)

// Each source may log burst changes in a window. Of any more, only the last is logged, when the window
// ends, so that the log never ends on a stale state.
const (
	burst  = 10
	window = time.Minute
)

type limiter map[string]*allowance

type allowance struct {
	ends  time.Time
	count int
	held  *health.Change
}

type writeFunc func(change *health.Change, suppressed int)

func (l limiter) offer(change *health.Change, now time.Time, write writeFunc) {
	a := l[change.Source]
	if a != nil && !now.Before(a.ends) {
		a.end(write)
		a = nil
	}
	if a == nil {
		a = &allowance{ends: now.Add(window)}
		l[change.Source] = a
	}
	if a.count++; a.count <= burst {
		write(change, 0)
	} else {
		a.held = change
	}
}

// release ends the windows that are over by now.
func (l limiter) release(now time.Time, write writeFunc) {
	for source, a := range l {
		if !now.Before(a.ends) {
			a.end(write)
			delete(l, source)
		}
	}
}

func (l limiter) nextDue() (due time.Time, holding bool) {
	for _, a := range l {
		if a.held != nil && (!holding || a.ends.Before(due)) {
			due, holding = a.ends, true
		}
	}
	return due, holding
}

func (a *allowance) end(write writeFunc) {
	if a.held != nil {
		write(a.held, a.count-burst-1)
	}
}
