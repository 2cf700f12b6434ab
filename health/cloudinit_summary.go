package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// summaryMessages is how many errors or warnings a summary quotes.
const summaryMessages = 3

// Summary returns one line for people: what cloud-init is still to do, what
// went wrong, or why its state is unknown.
func (c CloudInit) Summary() string {
	line := c.progress()
	switch c.Condition {
	case ConditionError:
		line += ", with errors: " + quoteFirst(c.errorsWithStages())
	case ConditionDegraded:
		line += ", with warnings: " + quoteFirst(c.warnings())
	case ConditionHealthy, ConditionUnknown:
	}
	// Messages often hold the output of a command, over many lines.
	return strings.Join(strings.Fields(line), " ")
}

func (c CloudInit) progress() string {
	switch c.Running {
	case CloudInitNotStarted:
		return "cloud-init has not started"
	case CloudInitRunning:
		if c.Stage != "" {
			return "cloud-init is running stage " + string(c.Stage)
		}
		for i, stage := range slices.Backward(c.Stages) {
			if stage.Start > 0 && i+1 < len(c.Stages) {
				return "cloud-init is waiting to start stage " + string(c.Stages[i+1].Name)
			}
			if stage.Start > 0 {
				return "cloud-init has run its last stage, but has no final result"
			}
		}
		return "cloud-init is running"
	case CloudInitDone:
		return "cloud-init is done"
	case CloudInitDisabled:
		return "cloud-init is disabled (" + c.BootStatusCode + ")"
	default:
		return "the state of cloud-init is unknown: " + c.Detail
	}
}

func (c CloudInit) errorsWithStages() []string {
	errs := slices.Clone(c.Errors)
	for i, message := range errs {
		for _, stage := range c.Stages {
			if slices.Contains(stage.Errors, message) {
				errs[i] = stage.label() + ": " + message
				break
			}
		}
	}
	return errs
}

func (s CloudInitStage) label() string {
	if s.Unit == "" {
		return "stage " + string(s.Name)
	}
	return fmt.Sprintf("stage %s (%s)", s.Name, s.Unit)
}

func (c CloudInit) warnings() []string {
	var all []string
	for _, level := range slices.Sorted(maps.Keys(c.RecoverableErrors)) {
		all = append(all, c.RecoverableErrors[level]...)
	}
	return all
}

func quoteFirst(messages []string) string {
	if len(messages) <= summaryMessages {
		return strings.Join(messages, "; ")
	}
	return fmt.Sprintf("%s; and %d more", strings.Join(messages[:summaryMessages], "; "), len(messages)-summaryMessages)
}
