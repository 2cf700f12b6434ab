//go:build soak

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
	"github.com/readiness/readiness/internal/replay"
	"github.com/readiness/readiness/internal/testmachine"
)

const flappers = 20

func config(root, backend string) string {
	var receivers, pipelines strings.Builder
	for i := range flappers {
		fmt.Fprintf(&receivers, "  script/%d:\n", i)
		fmt.Fprintf(&pipelines, "    logs/%d: {receivers: [script/%[1]d], exporters: [script]}\n", i)
	}
	return fmt.Sprintf(`
extensions:
  recorder: {subscribe: true, deaf: true}
  readiness:
    endpoint: "{{http}}"
    grpc: {endpoint: "{{grpc}}"}
    cloud_init: {root_path: %q, timeout: 200ms}
    delivery: {interval: 200ms, stall_after: 500ms}
    probes: {ready: {fail_on: [{reasons: [recoverable_error, queue_full], for: 20ms, clear_after: 20ms}]}}
receivers:
  otlp: {protocols: {http: {endpoint: "{{otlp}}", middlewares: [{id: readiness}]}}}
%s
exporters:
  script:
  otlp_http:
    endpoint: http://%s
    timeout: 300ms
    write_buffer_size: 4096 # at the default of 512 KiB, the heap would show how many connections happen to be idle
    sending_queue: {queue_size: 20}
    retry_on_failure: {initial_interval: 100ms, max_interval: 200ms}
service:
  extensions: [readiness, recorder]
  pipelines:
    traces: {receivers: [otlp], exporters: [otlp_http]}
%s`, root, &receivers, backend, &pipelines)
}

type soak struct {
	*harness.Collector
	t       *testing.T
	config  string
	machine *testmachine.Machine
	backend *harness.Backend
	grpc    healthpb.HealthClient

	// reloads is odd while one is under way.
	reloads, probes, reports, streams, slowest atomic.Int64
}

func TestSoak(t *testing.T) {
	s := &soak{t: t, machine: testmachine.New(t).Run(), backend: harness.NewBackend(t)}
	s.config = config(s.machine.Root, s.backend.Address)
	s.Collector = harness.Start(t, s.config)
	s.AwaitCode("/startupz", 200)
	s.grpc = s.Health("grpc")

	following, stopFollowing := context.WithCancel(t.Context())
	var followers sync.WaitGroup
	defer followers.Wait()
	defer stopFollowing()
	subscribers := []*subscriber{{}, {nap: time.Second}}
	for _, sub := range subscribers {
		followers.Go(func() { sub.follow(following, t, s.Collector) })
	}

	// The first third warms up, so that what grows after it is a leak and not a cache.
	s.load(1, *duration/3)
	s.calm(subscribers)
	warm := s.Usage()
	s.load(2, *duration*2/3)
	final := s.calm(subscribers)
	end := s.Usage()

	t.Logf("%d reports, %d probes (slowest %s), %d streams, %d reloads; heap %.1f to %.1f MiB; goroutines %d to %d",
		s.reports.Load(), s.probes.Load(), time.Duration(s.slowest.Load()), s.streams.Load(), s.reloads.Load()/2,
		float64(warm.HeapBytes)/(1<<20), float64(end.HeapBytes)/(1<<20), warm.Goroutines, end.Goroutines)
	for what, count := range map[string]*atomic.Int64{"reports": &s.reports, "probes": &s.probes, "streams": &s.streams, "reloads": &s.reloads} {
		assert.Positive(t, count.Load(), what)
	}
	assert.Less(t, time.Duration(s.slowest.Load()), kubeletTimeout)
	assert.Less(t, end.HeapBytes, warm.HeapBytes*5/4+1<<20)

	require.Zero(t, s.Stop()) // the harness then looks for races, panics and leaked goroutines
	assert.Equal(t, replay.Of(&final), s.goSubscribersViewAt(final))
}

