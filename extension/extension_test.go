package extension

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

type host map[component.ID]component.Component

func (h host) GetExtensions() map[component.ID]component.Component { return h }

// add builds an extension that opens no port, in a process that has no past.
func (h host) add(t *testing.T, name, yaml string) *Extension {
	process = &processMemory{}
	settings := extensiontest.NewNopSettings(ownTypes[0])
	settings.ID = component.NewIDWithName(ownTypes[0], name)
	config := mustLoad(t, yaml)
	config.HTTP.NetAddr.Endpoint = ""
	e := New(settings, config)
	h[settings.ID] = e
	t.Cleanup(func() { assert.NoError(t, e.Shutdown(context.Background())) })
	return e
}

var (
	kafkaID = component.MustNewID("kafka")
	kafka   = componentstatus.NewInstanceID(kafkaID, component.KindReceiver)
)

func send(e *Extension, id *componentstatus.InstanceID, statuses ...componentstatus.Status) {
	for _, status := range statuses {
		e.Changed(id, componentstatus.NewEvent(status))
	}
}

func TestDrain(t *testing.T) {
	ready := func(e *Extension) { _ = e.Ready() }
	fatal := func(e *Extension) { send(e, kafka, componentstatus.StatusStarting, componentstatus.StatusFatalError) }
	for name, test := range map[string]struct {
		before []func(*Extension)
		want   time.Duration
	}{
		"after being ready":   {[]func(*Extension){ready}, time.Minute},
		"never ready":         {nil, 0},
		"after a fatal error": {[]func(*Extension){ready, fatal}, 0},
		"a fatal error meanwhile": {[]func(*Extension){ready, func(e *Extension) {
			time.AfterFunc(time.Second, func() { fatal(e) })
		}}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := host{}
				e := h.add(t, "", "drain_delay: 1m")
				require.NoError(t, e.Start(t.Context(), h))
				for _, step := range test.before {
					step(e)
				}
				began := time.Now()
				require.NoError(t, e.NotReady())
				assert.Equal(t, test.want, time.Since(began))
			})
		})
	}
}

func TestSeveralInstancesDrainTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := host{}
		a, b := h.add(t, "a", "drain_delay: 40s"), h.add(t, "b", "drain_delay: 1m")
		require.NoError(t, errors.Join(a.Start(t.Context(), h), b.Start(t.Context(), h), a.Ready(), b.Ready()))
		began := time.Now()
		time.AfterFunc(35*time.Second, func() {
			assert.Equal(t, health.Probes{Live: true, Startup: true}, b.tracker.Verdict().Probes)
			assert.Empty(t, a.tracker.Problems())
		})
		require.NoError(t, errors.Join(a.NotReady(), b.NotReady()))
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestAnEchoIsNoProblemButAFailureIs(t *testing.T) {
	e := host{}.add(t, "a", "")
	for _, id := range []component.ID{e.settings.ID, component.MustNewIDWithName("readiness", "b"), component.MustNewID("health_check")} {
		send(e, componentstatus.NewInstanceID(id, component.KindExtension), componentstatus.StatusStarting, componentstatus.StatusRecoverableError)
	}
	assert.Empty(t, e.tracker.Problems())
	for _, c := range e.tracker.Snapshot().Components {
		assert.Equal(t, health.StatusOK, c.Status)
	}
	send(e, componentstatus.NewInstanceID(component.MustNewID("health_check"), component.KindExtension), componentstatus.StatusPermanentError)
	assert.Len(t, e.tracker.Problems(), 1)
}

func TestEventsAreSafeBeforeStartAndAfterShutdown(t *testing.T) {
	h := host{}
	e := h.add(t, "", "")
	e.Changed(nil, nil)
	send(e, kafka, componentstatus.StatusStarting, componentstatus.StatusRecoverableError)
	assert.Len(t, e.tracker.Problems(), 1)

	var reporters sync.WaitGroup
	for range 4 {
		reporters.Go(func() {
			for range 1000 {
				send(e, kafka, componentstatus.StatusOK, componentstatus.StatusRecoverableError)
			}
		})
	}
	require.NoError(t, errors.Join(e.Start(t.Context(), h), e.Ready(), e.NotReady(), e.Shutdown(t.Context())))
	last := e.tracker.Snapshot()
	reporters.Wait()
	send(e, kafka, componentstatus.StatusFatalError)
	require.NoError(t, e.Ready())
	assert.Equal(t, last, e.tracker.Snapshot())
}

