package tracker

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"
	"pgregory.net/rapid"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/replay"
)

// makeChanges makes exactly so many, given a collector that is degraded already.
func (f fixture) makeChanges(count int) {
	for i := range count {
		f.send(tracesOut, []componentstatus.Status{recoverable, ok}[i%2])
	}
}

func TestAReaderMayFallExactlyTheLimitBehind(t *testing.T) {
	for _, behind := range []int{KeptChanges, KeptChanges + 1} {
		running(t, byDefault, func(t *testing.T, f fixture) {
			f.send(pprof, recoverable)
			from := f.Snapshot().Seq
			f.makeChanges(behind)
			require.EqualValues(t, behind, f.Snapshot().Seq-from)

			event, err := f.Resume(f.Epoch(), from).Next(t.Context())
			require.NoError(t, err)
			if behind == KeptChanges {
				assert.Equal(t, from+1, event.Change.Seq)
			} else {
				assert.Equal(t, health.Event{Snapshot: f.Snapshot(), Missed: true}, event)
			}
		})
	}
}

func TestResumingFromAChangeThatNeverWasGivesASnapshot(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		for _, cursor := range []*Cursor{f.Resume(New(byDefault).Epoch(), 1), f.Resume(f.Epoch(), f.Snapshot().Seq+1)} {
			event, err := cursor.Next(t.Context())
			require.NoError(t, err)
			assert.Same(t, f.Snapshot(), event.Snapshot)
		}
	})
}

func TestAWaitingReaderGetsTheLastChangesAndThenTheEnd(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := f.Resume(f.Epoch(), f.Snapshot().Seq).Next(cancelled)
		require.ErrorIs(t, err, context.Canceled)

		var view replay.View
		go func() {
			for cursor := f.Follow(); ; {
				var event health.Event
				if event, err = cursor.Next(t.Context()); err != nil {
					return
				}
				assert.NoError(t, view.Apply(event))
			}
		}()
		synctest.Wait()
		f.Close()
		f.send(tracesOut, permanent)
		synctest.Wait()
		require.ErrorIs(t, err, io.EOF)
		assert.Equal(t, replay.Of(f.Snapshot()), view)
		assert.Equal(t, health.Stopping, f.Snapshot().Health)
		assert.Empty(t, f.Problems())
	})
}

func drawRules(t *rapid.T) []Rule {
	delay := rapid.SampledFrom([]time.Duration{0, 0, 10 * time.Second})
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Rule {
		return Rule{
			Reasons:   rapid.SliceOfN(rapid.SampledFrom(health.Reasons()), 1, 8).Draw(t, "reasons"),
			Pipelines: rapid.SampledFrom([][]string{nil, nil, {"logs/*"}}).Draw(t, "pipelines"),
			For:       delay.Draw(t, "for"), ClearAfter: delay.Draw(t, "clear_after"),
		}
	}), 0, 2).Draw(t, "rules")
}

// Whatever happens, the changes replay to the snapshot, and the snapshot agrees with the probes.
func TestEveryOutputAgrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			f := fixture{New(Settings{Ready: drawRules(t), Live: drawRules(t), Gate: &Gate{
				ReadyWhen: rapid.SampledFrom([]cloudinit.ReadyWhen{cloudinit.Succeeded, cloudinit.Clean, cloudinit.Finished, cloudinit.Always}).Draw(t, "ready_when"),
				Timeout:   20 * time.Second,
			}})}
			defer f.Close()
			instances := rapid.SampledFrom(append([]string{"processor:memory_limiter traces", "processor:memory_limiter logs/audit"}, everyInstance...))
			statuses := rapid.SampledFrom([]componentstatus.Status{starting, ok, recoverable, ok, recoverable, permanent, stopping, stopped, fatal})
			cursor, view := f.Follow(), replay.View{}
			t.Repeat(map[string]func(*rapid.T){
				"start":  func(t *rapid.T) { f.send(instances.Draw(t, "instance"), starting, ok) },
				"report": func(t *rapid.T) { f.send(instances.Draw(t, "instance"), statuses.Draw(t, "status")) },
				"advance": func(t *rapid.T) {
					f.Advance(rapid.SampledFrom([]Phase{Running, Running, Running, Stopping}).Draw(t, "phase"))
				},
				"wait":       func(t *rapid.T) { wait(time.Duration(rapid.IntRange(1, 31).Draw(t, "seconds")) * time.Second) },
				"cloud-init": func(t *rapid.T) { f.SetCloudInit(rapid.SampledFrom(everyVerdict).Draw(t, "verdict")) },
				"delivery": func(t *rapid.T) {
					f.SetDelivery(Delivery{Findings: []Finding{stalled(rapid.SampledFrom([]string{"logs", "traces", "metrics"}).Draw(t, "signal"), time.Now())}})
				},
				"part": func(t *rapid.T) {
					if report, err := f.AddPart("receiver:otlp", "child"); err == nil {
						report(componentstatus.NewEvent(statuses.Draw(t, "status")))
					}
				},
				"": func(t *rapid.T) {
					for cursor.Pending() {
						event, err := cursor.Next(context.Background())
						require.NoError(t, err)
						require.False(t, event.Missed)
						require.NoError(t, view.Apply(event))
					}
					require.Equal(t, replay.Of(f.Snapshot()), view)
					requireAgreement(t, f)
				},
			})
		})
	})
}

func requireAgreement(t *rapid.T, f fixture) {
	snapshot, verdict := f.Snapshot(), f.Verdict()
	require.Equal(t, snapshot.Probes, verdict.Probes)
	for _, probe := range []health.Probe{health.Live, health.Ready, health.Startup} {
		require.Equal(t, verdict.Passes(probe), len(verdict.Causes(probe)) == 0)
	}
	for id, p := range snapshot.Pipelines {
		check, known := f.PipelineCheck(verdict, id)
		require.True(t, known)
		require.Equal(t, p.Ready, len(check.Causes) == 0)
	}
	for _, p := range snapshot.Problems {
		for _, probe := range p.Fails {
			require.False(t, verdict.Passes(probe))
		}
	}
	require.True(t, f.CloudInit().Passed || !verdict.Probes.Ready, "ready before cloud-init")
}
