package tracker

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/readiness/readiness/health"
)

// Rule says which problems fail a probe. Sources and Pipelines are patterns, and empty means all.
type Rule struct {
	Reasons    []health.Reason
	Sources    []string
	Pipelines  []string
	For        time.Duration
	ClearAfter time.Duration
}

type rule struct {
	probe      health.Probe
	reasons    []health.Reason
	sources    []pattern
	pipelines  []pattern
	after      time.Duration
	clearAfter time.Duration
	wide       bool // fails every pipeline, not just the problem's own
	gate       bool // holds only until cloud-init's gate is passed
}

func compileRules(settings Settings) []*rule {
	fatal := []health.Reason{health.ReasonFatalError}
	rules := []*rule{
		{probe: health.Live, reasons: fatal, wide: true},
		{probe: health.Ready, reasons: fatal, wide: true},
	}
	if settings.Gate != nil {
		rules = append(rules, &rule{probe: health.Ready, reasons: settings.Gate.reasons(), gate: true})
	}
	add := func(probe health.Probe, configured []Rule) {
		for _, r := range configured {
			rules = append(rules, &rule{
				probe: probe, reasons: r.Reasons, after: r.For, clearAfter: r.ClearAfter,
				sources: compilePatterns(r.Sources), pipelines: compilePatterns(r.Pipelines),
			})
		}
	}
	add(health.Live, settings.Live)
	add(health.Ready, settings.Ready)
	return rules
}

// causeFor returns how the rule would have p fail its probe, or nil if it does not apply to p.
func (r *rule) causeFor(p *problem) *Cause {
	if !slices.Contains(r.reasons, p.reason) || len(r.sources) > 0 && !matchesAny(r.sources, p.source) {
		return nil
	}
	pipelines := p.pipelines
	if len(r.pipelines) > 0 {
		pipelines = slices.DeleteFunc(slices.Clone(pipelines), func(id string) bool { return !matchesAny(r.pipelines, id) })
		if len(pipelines) == 0 {
			return nil
		}
	}
	if r.wide {
		pipelines = nil
	}
	return &Cause{
		Source: p.source, Reason: p.reason, text: p.text(),
		probe: r.probe, pipelines: pipelines, problem: p,
		awaited: r.gate && p.reason == health.ReasonCloudInitPending,
	}
}

// pattern is text in which * stands for anything, "/" included.
type pattern struct {
	text    string
	matcher *regexp.Regexp
}

func compilePatterns(texts []string) []pattern {
	patterns := make([]pattern, len(texts))
	for i, text := range texts {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD"))
		patterns[i] = pattern{text, regexp.MustCompile("^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$")}
	}
	return patterns
}

func matchesAny(patterns []pattern, name string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matcher.MatchString(name) })
}

// UnmatchedPatterns lists, once each, the rules' patterns that match nothing known so far.
func (t *Tracker) UnmatchedPatterns() (sources, pipelines []string) {
	t.mu.Lock()
	known := slices.Collect(maps.Keys(t.sources))
	for name, owner := range t.sources {
		for partName := range owner.parts {
			known = append(known, partSource(name, partName))
		}
	}
	if t.next.watchesCloudInit {
		known = append(known, health.SourceCloudInit)
	}
	t.mu.Unlock()

	ids := t.pipelineList()
	for _, r := range t.rules {
		sources = appendUnmatched(sources, r.sources, known)
		pipelines = appendUnmatched(pipelines, r.pipelines, ids)
	}
	return sources, pipelines
}

func appendUnmatched(unmatched []string, patterns []pattern, names []string) []string {
	for _, p := range patterns {
		if !slices.ContainsFunc(names, p.matcher.MatchString) && !slices.Contains(unmatched, p.text) {
			unmatched = append(unmatched, p.text)
		}
	}
	return unmatched
}
