package healthcheck

import (
	"net/http"
	"sync"
	"time"

	"github.com/readiness/readiness/internal/tracker"
)

// statusTrees derives the v2 answers from the tracker when they are asked for, and serves them over HTTP.
type statusTrees struct {
	tracker *tracker.Tracker
	policy  policy

	mu     sync.Mutex // guards latest, and is held while building, so that a crowd of readers shares one build
	latest *tree
}

func (s *statusTrees) current() *tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from, now := s.read(), time.Now(); s.latest == nil || !s.latest.holds(from, now) {
		s.latest = newTree(s.policy, from, now)
	}
	return s.latest
}

// read returns a verdict and a snapshot from the same phase. There are three, so it tries at most as often.
func (s *statusTrees) read() reading {
	for {
		verdict := s.tracker.Verdict()
		if snapshot := s.tracker.Snapshot(); s.tracker.Verdict().Phase == verdict.Phase {
			return reading{verdict, snapshot}
		}
	}
}

func (s *statusTrees) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch found, known := s.current().answers[query.Get("pipeline")]; {
	case !known:
		w.WriteHeader(http.StatusNotFound)
	case query.Has("verbose") && query.Get("verbose") != "false":
		writeJSON(w, found.code, found.verbose())
	default:
		writeJSON(w, found.code, found.brief())
	}
}
