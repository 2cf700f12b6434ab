package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/readiness/readiness/health"
)

// maxListed keeps the problems on the screen when there are hundreds of pipelines.
const maxListed = 8

func statusText(p painter, snapshot *health.Snapshot, now time.Time) string {
	var text strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "\n%s\n  %s\n", p.paint(bold, title), strings.Join(lines, "\n  "))
		}
	}
	text.WriteString(verdictLine(p, snapshot, now) + "\n")
	section("Problems", problemLines(p, snapshot, now))
	section("Waiting for", awaitedLines(p, snapshot, now))
	section("Pipelines", pipelineLines(p, snapshot.Pipelines))
	if snapshot.CloudInit != nil {
		lines := []string{p.paint(plain, snapshot.CloudInit.Summary())}
		if stages := cloudInitStageTimes(*snapshot.CloudInit); len(stages) > 0 {
			lines = append(lines, p.paint(faint, strings.Join(stages, ", ")))
		}
		section("Cloud-init", lines)
	}
	if delivery := snapshot.Delivery; !delivery.Watching {
		section("Delivery", []string{p.paint(faint, strings.TrimSuffix("not watched: "+delivery.Reason, ": "))})
	} else if len(delivery.Unwatched) > 0 {
		section("Delivery", []string{p.paint(faint, "no metrics to judge by: "+shortList(delivery.Unwatched))})
	}
	return text.String()
}

func verdictLine(p painter, snapshot *health.Snapshot, now time.Time) string {
	probe := func(passes bool, word string) string {
		if passes {
			return p.paint(green, word)
		}
		return p.paint(red, "not "+word)
	}
	state, probes := string(snapshot.Health), snapshot.Probes
	return fmt.Sprintf("%s for %v: %s, %s, %s", p.paint(styleOf(state), state), age(snapshot.Since, now),
		probe(probes.Ready, "ready"), probe(probes.Live, "live"), probe(probes.Startup, "started"))
}

func problemLines(p painter, snapshot *health.Snapshot, now time.Time) []string {
	var lines []string
	for _, problem := range mergeProblems(snapshot) {
		tone, effect := yellow, "fails no probe"
		if len(problem.Fails) > 0 {
			tone, effect = red, "fails "+probeList(problem.Fails)
		}
		when := fmt.Sprintf("since %s (%v)", problem.Since.UTC().Format(time.RFC3339), age(problem.Since, now))
		if problem.gone {
			effect, when = "gone, but "+effect+" until clear_after runs out", "began "+strings.TrimPrefix(when, "since ")
		}
		if len(problem.Pipelines) > 0 {
			when += ", in " + shortList(problem.Pipelines)
		}
		lines = append(lines, p.paint(bold, problem.Source)+" "+p.paint(tone, string(problem.Reason)+": "+effect))
		if problem.Message != "" {
			lines = append(lines, "  "+p.paint(plain, problem.Message))
		}
		lines = append(lines, "  "+p.paint(faint, when))
	}
	return lines
}

type shownProblem struct {
	health.Problem
	gone bool
}

// mergeProblems tells once what a shared component reports in each of its pipelines. Those that fail a
// probe come first, and then the oldest.
func mergeProblems(snapshot *health.Snapshot) []*shownProblem {
	type likeness struct {
		source, message, fails string
		reason                 health.Reason
		gone                   bool
	}
	var merged []*shownProblem
	seen := map[likeness]*shownProblem{}
	for i, problem := range slices.Concat(snapshot.Problems, snapshot.Clearing) {
		key := likeness{problem.Source, problem.Message, probeList(problem.Fails), problem.Reason, i >= len(snapshot.Problems)}
		first := seen[key]
		if first == nil {
			seen[key] = &shownProblem{problem, key.gone}
			merged = append(merged, seen[key])
			continue
		}
		first.Pipelines = slices.Compact(slices.Sorted(slices.Values(slices.Concat(first.Pipelines, problem.Pipelines))))
		if problem.Since.Before(first.Since) {
			first.Since = problem.Since
		}
	}
	slices.SortStableFunc(merged, func(a, b *shownProblem) int {
		return cmp.Or(len(b.Fails)-len(a.Fails), a.Since.Compare(b.Since))
	})
	return merged
}

// awaitedLines names what a start or a shutdown is held up by, before it has lasted long enough to be a problem.
func awaitedLines(p painter, snapshot *health.Snapshot, now time.Time) []string {
	var lines []string
	for _, c := range snapshot.Components {
		if c.Status == health.StatusStarting || c.Status == health.StatusStopping {
			lines = append(lines, fmt.Sprintf("%s %s for %v", p.paint(bold, c.Source), p.paint(cyan, string(c.Status)), age(c.Since, now)))
		}
	}
	return slices.Compact(lines)
}

func pipelineLines(p painter, pipelines map[string]health.Pipeline) []string {
	alike := map[health.Pipeline][]string{}
	for _, id := range slices.Sorted(maps.Keys(pipelines)) {
		alike[pipelines[id]] = append(alike[pipelines[id]], id)
	}
	worstFirst := []health.State{health.Failed, health.Degraded, health.Stopping, health.Starting, health.OK}
	var lines []string
	for _, verdict := range slices.SortedFunc(maps.Keys(alike), func(a, b health.Pipeline) int {
		return cmp.Or(slices.Index(worstFirst, a.Health)-slices.Index(worstFirst, b.Health), cmp.Compare(alike[a][0], alike[b][0]))
	}) {
		readiness := "not ready"
		if verdict.Ready {
			readiness = "ready"
		}
		lines = append(lines, p.paint(styleOf(string(verdict.Health)), fmt.Sprintf("%-8s  %-9s", verdict.Health, readiness))+
			"  "+p.paint(plain, shortList(alike[verdict])))
	}
	return lines
}

func probeList(probes []health.Probe) string {
	names := make([]string, len(probes))
	for i, probe := range probes {
		names[i] = string(probe)
	}
	return strings.Join(names, " and ")
}

func shortList(names []string) string {
	if len(names) <= maxListed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
}

// age is never negative, though the collector's clock may be ahead of this one.
func age(since, now time.Time) time.Duration { return max(0, now.Sub(since)).Truncate(time.Second) }
