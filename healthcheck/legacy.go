package healthcheck

import (
	"net/http"
	"time"

	"github.com/readiness/readiness/internal/tracker"
)

var legacyDown = []byte(`{"status":"Server not available","upSince":"0001-01-01T00:00:00Z","uptime":""}`)

// legacyPath follows the lifecycle and nothing else, because the Operator probes it for liveness too.
type legacyPath struct {
	tracker *tracker.Tracker
	bodies  *ResponseBodyConfig // nil for JSON
}

func (l legacyPath) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	verdict := l.tracker.Verdict()
	switch up := verdict.Phase == tracker.Running; {
	case l.bodies != nil && up:
		write(w, http.StatusOK, []byte(l.bodies.Healthy))
	case l.bodies != nil:
		write(w, http.StatusServiceUnavailable, []byte(l.bodies.Unhealthy))
	case up:
		writeJSON(w, http.StatusOK, legacyUp(verdict.PhaseSince))
	default:
		writeJSON(w, http.StatusServiceUnavailable, legacyDown)
	}
}

// legacyUp needs no encoder: neither a time nor a duration has a character to escape.
func legacyUp(since time.Time) []byte {
	body := append(make([]byte, 0, 128), `{"status":"Server available","upSince":"`...)
	body = append(since.AppendFormat(body, time.RFC3339Nano), `","uptime":"`...)
	return append(append(body, time.Since(since).String()...), `"}`...)
}
