package cloudinit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

// maxMessages is how many errors, and how many warnings, are kept of one stage.
const maxMessages = 32

func keepErrors(raw []*string) []string {
	kept, cut := keepDistinct(raw, maxMessages)
	if cut > 0 {
		kept = append(kept, cutMark(cut))
	}
	return kept
}

func keepWarnings(raw map[string][]*string) map[string][]string {
	var (
		byLevel   map[string][]string
		lastLevel string
		room      = maxMessages
		allCut    int
	)
	for _, level := range slices.Sorted(maps.Keys(raw)) {
		kept, cut := keepDistinct(raw[level], room)
		room -= len(kept)
		allCut += cut
		if len(kept) > 0 {
			lastLevel = safetext.Message(level)
			byLevel = withWarnings(byLevel, lastLevel, kept...)
		}
	}
	if allCut > 0 {
		byLevel = withWarnings(byLevel, lastLevel, cutMark(allCut))
	}
	return byLevel
}

// keepDistinct returns the first distinct messages, up to limit, and how many it left out.
func keepDistinct(raw []*string, limit int) (kept []string, cut int) {
	seen := map[string]bool{}
	for _, message := range raw {
		switch {
		case message == nil || seen[*message]:
		case len(seen) == limit:
			cut++
		case *message == "":
			// An exception without a text is a failure all the same.
			seen[""] = true
			kept = appendNew(kept, "(no message)")
		default:
			seen[*message] = true
			kept = appendNew(kept, safetext.Message(*message))
		}
	}
	return kept, cut
}

func cutMark(count int) string { return fmt.Sprintf("… %d more [cut]", count) }

func appendNew(list []string, messages ...string) []string {
	for _, message := range messages {
		if !slices.Contains(list, message) {
			list = append(list, message)
		}
	}
	return list
}

func withWarnings(byLevel map[string][]string, level string, messages ...string) map[string][]string {
	if byLevel == nil {
		byLevel = map[string][]string{}
	}
	byLevel[level] = appendNew(byLevel[level], messages...)
	return byLevel
}

// addError and addWarning add what the rules find to what cloud-init recorded.
func addError(verdict *health.CloudInit, message string) {
	verdict.Errors = appendNew(verdict.Errors, safetext.Message(message))
}

func addWarning(verdict *health.CloudInit, message string) {
	verdict.RecoverableErrors = withWarnings(verdict.RecoverableErrors, "WARNING", safetext.Message(message))
}
