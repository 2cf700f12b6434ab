package harness

import "strings"

// withoutKnownRaces drops the race detector's reports on the collector's memory_limiter, whose second
// Start replaces its host while its checker reads that. A report with any of our packages in it stays.
func withoutKnownRaces(log string) string {
	var kept strings.Builder
	for section := range strings.SplitSeq(log, "==================\n") {
		known := strings.HasPrefix(section, "WARNING: DATA RACE") &&
			strings.Contains(section, "memorylimiter.(*MemoryLimiter)") && !strings.Contains(section, "github.com/readiness/readiness")
		if !known {
			kept.WriteString(section)
		}
	}
	return kept.String()
}
