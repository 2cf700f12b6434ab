package sharedcomponent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"pgregory.net/rapid"
)

const (
	ok          = componentstatus.StatusOK
	recoverable = componentstatus.StatusRecoverableError
	permanent   = componentstatus.StatusPermanentError
	fatal       = componentstatus.StatusFatalError
)

type statuses = []componentstatus.Status

type fake struct {
	onStart           statuses
	startErr, stopErr error
	starts, stops     int
	host              component.Host
}

func (f *fake) Start(_ context.Context, host component.Host) error {
	f.starts++
	f.host = host
	f.report(f.onStart...)
	return f.startErr
}

func (f *fake) Shutdown(context.Context) error {
	f.stops++
	return f.stopErr
}

func (f *fake) report(reports ...componentstatus.Status) {
	for _, status := range reports {
		componentstatus.ReportStatus(f.host, componentstatus.NewEvent(status))
	}
}

// pipe is one instance: its handle, and the host that it is started on.
type pipe struct {
	*Component[*fake]
	component.Host
	heard  statuses
	onHear func()
}

func (p *pipe) Report(event *componentstatus.Event) {
	p.heard = append(p.heard, event.Status())
	if p.onHear != nil {
		p.onHear()
	}
}

func (p *pipe) start() error { return p.Start(context.Background(), p) }
func (p *pipe) stop() error  { return p.Shutdown(context.Background()) }

func share(t require.TestingT, shared *fake, count int, options ...Option) (*Map[string, *fake], []*pipe) {
	m, pipes := NewMap[string, *fake](options...), make([]*pipe, count)
	for i := range pipes {
		handle, err := m.LoadOrStore("key", func() (*fake, error) { return shared, nil })
		require.NoError(t, err)
		pipes[i] = &pipe{Component: handle, Host: componenttest.NewNopHost()}
	}
	return m, pipes
}

func TestItStartsOnceAndStopsOnceUnderConcurrentCalls(t *testing.T) {
	for _, options := range [][]Option{nil, {WithStopAtLastShutdown()}} {
		shared := &fake{onStart: statuses{recoverable}}
		m, pipes := share(t, shared, 16, options...)
		for _, call := range []func(*pipe) error{(*pipe).start, (*pipe).stop} {
			var calls sync.WaitGroup
			for _, p := range slices.Concat(pipes, pipes) {
				calls.Go(func() { assert.NoError(t, call(p)) })
			}
			calls.Wait()
		}
		assert.Equal(t, [2]int{1, 1}, [2]int{shared.starts, shared.stops})
		assert.Empty(t, m.entries)
		for _, p := range pipes {
			assert.Equal(t, statuses{recoverable}, p.heard)
		}
	}
}

func TestAFailedCreateLeavesTheKeyFree(t *testing.T) {
	m, failure := NewMap[string, *fake](), errors.New("bad config")
	_, err := m.LoadOrStore("key", func() (*fake, error) { return nil, failure })
	require.ErrorIs(t, err, failure)
	assert.Empty(t, m.entries)
}

func TestALateShutdownLeavesTheKeysNextComponentAlone(t *testing.T) {
	m, old := share(t, &fake{}, 2)
	require.NoError(t, old[0].stop())
	fresh := &fake{}
	first, err := m.LoadOrStore("key", func() (*fake, error) { return fresh, nil })
	require.NoError(t, err)
	require.ErrorIs(t, old[1].start(), errStopped)
	require.NoError(t, old[1].stop())

	second, err := m.LoadOrStore("key", func() (*fake, error) { return &fake{}, nil })
	require.NoError(t, err)
	assert.NotSame(t, first, second)
	assert.Same(t, fresh, second.Unwrap())
	assert.Zero(t, fresh.stops)
}

func TestOnlyTheInstanceBeingStartedHearsOfAFailedStart(t *testing.T) {
	shared := &fake{onStart: statuses{permanent}, startErr: errors.New("no port")}
	_, pipes := share(t, shared, 3)
	require.ErrorIs(t, pipes[0].start(), shared.startErr)
	require.ErrorIs(t, pipes[1].start(), shared.startErr)
	assert.Equal(t, []statuses{{permanent}, nil, nil}, []statuses{pipes[0].heard, pipes[1].heard, pipes[2].heard})
	assert.Equal(t, 1, shared.starts)
}

