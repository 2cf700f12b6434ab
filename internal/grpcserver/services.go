package grpcserver

import (
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

// Services is what the health service answers from. It must be safe for concurrent use.
type Services interface {
	// Serving gives one service's answer, if there is such a service.
	Serving(name string) (serving, known bool)
	// All gives every service's answer.
	All() map[string]bool
	// Changed returns a channel that closes once an answer may differ.
	Changed() <-chan struct{}
}

// bareProbes are the services whose Check stays open under auth.
var bareProbes = map[string]health.Probe{
	"":                     health.Ready,
	string(health.Ready):   health.Ready,
	string(health.Live):    health.Live,
	string(health.Startup): health.Startup,
}

// Probes returns the services that answer as the HTTP probes do.
func Probes(t *tracker.Tracker) Services { return probes{t} }

type probes struct{ tracker *tracker.Tracker }

func (p probes) Serving(name string) (serving, known bool) {
	verdict := p.tracker.Verdict()
	if probe, bare := bareProbes[name]; bare {
		return verdict.Passes(probe), true
	}
	check, known := p.tracker.Check(verdict, name)
	return known && len(check.Causes) == 0, known
}

func (p probes) All() map[string]bool {
	verdict, all := p.tracker.Verdict(), map[string]bool{}
	for name, probe := range bareProbes {
		all[name] = verdict.Passes(probe)
	}
	for _, check := range p.tracker.Checks(verdict) {
		all[check.Name] = len(check.Causes) == 0
	}
	return all
}

func (p probes) Changed() <-chan struct{} { return p.tracker.VerdictChanged() }
