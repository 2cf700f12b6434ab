package healthcheck

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/grpcserver"
)

// watchInterval is the least time between two wake-ups of the Watch streams. Each costs a snapshot, which
// takes the lock that reports need, so a storm of reports must not become a storm of snapshots.
const watchInterval = 20 * time.Millisecond

// services gives the v2 status under contrib's names, and the engine's answers under the rest.
type services struct {
	statuses *statusTrees
	engine   grpcserver.Services

	mu      sync.Mutex    // guards changed
	changed chan struct{} // nil while nobody waits
}

func (s *services) Serving(name string) (serving, known bool) {
	switch name {
	case string(health.Ready), string(health.Live), string(health.Startup), health.SourceCloudInit:
		return s.engine.Serving(name)
	}
	found, known := s.statuses.current().answers[name]
	return found.code == http.StatusOK, known
}

func (s *services) All() map[string]bool {
	all := s.engine.All()
	for name, found := range s.statuses.current().answers {
		all[name] = found.code == http.StatusOK
	}
	return all
}

// Changed has all streams share one wait, which ends with the tracker at the latest.
func (s *services) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
		verdictChanged := s.engine.Changed() // taken before the tree, so that nothing falls between them
		go s.wake(s.statuses.current(), verdictChanged, time.Now().Add(watchInterval))
	}
	return s.changed
}

// wake closes s.changed once seen is out of date, and not before earliest.
func (s *services) wake(seen *tree, verdictChanged <-chan struct{}, earliest time.Time) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var expired <-chan time.Time
	if !seen.expires.IsZero() {
		expired = time.After(time.Until(seen.expires))
	}
	go func() {
		defer cancel()
		select {
		case <-verdictChanged:
		case <-expired:
		case <-ctx.Done():
		}
	}()
	if _, err := s.statuses.tracker.Resume(seen.snapshot.Epoch, seen.snapshot.Seq).NextChange(ctx); errors.Is(err, io.EOF) {
		return // the server is about to stop, and has each stream look once more
	}
	time.Sleep(time.Until(earliest))
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = nil
}
