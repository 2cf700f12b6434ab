package tracker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/readiness/readiness/health"
)

func TestTheProbesThroughALife(t *testing.T) {
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		expect := func(state health.State, probes health.Probes, why string) {
			t.Helper()
			assert.Equal(t, state, f.Verdict().Health)
			assert.Equal(t, probes, f.Verdict().Probes)
			assert.Equal(t, why, f.why(health.Ready))
		}
		f.send(tracesIn, starting, ok)
		expect(health.Starting, health.Probes{Live: true}, "collector starting")
		assert.Equal(t, "collector starting", f.why(health.Startup))

		f.Advance(Running)
		expect(health.OK, health.Probes{Live: true, Ready: true, Startup: true}, "")
		f.send(tracesIn, recoverable)
		expect(health.Degraded, health.Probes{Live: true, Ready: true, Startup: true}, "")
		f.send(tracesIn, permanent, ok)
		expect(health.Failed, health.Probes{Live: true, Startup: true}, "receiver:otlp permanent_error")

		f.Advance(Stopping)
		f.Advance(Running)
		f.send(tracesIn, stopping, stopped)
		expect(health.Stopping, health.Probes{Live: true, Startup: true}, "collector stopping")
		assert.Empty(t, f.Snapshot().Components)
	})
}

func TestAnErrorDuringStartShowsAtOnce(t *testing.T) {
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		f.send(tracesIn, starting)
		f.send(tracesOut, starting, recoverable)
		assert.Equal(t, []string{tracesOut + " recoverable_error"}, f.problemList())
		assert.Equal(t, health.Starting, f.Verdict().Health)
		f.send(tracesOut, permanent)
		assert.Equal(t, health.Failed, f.Verdict().Health)
	})
}

func TestAFailedStartNeverPassesStartup(t *testing.T) {
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		f.Advance(Stopping)
		assert.Equal(t, "collector stopping", f.why(health.Startup))
		assert.False(t, f.Verdict().EverReady)
	})
}

func TestStartupStaysPassedAfterAReload(t *testing.T) {
	onFakeClock(t, Settings{StartedBefore: true}, func(t *testing.T, f fixture) {
		assert.Equal(t, health.Probes{Live: true, Startup: true}, f.Verdict().Probes)
	})
}

func TestAFatalErrorFailsEverythingInAnyPhase(t *testing.T) {
	for _, phase := range []Phase{Starting, Running, Stopping} {
		onFakeClock(t, Settings{}, func(t *testing.T, f fixture) {
			f.send(logsIn, starting, ok)
			f.Advance(phase)
			f.send(tracesIn, fatal) // even from an instance that is not known
			assert.Equal(t, "receiver:otlp fatal_error", f.why(health.Live))
			assert.Equal(t, []string{tracesIn + " fatal_error !live !ready"}, f.problemList())
			assert.Equal(t, health.Failed, f.Verdict().Health)
			assert.Equal(t, health.Pipeline{Health: health.Failed}, f.Snapshot().Pipelines["logs/audit"])
		})
	}
}

func TestAPipelineAnswersForItsOwnAndTheCollectorsProblems(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		failing := func() (names []string) {
			for _, check := range f.Checks(f.Verdict()) {
				single, known := f.Check(f.Verdict(), check.Name)
				assert.True(t, known)
				assert.ElementsMatch(t, check.Causes, single.Causes)
				if len(check.Causes) > 0 {
					names = append(names, check.Name)
				}
			}
			return names
		}
		f.send(logsOut, permanent)
		assert.Equal(t, []string{"logs/audit"}, failing())
		assert.Equal(t, map[string]health.Pipeline{
			"logs/audit": {Health: health.Failed}, "traces": {Health: health.OK, Ready: true},
		}, f.Snapshot().Pipelines)

		f.send(pprof, permanent)
		assert.Equal(t, []string{"logs/audit", "traces", "extensions"}, failing())
		for _, name := range []string{"logs", "", health.SourceCloudInit} {
			_, known := f.Check(f.Verdict(), name)
			assert.False(t, known, name)
		}
	})
}

func TestAVerdictIsReadWhileAWriterHoldsTheLock(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		cursor := f.Resume(f.Epoch(), f.Snapshot().Seq)
		f.send(logsOut, permanent)
		f.mu.Lock()
		defer f.mu.Unlock()
		assert.Equal(t, "exporter:otlp_grpc/backend permanent_error", f.why(health.Ready))
		assert.Len(t, f.Checks(f.Verdict()), 3)
		_, err := cursor.Next(t.Context())
		assert.NoError(t, err)
	})
}

func TestANewPipelineWakesThoseWhoWatchForIt(t *testing.T) {
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		changed := f.VerdictChanged()
		f.DeclarePipelines([]string{"traces"})
		select {
		case <-changed:
		case <-time.After(time.Second):
			t.Error("nobody was woken")
		}
	})
}
