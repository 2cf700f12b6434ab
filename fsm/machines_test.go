package fsm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/pipeline"
	"pgregory.net/rapid"
)

type statuses = []componentstatus.Status

var everyStatus = statuses{none, starting, ok, recoverable, permanent, fatal, stopping, stopped}

// expected has a row for each status and a column for each report, in everyStatus's order:
// M moves, r repeats, and a dot is invalid.
var expected = map[componentstatus.Status]string{
	none:        ".M......",
	starting:    ".rMMMMM.",
	ok:          "..rMMMM.",
	recoverable: "..MrMMM.",
	permanent:   "....r.M.",
	fatal:       ".....r..",
	stopping:    "...MMMrM",
	stopped:     ".......r",
}

func expectedOutcome(from, to componentstatus.Status) Outcome {
	return map[byte]Outcome{'M': Moved, 'r': Repeated, '.': Invalid}[expected[from][to]]
}

func newID(name string) *componentstatus.InstanceID {
	return componentstatus.NewInstanceID(component.MustNewIDWithName("otlp", name), component.KindReceiver, pipeline.NewID(pipeline.SignalTraces))
}

func recording() (*Machines, *statuses) {
	heard := &statuses{}
	return New(func(_ *componentstatus.InstanceID, event *componentstatus.Event) {
		*heard = append(*heard, event.Status())
	}), heard
}

func TestEveryPairOfStatuses(t *testing.T) {
	for _, from := range everyStatus {
		for _, to := range everyStatus {
			t.Run(fmt.Sprint(from, " to ", to), func(t *testing.T) {
				var state State
				path := map[componentstatus.Status]statuses{none: {}, stopped: {starting, stopping, stopped}}[from]
				if path == nil {
					path = statuses{starting, from}
				}
				for _, step := range path {
					state.Apply(componentstatus.NewEvent(step))
				}
				require.Equal(t, from, state.Status())

				want, ends := expectedOutcome(from, to), from
				if want == Moved {
					ends = to
				}
				assert.Equal(t, want, state.Apply(componentstatus.NewEvent(to)))
				assert.Equal(t, ends, state.Status())
			})
		}
	}
}

func TestARepeatKeepsItsTimeAndShowsItsText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		machines, heard := recording()
		id, began := newID("a"), time.Now()
		machines.Report(id, componentstatus.NewEvent(starting))
		machines.Report(id, componentstatus.NewRecoverableErrorEvent(errors.New("old")))
		time.Sleep(time.Minute)
		assert.Equal(t, Repeated, machines.Report(id, componentstatus.NewRecoverableErrorEvent(errors.New("new"))))
		assert.Equal(t, Invalid, machines.Report(id, componentstatus.NewEvent(stopped)))

		assert.Equal(t, statuses{starting, recoverable}, *heard)
		assert.Equal(t, began, machines.State(id).Since())
		assert.EqualError(t, machines.State(id).Latest().Err(), "new")
	})
}

func TestANoOpAllocatesNothing(t *testing.T) {
	machines, _ := recording()
	known, unknown := newID("a"), newID("b")
	repeat, invalid := componentstatus.NewEvent(starting), componentstatus.NewEvent(stopped)
	machines.Report(known, repeat)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		machines.Report(known, repeat)
		machines.Report(known, invalid)
		machines.Report(unknown, invalid)
	}))
}

func TestNilIsInvalid(t *testing.T) {
	machines := New(nil)
	assert.Equal(t, Invalid, machines.Report(nil, componentstatus.NewEvent(starting)))
	assert.Equal(t, Invalid, machines.Report(newID("a"), nil))
	assert.Equal(t, Invalid, machines.Report(newID("a"), componentstatus.NewEvent(99)))
}

func TestACallbackMayReportAgainEvenAcrossARestart(t *testing.T) {
	var (
		machines *Machines
		heard    statuses
	)
	machines = New(func(id *componentstatus.InstanceID, event *componentstatus.Event) {
		if len(heard) == 0 {
			for _, next := range (statuses{stopping, stopped, starting, ok}) {
				machines.Report(id, componentstatus.NewEvent(next))
			}
		}
		heard = append(heard, event.Status())
	})
	machines.Report(newID("a"), componentstatus.NewEvent(starting))
	assert.Equal(t, statuses{starting, stopping, stopped, starting, ok}, heard)
	assert.Equal(t, ok, machines.State(newID("a")).Status())
}

func TestACallbackThatPanicsLeavesTheMachineUsable(t *testing.T) {
	var heard statuses
	machines := New(func(_ *componentstatus.InstanceID, event *componentstatus.Event) {
		if heard = append(heard, event.Status()); len(heard) == 1 {
			panic("oops")
		}
	})
	assert.Panics(t, func() { machines.Report(newID("a"), componentstatus.NewEvent(starting)) })
	machines.Report(newID("a"), componentstatus.NewEvent(ok))
	assert.Equal(t, statuses{starting, ok}, heard)
}

func TestAnyReportsFollowTheTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var got, want []string
		note := func(mark string) Callback {
			return func(id *componentstatus.InstanceID, event *componentstatus.Event) {
				got = append(got, fmt.Sprint(mark, id.ComponentID().Name(), event.Status()))
			}
		}
		machines, model := New(note("moved "), WithIgnored(note("ignored "))), map[string]componentstatus.Status{}
		for range rapid.IntRange(1, 100).Draw(t, "reports") {
			name, status := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"), rapid.SampledFrom(everyStatus).Draw(t, "status")
			outcome, mark := expectedOutcome(model[name], status), "ignored "
			if outcome == Moved {
				model[name], mark = status, "moved "
			}
			if model[name] == stopped {
				delete(model, name)
			}
			want = append(want, fmt.Sprint(mark, name, status))
			require.Equal(t, outcome, machines.Report(newID(name), componentstatus.NewEvent(status)))
			require.Equal(t, model[name], machines.State(newID(name)).Status())
			require.Len(t, machines.instances, len(model), "only live instances are kept")
		}
		require.Equal(t, want, got)
	})
}

func TestConcurrentReportsAreHeardAsAValidPath(t *testing.T) {
	machines, heard := recording() // unguarded, so the race detector also checks that calls never overlap
	var reporters sync.WaitGroup
	for seed := range uint64(8) {
		reporters.Go(func() {
			random, choices := rand.New(rand.NewPCG(seed, 0)), statuses{starting, ok, recoverable, permanent, stopping, stopped}
			for range 2000 {
				machines.Report(newID("a"), componentstatus.NewEvent(choices[random.IntN(len(choices))]))
			}
		})
	}
	reporters.Wait()

	require.Greater(t, len(*heard), 100)
	at := none
	for _, next := range *heard {
		require.Equal(t, Moved, expectedOutcome(at, next), "%s to %s", at, next)
		if at = next; at == stopped {
			at = none
		}
	}
	assert.Equal(t, at, machines.State(newID("a")).Status())
}

func TestNoOpsDoNotPileUpBehindASlowCallback(t *testing.T) {
	var machines *Machines
	ignored := 0
	machines = New(func(id *componentstatus.InstanceID, event *componentstatus.Event) {
		for range 10_000 {
			machines.Report(id, event)
		}
	}, WithIgnored(func(*componentstatus.InstanceID, *componentstatus.Event) { ignored++ }))
	machines.Report(newID("a"), componentstatus.NewEvent(starting))
	assert.Equal(t, 1024, ignored)
}
