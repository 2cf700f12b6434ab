// Package tracker is the one place that decides. Sources feed it; every output reads from it.
//
// It does no I/O and calls nobody back. Writers share one mutex. What probes and streams read is
// published without it, so neither side waits for the other.
package tracker

import (
	"crypto/rand"
	"encoding/hex"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/health"
)

// Phase is where the pipelines are in their life.
type Phase int

// The phases, in order.
const (
	Starting Phase = iota
	Running
	Stopping
)

// Settings are fixed for a Tracker's life.
type Settings struct {
	Ready, Live []Rule
	// Gate is nil if cloud-init is not watched.
	Gate *Gate
	// StartedBefore says that this process has had its pipelines up, before a reload.
	StartedBefore bool
}

// Tracker turns reports into a verdict, snapshots and changes. It is safe for concurrent use.
type Tracker struct {
	epoch string
	rules []*rule

	// Readable without mu.
	verdict         atomic.Pointer[Verdict]
	verdictChanged  signal
	findingsChanged signal
	changes         changeLog
	pipelineIDs     sync.Map      // a set of strings
	revision        atomic.Uint64 // grows whenever a snapshot might differ
	snapshots       snapshotCache

	mu        sync.Mutex // guards all below, and all that it points to
	closed    bool
	next      Verdict // what settle will publish
	open      bool    // no collector-wide cause fails readiness
	pipelines map[string]*pipeline
	unsettled []*pipeline
	instances map[componentstatus.InstanceID]*instance
	// byPointer finds them faster: the collector passes the same pointer for an instance's whole life.
	// A nil value marks one that we have stopped and the collector has not.
	byPointer map[*componentstatus.InstanceID]*instance
	sources   map[string]*source
	blocking  *instance // see watchStuck
	problems  map[*problem]struct{}
	alarms    map[*alarm]struct{}
	ignored   Ignored
	cloudInit cloudInitState
	delivery  deliveryState
}

// New returns a tracker for a collector that is about to start.
func New(settings Settings) *Tracker {
	epoch := make([]byte, 8)
	_, _ = rand.Read(epoch) // never fails
	t := &Tracker{
		epoch:     hex.EncodeToString(epoch),
		rules:     compileRules(settings),
		pipelines: map[string]*pipeline{},
		instances: map[componentstatus.InstanceID]*instance{},
		byPointer: map[*componentstatus.InstanceID]*instance{},
		sources:   map[string]*source{},
		problems:  map[*problem]struct{}{},
		alarms:    map[*alarm]struct{}{},
		next: Verdict{
			Health: health.Starting,
			Since:  time.Now(),
			Probes: health.Probes{Live: true, Startup: settings.StartedBefore},
		},
		delivery: deliveryState{whyNot: "the collector is starting", problems: map[findingKey]*problem{}},
	}
	t.watchCloudInit(settings.Gate)
	t.verdict.Store(new(t.next))
	return t
}

// DeclarePipelines makes pipelines known before any of their components has started.
func (t *Tracker) DeclarePipelines(ids []string) {
	t.update(func(now time.Time) {
		for _, id := range ids {
			t.addPipeline(id, now)
		}
		t.nextLifecycleCall(now)
	})
}

// Advance moves on to a later phase. An earlier one is ignored.
func (t *Tracker) Advance(phase Phase) {
	t.update(func(now time.Time) {
		if phase <= t.next.Phase {
			return
		}
		t.next.Phase, t.next.PhaseSince = phase, now
		t.next.Probes.Startup = t.next.Probes.Startup || phase == Running
		t.nextLifecycleCall(now)
	})
}

// Close ends the tracker's life in the Stopping phase. Cursors end after the last change, and later
// reports are dropped.
func (t *Tracker) Close() {
	t.Advance(Stopping)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for pending := range t.alarms {
		t.cancel(pending)
	}
	t.changes.close()
}

// update runs one write and publishes its effects.
func (t *Tracker) update(write func(now time.Time)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return
	}
	now := time.Now()
	write(now)
	t.settle(now)
}