func TestStoppingAtTheLastCountsHandlesThatNeverStarted(t *testing.T) {
	shared := &fake{stopErr: errors.New("not flushed")}
	_, pipes := share(t, shared, 2, WithStopAtLastShutdown())
	require.NoError(t, pipes[0].start())
	require.NoError(t, pipes[0].stop())
	require.NoError(t, pipes[0].stop())
	assert.Zero(t, shared.stops)
	require.ErrorIs(t, pipes[0].start(), errStopped)
	require.ErrorIs(t, pipes[1].stop(), shared.stopErr)
	assert.Equal(t, 1, shared.stops)
}

func TestTheOthersHearOfAFatalBeforeItsReportCanBlock(t *testing.T) {
	shared := &fake{}
	_, pipes := share(t, shared, 2)
	require.NoError(t, errors.Join(pipes[0].start(), pipes[1].start()))
	pipes[0].onHear = func() {
		assert.Equal(t, statuses{permanent}, pipes[1].heard)
		assert.NoError(t, pipes[1].stop(), "the collector shuts down meanwhile")
	}
	shared.report(fatal)
	assert.Equal(t, statuses{fatal}, pipes[0].heard)
}

func TestAHostMayMakeTheComponentReportAgain(t *testing.T) {
	shared := &fake{}
	_, pipes := share(t, shared, 2)
	require.NoError(t, errors.Join(pipes[0].start(), pipes[1].start()))
	pipes[1].onHear = func() {
		pipes[1].onHear = nil
		shared.report(ok)
	}
	shared.report(recoverable)
	assert.Equal(t, statuses{recoverable, ok}, pipes[0].heard)
	assert.Equal(t, statuses{recoverable, ok}, pipes[1].heard)
}

func TestAHostThatTakesNoReportsIsFine(t *testing.T) {
	shared := &fake{onStart: statuses{recoverable}}
	_, pipes := share(t, shared, 2)
	require.NoError(t, pipes[0].Start(t.Context(), componenttest.NewNopHost()))
	require.NoError(t, pipes[1].start())
	assert.Equal(t, statuses{recoverable}, pipes[1].heard)
}

func TestAnyOrderOfCallsAndReports(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shared := &fake{}
		_, pipes := share(t, shared, 4, WithStopAtLastShutdown())
		var (
			want             = make([]statuses, len(pipes))
			listening, ended []int
			current          componentstatus.Status
			fatalSent        bool
		)
		tell := func(i int) {
			status := current
			if status == fatal && (fatalSent || i != listening[0]) {
				status = permanent
			}
			fatalSent = fatalSent || status == fatal
			want[i] = append(want[i], status)
		}
		pick := rapid.IntRange(0, len(pipes)-1)
		t.Repeat(map[string]func(*rapid.T){
			"start": func(t *rapid.T) {
				i := pick.Draw(t, "pipe")
				require.Equal(t, slices.Contains(ended, i), pipes[i].start() != nil)
				if !slices.Contains(ended, i) && !slices.Contains(listening, i) {
					if listening = append(listening, i); current != componentstatus.StatusNone {
						tell(i)
					}
				}
			},
			"stop": func(t *rapid.T) {
				i := pick.Draw(t, "pipe")
				require.NoError(t, pipes[i].stop())
				listening, ended = slices.DeleteFunc(listening, func(j int) bool { return i == j }), append(ended, i)
			},
			"report": func(t *rapid.T) {
				status := componentstatus.Status(rapid.IntRange(0, 7).Draw(t, "status"))
				shared.report(status)
				if shared.starts > 0 && current != permanent && current != fatal && (status == ok || componentstatus.StatusIsError(status)) {
					current = status
					for _, i := range listening {
						tell(i)
					}
				}
			},
			"": func(t *rapid.T) {
				for i, p := range pipes {
					require.Equal(t, want[i], p.heard, "pipe %d", i)
				}
				require.LessOrEqual(t, max(shared.starts, shared.stops), 1)
			},
		})
	})
}

func TestABacklogIsBoundedAndEndsOnTheCurrentState(t *testing.T) {
	shared := &fake{}
	_, pipes := share(t, shared, 2)
	require.NoError(t, errors.Join(pipes[0].start(), pipes[1].start()))
	pipes[1].onHear = func() {
		pipes[1].onHear = nil
		shared.report(append(slices.Repeat(statuses{recoverable, ok}, 10_000), permanent)...)
	}
	shared.report(ok)
	for _, p := range pipes {
		assert.Less(t, len(p.heard), 2000)
		assert.Equal(t, permanent, p.heard[len(p.heard)-1])
	}
}
