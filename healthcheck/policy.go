package healthcheck

import (
	"encoding/json"
	"net/http"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"
)

// state is the v2 status of a component, of a pipeline, of the extensions or of the collector.
type state struct {
	status     componentstatus.Status
	since      time.Time
	err        string
	attributes map[string]json.RawMessage
}

// policy is all that the v2 answers depend on, besides the tracker and the clock.
type policy struct {
	errors     *ComponentHealthConfig // nil if the block is not written
	delivery   bool                   // delivery problems are recoverable errors
	attributes bool
	self       string // this extension's source
	created    time.Time
}

// rank orders statuses by which speaks for a group. An error that cannot fail the group never hides one that can.
func (p policy) rank(status componentstatus.Status) int {
	switch status {
	case componentstatus.StatusFatalError:
		return 7
	case componentstatus.StatusStarting:
		return 6
	case componentstatus.StatusStopping, componentstatus.StatusStopped:
		return 5
	case componentstatus.StatusPermanentError:
		return 3
	case componentstatus.StatusRecoverableError:
		if p.errors != nil && p.errors.IncludeRecoverableErrors && !p.errors.IncludePermanentErrors {
			return 4
		}
		return 2
	case componentstatus.StatusOK:
		return 1
	default:
		return 0
	}
}

// stronger picks the state that speaks for both. Of like errors that is the older, whose time runs out first.
func (p policy) stronger(a, b state) state {
	rankA, rankB := p.rank(a.status), p.rank(b.status)
	if rankB > rankA || rankB == rankA && b.since.Before(a.since) == componentstatus.StatusIsError(b.status) {
		return b
	}
	return a
}

// expiry returns when a state turns unhealthy by age alone, if it does.
func (p policy) expiry(s state) (at time.Time, expires bool) {
	if s.status != componentstatus.StatusRecoverableError || p.errors == nil || !p.errors.IncludeRecoverableErrors {
		return time.Time{}, false
	}
	return s.since.Add(p.errors.RecoveryDuration), true
}

// healthy is contrib's field of that name. It does not mean ready: it is true while starting, and
// always true without a component_health block.
func (p policy) healthy(s state, now time.Time) bool {
	if at, expires := p.expiry(s); expires {
		return now.Before(at)
	}
	return p.errors == nil ||
		s.status != componentstatus.StatusFatalError && (s.status != componentstatus.StatusPermanentError || !p.errors.IncludePermanentErrors)
}

// code is the HTTP status code. gRPC says SERVING exactly when it is 200.
func (p policy) code(s state, now time.Time) int {
	switch {
	case s.status == componentstatus.StatusFatalError || !p.healthy(s, now):
		return http.StatusInternalServerError
	case s.status == componentstatus.StatusOK || componentstatus.StatusIsError(s.status):
		return http.StatusOK
	default:
		return http.StatusServiceUnavailable
	}
}
