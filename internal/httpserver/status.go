package httpserver

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

// snapshotJSON encodes each snapshot once, however many clients ask for it.
type snapshotJSON struct {
	mu       sync.Mutex // guards both
	snapshot *health.Snapshot
	encoded  []byte
}

func (c *snapshotJSON) of(snapshot *health.Snapshot) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot != snapshot {
		encoded, err := json.Marshal(snapshot)
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, '\n')
		c.snapshot, c.encoded = snapshot, encoded
	}
	return c.encoded, nil
}

type status struct {
	tracker *tracker.Tracker
	json    *snapshotJSON
}

func (s *status) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	body, err := s.json.of(s.tracker.Snapshot())
	if err != nil {
		writeText(w, http.StatusInternalServerError, "cannot encode the status: "+err.Error()+"\n")
		return
	}
	setHeaders(w, []string{"application/json"})
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body)
}
