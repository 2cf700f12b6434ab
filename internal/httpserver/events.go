package httpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/streamlimit"
	"github.com/readiness/readiness/internal/tracker"
)

const (
	// heartbeatEvery is well inside the minute after which proxies tend to close an idle connection.
	heartbeatEvery = 15 * time.Second
	// stalledAfter is how long a client may leave one write unread.
	stalledAfter = 10 * time.Second
)

// events serves /v1/events.
type events struct {
	tracker *tracker.Tracker
	streams *streamlimit.Limit
	json    *snapshotJSON
}

func (e *events) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := e.streams.Acquire(); err != nil {
		w.Header().Set("Retry-After", "5")
		writeText(w, http.StatusServiceUnavailable, err.Error()+"\n")
		return
	}
	defer e.streams.Release()
	setHeaders(w, []string{"text/event-stream"})
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back
	if r.Method != http.MethodHead {
		_ = e.stream(r.Context(), w, e.cursorAfter(r.Header.Get("Last-Event-ID"))) // it only ever says how the stream ended
	}
}

func (e *events) cursorAfter(id string) *tracker.Cursor {
	epoch, number, _ := strings.Cut(id, "-")
	seq, err := strconv.ParseUint(number, 10, 64)
	if err != nil {
		return e.tracker.Follow()
	}
	return e.tracker.Resume(epoch, seq)
}

// stream gives each write a deadline of its own, in place of the server's one for the whole response.
func (e *events) stream(ctx context.Context, w http.ResponseWriter, cursor *tracker.Cursor) error {
	control := http.NewResponseController(w)
	allowWrite := func() { _ = control.SetWriteDeadline(time.Now().Add(stalledAfter)) }
	allowWrite()
	for {
		if !cursor.Pending() {
			if err := control.Flush(); err != nil {
				return err
			}
			_ = control.SetWriteDeadline(time.Time{}) // under HTTP/2 it would end even an idle stream
		}
		untilHeartbeat, cancel := context.WithTimeout(ctx, heartbeatEvery)
		event, err := cursor.Next(untilHeartbeat)
		cancel()
		allowWrite()
		switch {
		case err == nil:
			err = e.write(w, event)
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			_, err = io.WriteString(w, ": heartbeat\n\n")
		}
		if err != nil {
			return err
		}
	}
}

func (e *events) write(w io.Writer, event health.Event) error {
	var (
		name string
		seq  uint64
		line []byte
		err  error
	)
	if event.Snapshot != nil {
		name, seq = "snapshot", event.Snapshot.Seq
		line, err = e.json.of(event.Snapshot)
	} else {
		name, seq = "change", event.Change.Seq
		line, err = json.Marshal(event.Change)
		line = append(line, '\n')
	}
	if err != nil {
		return err
	}
	// In three writes, so that a stalled client holds no copy of a large snapshot.
	if _, err = fmt.Fprintf(w, "event: %s\nid: %s-%d\ndata: ", name, e.tracker.Epoch(), seq); err != nil {
		return err
	}
	if _, err = w.Write(line); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}
