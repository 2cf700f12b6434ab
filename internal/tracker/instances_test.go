package tracker

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

func TestARepeatShowsItsTextAndChangesNothingElse(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		f.Report(instanceID(tracesOut), componentstatus.NewRecoverableErrorEvent(errors.New("old")))
		before := f.Snapshot()
		require.Same(t, before, f.Snapshot())
		wait(time.Minute)
		f.Report(instanceID(tracesOut), componentstatus.NewRecoverableErrorEvent(errors.New("new")))
		f.send(tracesOut, starting, stopped)

		want := before.Clone()
		want.Problems[0].Message, want.Components[1].Error = "new", "new"
		assert.Equal(t, &want, f.Snapshot())
		assert.Equal(t, Ignored{Repeated: 1, Invalid: 2}, f.Ignored())
	})
}

func TestANoOpAllocatesNothing(t *testing.T) {
	f := fixture{New(byDefault)}
	defer f.Close()
	f.send(tracesOut, starting, recoverable)
	known, unknown, repeat := instanceID(tracesOut), instanceID(logsOut), componentstatus.NewRecoverableErrorEvent(errors.New("again"))
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		f.Report(known, repeat)
		f.Report(known, eventStopped)
		f.Report(unknown, repeat)
	}))
}

func TestPartialReloadLeavesNothingBehind(t *testing.T) {
	for _, wayOut := range [][]componentstatus.Status{{stopping, stopped}, {stopping, recoverable}, {stopping, permanent}} {
		running(t, byDefault, func(t *testing.T, f fixture) {
			f.send(tracesIn, permanent)
			f.send(tracesIn, wayOut...)
			f.send(logsIn, wayOut...)
			f.send(tracesIn, starting, ok)
			wait(time.Hour)
			assert.Equal(t, health.OK, f.Verdict().Health)
			assert.Len(t, f.Snapshot().Components, len(everyInstance)-1)
		})
	}
}

func TestAMemoryLimitersRefusalsShowOnEveryPipeline(t *testing.T) {
	const first, second, third = "processor:memory_limiter logs", "processor:memory_limiter metrics", "processor:memory_limiter traces"
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		f.send("processor:memory_limiter/other logs", starting, ok)
		f.send(first, starting, ok)
		f.send(second, starting, ok, recoverable)
		f.send(third, starting, ok)
		assert.Equal(t, []string{first + " recoverable_error", second + " recoverable_error", third + " recoverable_error"}, f.problemList())
		f.send(third, ok)
		assert.Empty(t, f.problemList())
	})
}

func TestStuckNamesWhatHoldsUpAStartOrAShutdown(t *testing.T) {
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		f.send(tracesOut, starting, recoverable) // has returned from Start, as the next one's Starting shows
		f.send(tracesIn, starting)
		wait(StuckAfter - 1)
		f.send(tracesIn, recoverable) // is retrying inside Start
		assert.Len(t, f.problemList(), 2)
		wait(1)
		assert.Equal(t, []string{tracesOut + " recoverable_error", tracesIn + " recoverable_error", tracesIn + " stuck"}, f.problemList())

		f.Advance(Running)
		f.send(tracesIn, ok)
		f.send(tracesOut, ok)
		f.Advance(Stopping)
		wait(time.Hour)
		assert.Empty(t, f.problemList(), "a drain is not stuck")

		f.send(tracesOut, stopping)
		wait(StuckAfter)
		assert.Equal(t, []string{tracesOut + " stuck"}, f.problemList())
		assert.Equal(t, "has been stopping for over 30s", f.Problems()[0].Message)
		assert.True(t, f.Verdict().Probes.Live)
		f.send(tracesOut, stopped)
		assert.Empty(t, f.problemList())
	})
}

func TestAHoldIsNotBlamedOnTheLastExtension(t *testing.T) {
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		f.send(pprof, starting, recoverable)
		f.DeclarePipelines([]string{"traces"})
		wait(time.Hour)
		assert.Equal(t, []string{pprof + " recoverable_error"}, f.problemList())
	})
}

func TestAPartLivesInItsOwnersPipelines(t *testing.T) {
	onFakeClock(t, byDefault, func(t *testing.T, f fixture) {
		_, err := f.AddPart("receiver:otlp", "licence")
		require.ErrorContains(t, err, "receiver:otlp is not running")

		f.send(tracesIn, starting)
		report, err := f.AddPart("receiver:otlp", "licence")
		require.NoError(t, err)
		report(componentstatus.NewFatalErrorEvent(errors.New("expired")))
		f.send(logsIn, starting)
		assert.Equal(t, []string{
			"receiver:otlp#licence logs/audit permanent_error !ready", "receiver:otlp#licence traces permanent_error !ready",
		}, f.problemList())
		assert.Equal(t, "expired", f.Problems()[0].Message)
		assert.True(t, f.Verdict().Probes.Live)

		f.send(tracesIn, stopping, stopped)
		f.send(logsIn, stopping, stopped)
		assert.Empty(t, f.Snapshot().Components)

		f.send(tracesIn, starting)
		report(eventStarting)
		assert.Len(t, f.Snapshot().Components, 1, "the part of a former owner stays gone")
	})
}

