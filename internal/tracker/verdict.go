package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

// States lists every health that a Verdict can have. It must not be modified.
var States = []health.State{health.Starting, health.OK, health.Degraded, health.Failed, health.Stopping}

// Verdict is what the probes answer. It never changes once published.
type Verdict struct {
	Health     health.State
	Since      time.Time
	Phase      Phase
	PhaseSince time.Time // zero in the Starting phase
	Probes     health.Probes
	EverReady  bool

	causes           []*Cause // oldest first
	watchesCloudInit bool
	gatePassed       bool
	gateUnread       bool // the gate is shut, and cloud-init has not been read yet
}

// Cause is why a probe fails. The collector's own phase is a cause with no Reason.
type Cause struct {
	Source string
	Reason health.Reason

	text      string
	probe     health.Probe
	pipelines []string // empty: all
	awaited   bool     // part of starting up, and so no failure
	problem   *problem
}

// Describe gives a line for each source and reason, sorted. No message is in them, so anyone may see them.
func Describe(causes []*Cause) []string {
	lines := make([]string, len(causes))
	for i, cause := range causes {
		lines[i] = safetext.Line(cause.text)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

var (
	causeStarting = &Cause{Source: health.SourceCollector, text: "collector starting", probe: health.Ready, awaited: true}
	causeStopping = &Cause{Source: health.SourceCollector, text: "collector stopping", probe: health.Ready, awaited: true}
	causeUnread   = &Cause{
		Source: health.SourceCloudInit, Reason: health.ReasonCloudInitPending,
		text: "cloud-init cloud_init_pending", probe: health.Ready, awaited: true,
	}
)

// Verdict returns the current verdict without taking a lock.
func (t *Tracker) Verdict() *Verdict { return t.verdict.Load() }

// VerdictChanged returns a channel that closes once there is a newer verdict.
func (t *Tracker) VerdictChanged() <-chan struct{} { return t.verdictChanged.next() }

// Passes reports whether a probe passes.
func (v *Verdict) Passes(probe health.Probe) bool {
	switch probe {
	case health.Live:
		return v.Probes.Live
	case health.Ready:
		return v.Probes.Ready
	case health.Startup:
		return v.Probes.Startup
	}
	return false
}

// Causes lists why a probe fails. It is empty exactly when the probe passes.
func (v *Verdict) Causes(probe health.Probe) []*Cause {
	if probe == health.Startup && !v.Probes.Startup {
		return []*Cause{v.phaseCause()}
	}
	var causes []*Cause
	v.eachCause(func(cause *Cause) {
		if cause.probe == probe {
			causes = append(causes, cause)
		}
	})
	return causes
}

// Fatal reports whether a component has reported a fatal error.
func (v *Verdict) Fatal() bool {
	return slices.ContainsFunc(v.causes, func(cause *Cause) bool { return cause.Reason == health.ReasonFatalError })
}

func (v *Verdict) phaseCause() *Cause {
	return [...]*Cause{Starting: causeStarting, Running: nil, Stopping: causeStopping}[v.Phase]
}

func (v *Verdict) eachCause(visit func(*Cause)) {
	for _, cause := range v.causes {
		visit(cause)
	}
	if v.gateUnread {
		visit(causeUnread)
	}
	if cause := v.phaseCause(); cause != nil {
		visit(cause)
	}
}

// oldestCauses holds the oldest cause of each sort, or nil where there is none.
type oldestCauses struct {
	live, ready *Cause
	wide        *Cause // fails readiness for every pipeline
	failure     *Cause // fails either probe, and is not merely awaited
}

func (v *Verdict) oldestCauses() (oldest oldestCauses) {
	v.eachCause(func(cause *Cause) {
		if !cause.awaited {
			oldest.failure = cmp.Or(oldest.failure, cause)
		}
		if cause.probe == health.Live {
			oldest.live = cmp.Or(oldest.live, cause)
			return
		}
		oldest.ready = cmp.Or(oldest.ready, cause)
		if len(cause.pipelines) == 0 {
			oldest.wide = cmp.Or(oldest.wide, cause)
		}
	})
	return oldest
}

// state sums up the collector or one pipeline.
func (v *Verdict) state(dead, failing, unready, troubled bool) health.State {
	switch {
	case v.Phase == Stopping && !dead:
		return health.Stopping
	case failing:
		return health.Failed
	case unready:
		return health.Starting
	case troubled:
		return health.Degraded
	default:
		return health.OK
	}
}

func (v *Verdict) equal(other *Verdict) bool {
	return v.Health == other.Health && v.Phase == other.Phase && v.Probes == other.Probes &&
		v.gatePassed == other.gatePassed && v.gateUnread == other.gateUnread && slices.Equal(v.causes, other.causes)
}
