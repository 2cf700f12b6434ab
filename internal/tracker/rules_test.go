package tracker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
)

func TestForRunsFromTheFirstAppearanceHoweverOftenItIsRepeated(t *testing.T) {
	running(t, failReadyOn(Rule{Reasons: onRecoverable, For: 10 * time.Second}), func(t *testing.T, f fixture) {
		for range 9 {
			f.send(tracesOut, recoverable)
			wait(time.Second)
		}
		wait(time.Second - 1)
		assert.True(t, f.Verdict().Probes.Ready)
		wait(1)
		assert.False(t, f.Verdict().Probes.Ready, "with no event to prompt it")
		f.send(tracesOut, recoverable)
		assert.False(t, f.Verdict().Probes.Ready)
		f.send(tracesOut, ok)
		assert.True(t, f.Verdict().Probes.Ready)
	})
}

func TestAProblemThatEndsInTimeNeverCounts(t *testing.T) {
	running(t, failReadyOn(Rule{Reasons: onRecoverable, For: 10 * time.Second, ClearAfter: time.Hour}), func(t *testing.T, f fixture) {
		for range 5 {
			f.send(tracesOut, recoverable)
			wait(9 * time.Second)
			assert.True(t, f.Verdict().Probes.Ready)
			f.send(tracesOut, ok)
		}
		wait(time.Minute)
		assert.True(t, f.Verdict().Probes.Ready)
	})
}

func TestClearAfterRunsFromTheLastTimeTheProblemWasGone(t *testing.T) {
	running(t, failReadyOn(Rule{Reasons: onRecoverable, For: 5 * time.Second, ClearAfter: 30 * time.Second}), func(t *testing.T, f fixture) {
		f.send(tracesOut, recoverable)
		wait(5 * time.Second)
		f.send(tracesOut, ok)
		wait(20 * time.Second)
		f.send(tracesOut, recoverable, ok)
		wait(30*time.Second - 1)

		snapshot := f.Snapshot()
		assert.False(t, snapshot.Probes.Ready)
		assert.Empty(t, snapshot.Problems)
		require.Len(t, snapshot.Clearing, 1)
		assert.Equal(t, []health.Probe{health.Ready}, snapshot.Clearing[0].Fails)
		wait(1)
		assert.Equal(t, health.OK, f.Verdict().Health)
		assert.Empty(t, f.Snapshot().Clearing)
	})
}

func TestAnIgnoredProblemCannotHideOneThatCounts(t *testing.T) {
	running(t, failReadyOn(Rule{Reasons: onRecoverable}), func(t *testing.T, f fixture) {
		f.send(tracesIn, permanent)
		f.send(tracesOut, recoverable)
		assert.Equal(t, []string{tracesOut + " recoverable_error !ready", tracesIn + " permanent_error"}, f.problemList())
	})
}

func TestLiveRulesLeaveReadinessAlone(t *testing.T) {
	running(t, Settings{Live: []Rule{{Reasons: onRecoverable}}}, func(t *testing.T, f fixture) {
		f.send(tracesOut, recoverable)
		assert.Equal(t, health.Probes{Ready: true, Startup: true}, f.Verdict().Probes)
		assert.Equal(t, health.Failed, f.Verdict().Health)
	})
}

func TestPatterns(t *testing.T) {
	for name, test := range map[string]struct {
		sources, pipelines []string
		instance           string
		fails              bool
	}{
		"a star crosses a slash":         {sources: []string{"exporter:*"}, instance: tracesOut, fails: true},
		"a star in the middle":           {sources: []string{"x", "*:otlp*/back*"}, instance: tracesOut, fails: true},
		"a prefix is not enough":         {sources: []string{"exporter:otlp_grpc"}, instance: tracesOut},
		"only the star is special":       {sources: []string{"receiver:otl.", "receiver:otl?", "[("}, instance: tracesIn},
		"its pipeline":                   {pipelines: []string{"logs/*"}, instance: logsOut, fails: true},
		"another pipeline":               {pipelines: []string{"logs/*"}, instance: tracesOut},
		"an extension is in no pipeline": {pipelines: []string{"*"}, instance: pprof},
		"both must match":                {sources: []string{"receiver:*"}, pipelines: []string{"traces"}, instance: tracesOut},
	} {
		t.Run(name, func(t *testing.T) {
			running(t, failReadyOn(Rule{Reasons: onRecoverable, Sources: test.sources, Pipelines: test.pipelines}), func(t *testing.T, f fixture) {
				f.send(test.instance, recoverable)
				assert.Equal(t, !test.fails, f.Verdict().Probes.Ready)
			})
		})
	}
}

func TestARuleFailsOnlyThePipelinesThatItNames(t *testing.T) {
	running(t, failReadyOn(Rule{Reasons: onRecoverable, Pipelines: []string{"traces/b"}}), func(t *testing.T, f fixture) {
		f.send("exporter:kafka traces/a traces/b", starting, recoverable)
		assert.Equal(t, health.Pipeline{Health: health.Degraded, Ready: true}, f.Snapshot().Pipelines["traces/a"])
		assert.Equal(t, health.Pipeline{Health: health.Failed}, f.Snapshot().Pipelines["traces/b"])
	})
}

func TestUnmatchedPatternsAreListedOnce(t *testing.T) {
	rule := Rule{Reasons: onRecoverable, Sources: []string{"exporter:*", "otlp", "cloud-init"}, Pipelines: []string{"metrics", "traces"}}
	running(t, Settings{Ready: []Rule{rule}, Live: []Rule{rule}}, func(t *testing.T, f fixture) {
		sources, pipelines := f.UnmatchedPatterns()
		assert.Equal(t, []string{"otlp", "cloud-init"}, sources)
		assert.Equal(t, []string{"metrics"}, pipelines)
	})
}

func TestAComponentThatGetsWorseDoesNotBecomeReady(t *testing.T) {
	either := []health.Reason{health.ReasonRecoverableError, health.ReasonPermanentError}
	running(t, failReadyOn(Rule{Reasons: either, For: time.Minute}), func(t *testing.T, f fixture) {
		f.send(tracesOut, recoverable)
		wait(time.Minute)
		f.send(tracesOut, permanent)
		assert.Equal(t, []string{tracesOut + " permanent_error !ready"}, f.problemList())
	})
}