func TestTextIsMaskedAndCutEverywhere(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		const secret = "https://user:hunter2@backend/?key=hunter2 "
		attributes := pcommon.NewMap()
		require.NoError(t, attributes.FromRaw(map[string]any{
			"attempt": 3, "ratio": math.NaN(), "up": true, secret: secret, "long": strings.Repeat("x", 1<<20),
			"nested": map[string]any{"urls": []any{secret}}, "many": make([]any, 100_000),
		}))
		cursor := f.Resume(f.Epoch(), f.Snapshot().Seq)
		f.Report(instanceID(pprof), componentstatus.NewEvent(recoverable,
			componentstatus.WithError(errors.New(strings.Repeat(secret, 1000))), componentstatus.WithAttributes(attributes)))

		change, err := cursor.NextChange(t.Context())
		require.NoError(t, err)
		published, err := json.Marshal(health.Event{Snapshot: f.Snapshot(), Change: change})
		require.NoError(t, err)
		assert.NotContains(t, string(published), "hunter2")
		assert.Less(t, len(published), 6*safetext.MaxMessage)
		shown := f.Snapshot().Components[2].Attributes
		assert.Equal(t, `3 "NaN" true {"urls":["https://user:xxxxx@backend/?xxxxx "]}`,
			strings.Join([]string{string(shown["attempt"]), string(shown["ratio"]), string(shown["up"]), string(shown["nested"])}, " "))
	})
}

func TestOddEventsDoNoHarm(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		var broken *fs.PathError
		f.Report(instanceID(pprof), componentstatus.NewEvent(recoverable, componentstatus.WithError(broken), componentstatus.WithAttributes(pcommon.Map{})))
		assert.Contains(t, f.Snapshot().Problems[0].Message, "*fs.PathError")

		crowd := pcommon.NewMap()
		for i := range maxAttributes + 5 {
			crowd.PutInt(strconv.Itoa(i), 0)
		}
		f.Report(instanceID(pprof), componentstatus.NewEvent(ok, componentstatus.WithAttributes(crowd)))
		assert.Equal(t, "5", string(f.Snapshot().Components[2].Attributes[cutAttribute]))
	})
}

func TestAPartWithSeveralHoldersShowsTheWorstUntilTheLastStops(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		hold := func() func(componentstatus.Status) {
			report, err := f.AddPart(pprof, "p")
			require.NoError(t, err)
			return func(status componentstatus.Status) { report(componentstatus.NewEvent(status)) }
		}
		a, b, c := hold(), hold(), hold()
		a(recoverable)
		b(ok)
		c(ok)
		assert.Equal(t, []string{pprof + "#p recoverable_error"}, f.problemList())
		a(stopping)
		a(stopped)
		b(permanent)
		assert.Equal(t, []string{pprof + "#p permanent_error !ready"}, f.problemList())
		b(stopped) // with no Stopping before it
		assert.Equal(t, health.OK, f.Verdict().Health)
		assert.Len(t, f.Snapshot().Components, len(everyInstance)+1)
		c(stopped)
		assert.Len(t, f.Snapshot().Components, len(everyInstance))
	})
}

func TestARetiredReceiverCannotSpeakForItsReplacement(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		const kafka = "receiver:kafka traces"
		old := instanceID(kafka)
		for _, status := range []componentstatus.Status{starting, ok, stopping, recoverable} {
			f.Report(old, componentstatus.NewEvent(status))
		}
		f.send(kafka, starting, ok)
		f.Report(old, componentstatus.NewEvent(permanent))
		assert.Equal(t, health.OK, f.Verdict().Health)
		f.Report(old, componentstatus.NewEvent(fatal))
		assert.False(t, f.Verdict().Probes.Live, "the collector acts on that")
	})
}

func TestAComponentMayReuseItsAttributes(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		attributes := pcommon.NewMap()
		attributes.PutInt("try", 1)
		f.Report(instanceID(pprof), componentstatus.NewEvent(ok, componentstatus.WithAttributes(attributes)))
		attributes.PutInt("try", 2)
		assert.Equal(t, "1", string(f.Snapshot().Components[2].Attributes["try"]))
	})
}
