package healthcheck

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

const extensionsGroup = "extensions"

// group holds the states of a pipeline's components, or of the extensions, by source.
type group map[string]state

var statusOf = map[health.Status]componentstatus.Status{
	health.StatusStarting:         componentstatus.StatusStarting,
	health.StatusOK:               componentstatus.StatusOK,
	health.StatusRecoverableError: componentstatus.StatusRecoverableError,
	health.StatusPermanentError:   componentstatus.StatusPermanentError,
	health.StatusFatalError:       componentstatus.StatusFatalError,
	health.StatusStopping:         componentstatus.StatusStopping,
	health.StatusStopped:          componentstatus.StatusStopped,
}

// reading is what the tracker knew at one moment.
type reading struct {
	verdict  *tracker.Verdict
	snapshot *health.Snapshot
}

// groups sorts the components into groups, by the name that ?pipeline= and gRPC know each by.
func (p policy) groups(from reading) map[string]group {
	groups := map[string]group{extensionsGroup: {}}
	for id := range from.snapshot.Pipelines {
		groups[id] = group{}
	}
	add := func(source string, pipelines []string, s state) {
		if strings.HasPrefix(source, "extension:") {
			pipelines = []string{extensionsGroup}
		}
		for _, name := range pipelines {
			groups[name][source] = p.stronger(groups[name][source], s) // a connector can be in a pipeline twice
		}
	}
	for _, c := range from.snapshot.Components {
		add(c.Source, c.Pipelines, state{statusOf[c.Status], c.Since, c.Error, c.Attributes})
	}
	for _, problem := range p.addedErrors(from) {
		add(problem.Source, problem.Pipelines, state{
			status: componentstatus.StatusRecoverableError, since: problem.Since, err: string(problem.Reason) + ": " + problem.Message,
		})
	}
	return groups
}

// addedErrors lists the problems that no component has reported, and that show as a recoverable error.
// Those of cloud-init are this extension's, and only while they fail readiness: once the gate has passed,
// running cloud-init again over a fleet must not fail it.
func (p policy) addedErrors(from reading) (problems []health.Problem) {
	for _, problem := range from.snapshot.Problems {
		if problem.Source == health.SourceCloudInit && slices.Contains(problem.Fails, health.Ready) {
			problem.Source = p.self
			problems = append(problems, problem)
		} else if p.delivery && tracker.IsDeliveryReason(problem.Reason) {
			problems = append(problems, problem)
		}
	}
	awaitsCloudInit := func(cause *tracker.Cause) bool { return cause.Source == health.SourceCloudInit }
	if from.snapshot.CloudInit == nil && slices.ContainsFunc(from.verdict.Causes(health.Ready), awaitsCloudInit) {
		problems = append(problems, health.Problem{
			Source: p.self, Reason: health.ReasonCloudInitPending, Message: "cloud-init has not been read yet", Since: p.created,
		})
	}
	return problems
}

// sum is the state of some groups together.
func (p policy) sum(verdict *tracker.Verdict, groups ...group) state {
	var total, failure state
	newest := verdict.PhaseSince
	if verdict.Phase == tracker.Starting {
		newest = p.created
	}
	for _, members := range groups {
		for source, s := range members {
			if componentstatus.StatusIsError(s.status) {
				failure = p.stronger(failure, s)
			} else if s.status != componentstatus.StatusOK && strings.Contains(source, "#") {
				continue // a part may come and go at any time, which says nothing of its pipeline
			}
			total = p.stronger(total, s)
			if s.since.After(newest) {
				newest = s.since
			}
		}
	}
	switch {
	case total.status == componentstatus.StatusFatalError:
		return total
	case verdict.Phase == tracker.Starting, total.status == componentstatus.StatusStarting:
		return state{status: componentstatus.StatusStarting, since: newest, err: failure.err}
	case total.status == componentstatus.StatusNone && verdict.Phase == tracker.Stopping:
		return state{status: componentstatus.StatusStopped, since: newest}
	case verdict.Phase == tracker.Stopping:
		return state{status: componentstatus.StatusStopping, since: newest}
	default:
		return total
	}
}
