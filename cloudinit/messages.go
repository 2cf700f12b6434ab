package cloudinit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

// These bound what is kept of one stage's errors, and of its warnings.
const (
	maxMessages = 32
	// maxRawBytes bounds the time spent on masking. The message that crosses it is the last.
	maxRawBytes = 128 << 10
)

func keepErrors(raw []*string) []string {
	var quota messageQuota
	kept := quota.keep(raw)
	if quota.cut > 0 {
		kept = append(kept, cutMark(quota.cut))
	}
	return kept
}

func keepWarnings(raw map[string][]*string) map[string][]string {
	var (
		quota     messageQuota
		byLevel   map[string][]string
		lastLevel string
	)
	for _, level := range slices.Sorted(maps.Keys(raw)) {
		if kept := quota.keep(raw[level]); len(kept) > 0 {
			quota.rawBytes += len(level)
			lastLevel = safetext.Message(level)
			byLevel = withWarnings(byLevel, lastLevel, kept...)
		}
	}
	if quota.cut > 0 {
		byLevel = withWarnings(byLevel, lastLevel, cutMark(quota.cut))
	}
	return byLevel
}

// messageQuota counts what has been kept, and what has been left out.
type messageQuota struct {
	messages, rawBytes, cut int
}

// keep returns the distinct messages that fit, made safe.
func (q *messageQuota) keep(raw []*string) (kept []string) {
	seen := map[string]bool{}
	for _, message := range raw {
		switch {
		case message == nil || seen[*message]:
		case q.messages == maxMessages || q.rawBytes >= maxRawBytes:
			q.cut++
		default:
			seen[*message] = true
			q.messages++
			q.rawBytes += len(*message)
			// An exception without a text is a failure all the same.
			kept = appendNew(kept, cmp.Or(safetext.Message(*message), "(no message)"))
		}
	}
	return kept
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