// load runs every actor at once.
func (s *soak) load(seed uint64, length time.Duration) {
	ctx, cancel := context.WithTimeout(s.t.Context(), length)
	var actors sync.WaitGroup
	defer actors.Wait()
	defer cancel()
	every := func(period time.Duration, act func(context.Context, *rand.Rand)) {
		seed += 100
		random := rand.New(rand.NewPCG(seed, 0))
		actors.Go(func() {
			for ctx.Err() == nil {
				act(ctx, random)
				pause(ctx, time.Duration(random.Int64N(int64(2*period))))
			}
		})
	}
	for range 2 {
		every(20*time.Millisecond, s.flap)
		every(10*time.Millisecond, s.probe)
	}
	for range 16 {
		every(50*time.Millisecond, s.stream)
	}
	every(100*time.Millisecond, s.rewriteCloudInit)
	every(20*time.Millisecond, func(context.Context, *rand.Rand) { s.Send("traces") })
	every(time.Second, func(_ context.Context, random *rand.Rand) {
		s.backend.Set([]harness.Mode{harness.Up, harness.Stopped, harness.Hung, harness.Refusing}[random.IntN(4)])
	})

	for pause(ctx, 4*time.Second); ctx.Err() == nil; pause(ctx, 4*time.Second) {
		s.reloads.Add(1)
		epoch := s.Status().Epoch
		s.Reload(s.config)
		s.AwaitLog("Everything is ready", int(s.reloads.Load()/2)+2)
		require.NotEqual(s.t, epoch, s.Status().Epoch)
		s.reloads.Add(1)
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

func (s *soak) flap(_ context.Context, random *rand.Rand) {
	events := make([]scripted.Event, 1+random.IntN(8))
	if random.IntN(200) == 0 {
		events = make([]scripted.Event, 3000) // more than any subscriber can keep up with
	}
	for i := range events {
		events[i] = []scripted.Event{
			{Status: health.StatusOK},
			{Status: health.StatusRecoverableError, Error: fmt.Sprint("try ", i), Attributes: map[string]any{"try": i}},
		}[random.IntN(2)]
	}
	if code, _ := s.Control("/report", fmt.Sprint("receiver:script/", random.IntN(flappers)), events...); code == 200 {
		s.reports.Add(int64(len(events)))
	}
}

func (s *soak) probe(_ context.Context, random *rand.Rand) {
	path := []string{"/livez", "/startupz", "/readyz", "/readyz?verbose", "/readyz?pipeline=logs/0"}[random.IntN(5)]
	reloads, began := s.reloads.Load(), time.Now()
	code, body := s.Get(path)
	took := int64(time.Since(began))
	if reloads%2 == 1 || reloads != s.reloads.Load() {
		return
	}
	s.probes.Add(1)
	assert.True(s.t, code == 200 || code == 503 && strings.HasPrefix(path, "/readyz"), "%s: %d %s", path, code, body)
	for slowest := s.slowest.Load(); took > slowest && !s.slowest.CompareAndSwap(slowest, took); {
		slowest = s.slowest.Load()
	}
}

// stream opens a stream, perhaps reads it and perhaps stalls, and then drops it.
func (s *soak) stream(ctx context.Context, random *rand.Rand) {
	ctx, drop := context.WithTimeout(ctx, time.Duration(random.IntN(3000))*time.Millisecond)
	defer drop()
	reads := random.IntN(3) == 0
	if random.IntN(2) == 0 {
		watch, err := s.grpc.Watch(ctx, &healthpb.HealthCheckRequest{})
		if err != nil {
			return
		}
		for reads && err == nil {
			_, err = watch.Recv()
		}
	} else {
		stream, err := s.OpenEvents(ctx, "")
		if err != nil {
			return
		}
		defer stream.Close()
		if reads {
			var view replay.View
			for event := range stream.Events() {
				assert.NoError(s.t, view.Apply(event)) //nolint:testifylint // not on the test's goroutine
			}
		}
	}
	s.streams.Add(1)
	<-ctx.Done()
}

func (s *soak) rewriteCloudInit(_ context.Context, random *rand.Rand) {
	[]func(){
		func() { s.machine.Run() },
		func() { s.machine.Succeed() },
		func() { s.machine.Succeed("a warning") },
		func() { s.machine.Fail("an error") },
		func() { s.machine.Write("status.json", "{") },
	}[random.IntN(5)]()
}

// calm mends everything, and checks that the collector and each subscriber arrive at the same good state.
func (s *soak) calm(subscribers []*subscriber) health.Snapshot {
	s.backend.Set(harness.Up)
	s.machine.Succeed()
	for i := range flappers {
		s.Report(fmt.Sprint("receiver:script/", i), scripted.Event{Status: health.StatusOK})
	}
	return s.AwaitStatus("all to be well, and every subscriber to know it", func(final health.Snapshot) bool {
		for _, sub := range subscribers {
			if !sub.sees(replay.Of(&final)) {
				return false
			}
		}
		return final.Health == health.OK
	})
}

// goSubscribersViewAt replays all that the Go subscriber got, as far as a snapshot.
func (s *soak) goSubscribersViewAt(final health.Snapshot) (view replay.View) {
	epoch := ""
	for _, record := range s.Records() {
		require.NoError(s.t, view.Apply(*record.Subscribed))
		if snapshot := record.Subscribed.Snapshot; snapshot != nil {
			epoch = snapshot.Epoch
		}
		if epoch == final.Epoch && view.Seq == final.Seq {
			break
		}
	}
	return view
}

// subscriber follows /v1/events, dropping and resuming its stream every so often.
type subscriber struct {
	nap time.Duration

	mu   sync.Mutex
	view replay.View
}

func (sub *subscriber) follow(ctx context.Context, t *testing.T, c *harness.Collector) {
	for lastID := ""; ctx.Err() == nil; pause(ctx, sub.nap+20*time.Millisecond) {
		connection, drop := context.WithTimeout(ctx, 2*time.Second)
		if stream, err := c.OpenEvents(connection, lastID); err == nil {
			for event := range stream.Events() {
				sub.mu.Lock()
				assert.NoError(t, sub.view.Apply(event))
				sub.mu.Unlock()
				lastID = stream.LastID
			}
		}
		drop()
	}
}

func (sub *subscriber) sees(view replay.View) bool {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	return assert.ObjectsAreEqual(view, sub.view)
}