func TestFindGivesTheFirstByID(t *testing.T) {
	h := host{}
	_, err := Find(h)
	require.ErrorIs(t, err, ErrNotFound)

	h.add(t, "b", "")
	first := h.add(t, "a", "")
	h[first.settings.ID] = struct{ *Extension }{first}
	client, err := Find(h)
	require.NoError(t, err)
	assert.Equal(t, first.tracker.Epoch(), client.Snapshot().Epoch)
}

func TestSubscriptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := host{}
		e := h.add(t, "", "")
		client, err := Find(h)
		require.NoError(t, err)

		var prompt, slow, cancelled []health.Event
		resume := make(chan struct{})
		ctx, cancel := context.WithCancel(t.Context())
		go func() { prompt = slices.Collect(client.Subscribe(t.Context())) }()
		go func() { cancelled = slices.Collect(client.Subscribe(ctx)) }()
		go func() {
			for event := range client.Subscribe(t.Context()) {
				slow = append(slow, event)
				<-resume
			}
		}()
		synctest.Wait()
		cancel()
		synctest.Wait()
		assert.Len(t, cancelled, 1)

		send(e, kafka, componentstatus.StatusStarting)
		for range tracker.KeptChanges {
			send(e, kafka, componentstatus.StatusRecoverableError, componentstatus.StatusOK)
			synctest.Wait()
		}
		require.NoError(t, e.Shutdown(t.Context()))
		close(resume)
		synctest.Wait()

		last := client.Snapshot()
		require.Len(t, prompt, int(last.Seq)+1)
		for i, event := range prompt[1:] {
			require.EqualValues(t, i+1, event.Change.Seq)
		}
		assert.Equal(t, string(health.Stopping), prompt[last.Seq].Change.To)
		assert.Equal(t, []health.Event{prompt[0], {Snapshot: &last, Missed: true}}, slow)

		slow[1].Snapshot.Components[0].Status = "scribbled"
		assert.Equal(t, health.StatusOK, client.Snapshot().Components[0].Status, "a subscriber has its own copy")
	})
}

func TestAPartCountsLikeAComponent(t *testing.T) {
	h := host{}
	e := h.add(t, "", "")
	require.NoError(t, e.Ready())
	client, err := Find(h)
	require.NoError(t, err)
	_, err = client.PartHost(component.KindReceiver, kafkaID, "broker")
	require.ErrorContains(t, err, "receiver:kafka is not running")

	send(e, kafka, componentstatus.StatusStarting, componentstatus.StatusOK)
	for _, name := range []string{"", "a b", "a\nb", "https://u:p@h", string(make([]byte, maxPartName+1))} {
		_, err = client.PartHost(component.KindReceiver, kafkaID, name)
		require.ErrorContains(t, err, "a part's name")
	}
	part, err := client.PartHost(component.KindReceiver, kafkaID, "broker")
	require.NoError(t, err)
	assert.Equal(t, h.GetExtensions(), part.GetExtensions())

	child := struct {
		component.StartFunc
		component.ShutdownFunc
	}{}
	require.NoError(t, part.Start(t.Context(), child))
	assert.Equal(t, health.StatusOK, client.Snapshot().Components[1].Status)
	part.Report(componentstatus.NewRecoverableErrorEvent(errors.New("old")))
	part.Report(componentstatus.NewRecoverableErrorEvent(errors.New("new")))
	assert.Equal(t, "new", client.Snapshot().Problems[0].Message)
	part.Report(componentstatus.NewFatalErrorEvent(errors.New("gone")))
	assert.Equal(t, health.Probes{Live: true, Startup: true}, client.Snapshot().Probes)

	require.NoError(t, part.Shutdown(t.Context(), child))
	assert.Equal(t, health.OK, client.Snapshot().Health)
	assert.Len(t, client.Snapshot().Components, 1)
}
