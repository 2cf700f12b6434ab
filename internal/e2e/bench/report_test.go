//go:build bench

// Package bench measures the extension beside contrib's, in one run. Each benchmark does its own
// repeating, so run it once: -benchtime 1x.
package bench

import (
	"fmt"
	"slices"
	"testing"

	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

// medians takes each measurement in turn, so that a change in the machine's speed touches all alike.
func medians(rounds int, measurements ...func() float64) []float64 {
	samples := make([][]float64, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			samples[i] = append(samples[i], measure())
		}
	}
	result := make([]float64, len(samples))
	for i := range samples {
		result[i] = median(samples[i])
	}
	return result
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func show(what string, value float64, unit string) {
	fmt.Printf("  %-62s %10.2f %s\n", what, value, unit)
}

func atMost(what string, value, target float64, unit string) {
	show(what, value, fmt.Sprintf("%s (target at most %v: %s)", unit, target, outcome(value <= target)))
}

func atLeast(what string, value, target float64, unit string) {
	show(what, value, fmt.Sprintf("%s (target at least %v: %s)", unit, target, outcome(value >= target)))
}

func outcome(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
