package cloudinit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
)

func TestJudge(t *testing.T) {
	conditions := [...]health.Condition{health.ConditionHealthy, health.ConditionDegraded, health.ConditionError}
	for when, onceEnded := range map[ReadyWhen][3]Outcome{
		Succeeded: {Passed, Passed, Failed},
		Clean:     {Passed, Failed, Failed},
		Finished:  {Passed, Passed, Passed},
		Always:    {Passed, Passed, Passed},
		"typo":    {Failed, Failed, Failed},
	} {
		untilThen := Waiting
		if when == Always {
			untilThen = Passed
		}
		for i, condition := range conditions {
			for running, want := range map[health.Running]Outcome{
				health.CloudInitDone: onceEnded[i], health.CloudInitDisabled: onceEnded[i],
				health.CloudInitNotStarted: untilThen, health.CloudInitRunning: untilThen, health.CloudInitUnknown: untilThen, "": untilThen,
			} {
				assert.Equal(t, want, when.Judge(health.CloudInit{Running: running, Condition: condition}), "%s: %s, %s", when, running, condition)
			}
		}
	}
}

func TestValidateNamesTheAllowedValues(t *testing.T) {
	for _, when := range []ReadyWhen{Succeeded, Clean, Finished, Always} {
		require.NoError(t, when.Validate())
	}
	require.EqualError(t, ReadyWhen("done").Validate(), `"done" is not one of succeeded, clean, finished or always`)
}
