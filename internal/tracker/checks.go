package tracker

import (
	"slices"
	"strings"

	"github.com/readiness/readiness/health"
)

// CheckExtensions names the check on the extensions. That on cloud-init has its source's name.
const CheckExtensions = "extensions"

// Check is readiness narrowed to one pipeline, to the extensions or to cloud-init.
type Check struct {
	Name string
	// Causes is empty if the check passes.
	Causes []*Cause
}

// Checks returns every check under v: the pipelines, sorted, then the rest.
func (t *Tracker) Checks(v *Verdict) []Check {
	causes := v.Causes(health.Ready)
	var wide []*Cause
	own := map[string][]*Cause{}
	for _, cause := range causes {
		if len(cause.pipelines) == 0 {
			wide = append(wide, cause)
		}
		for _, id := range cause.pipelines {
			own[id] = append(own[id], cause)
		}
	}
	var checks []Check
	for _, id := range t.pipelineList() {
		checks = append(checks, Check{id, append(own[id], wide...)})
	}
	for _, name := range []string{CheckExtensions, health.SourceCloudInit} {
		if check, known := t.Check(v, name); known {
			checks = append(checks, check)
		}
	}
	return checks
}

// Check returns the check of that name under v, if there is one.
func (t *Tracker) Check(v *Verdict, name string) (Check, bool) {
	switch name {
	case CheckExtensions:
		return v.check(name, func(cause *Cause) bool {
			return cause.Source == health.SourceCollector || strings.HasPrefix(cause.Source, "extension:")
		}), true
	case health.SourceCloudInit:
		return v.check(name, func(cause *Cause) bool { return cause.Source == name }), v.watchesCloudInit
	default:
		return t.PipelineCheck(v, name)
	}
}

// PipelineCheck returns the check on a pipeline under v, if there is such a pipeline.
func (t *Tracker) PipelineCheck(v *Verdict, id string) (Check, bool) {
	_, known := t.pipelineIDs.Load(id)
	return v.check(id, func(cause *Cause) bool {
		return len(cause.pipelines) == 0 || slices.Contains(cause.pipelines, id)
	}), known
}

func (v *Verdict) check(name string, counts func(*Cause) bool) Check {
	return Check{name, slices.DeleteFunc(v.Causes(health.Ready), func(cause *Cause) bool { return !counts(cause) })}
}

func (t *Tracker) pipelineList() []string {
	var ids []string
	for id := range t.pipelineIDs.Range {
		ids = append(ids, id.(string))
	}
	slices.Sort(ids)
	return ids
}
