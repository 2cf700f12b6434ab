package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/readiness/readiness/health"
)

// silenceLimit is three of the server's heartbeats. Without it, a dead link would look like good health.
const silenceLimit = 45 * time.Second

// Event is a snapshot or a change, with the JSON that it came as.
type Event struct {
	health.Event
	JSON json.RawMessage
}

// Stream is a place in a collector's changes, which lasts from one connection to the next.
type Stream struct {
	client *Client
	lastID string
}

// Stream returns a stream that begins with a snapshot.
func (c *Client) Stream() *Stream { return &Stream{client: c} }

// Follow connects, calls connected, and then visit for each event after the last one seen. It returns
// why the connection ended, or visit's error, and never nil.
func (s *Stream) Follow(ctx context.Context, connected func(), visit func(Event) error) error {
	c := s.client
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(fmt.Errorf("silent for %v", silenceLimit)) })
	defer silence.Stop()

	response, err := c.get(ctx, eventsPath, nil, s.lastID)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if response.StatusCode != http.StatusOK || mediaType != "text/event-stream" {
		return c.refusal(response)
	}
	connected()

	lines := bufio.NewScanner(watchedReader{response.Body, silence})
	lines.Buffer(nil, maxDocument)
	var pending frame
	for lines.Scan() {
		if len(lines.Bytes()) > 0 {
			if pending.add(lines.Bytes()); len(pending.data) > maxDocument {
				return c.tooLarge()
			}
			continue
		}
		if err := s.deliver(pending, visit); err != nil {
			return err
		}
		pending = frame{}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return c.tooLarge()
	case err == nil, errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s closed the stream", c.endpoint.name)
	default:
		return c.unreachable(ctx, err)
	}
}

func (s *Stream) deliver(f frame, visit func(Event) error) error {
	event, ours := Event{JSON: f.data}, false
	switch f.name {
	case "snapshot":
		event.Snapshot, ours = decodeSnapshot(f.data)
	case "change":
		event.Change = &health.Change{}
		ours = json.Unmarshal(f.data, event.Change) == nil && event.Change.Kind != ""
	default:
		return nil // a heartbeat, or an event of a newer release
	}
	if !ours {
		return s.client.misconfigured("sent a %s that is not the readiness extension's: check --endpoint", f.name)
	}
	s.lastID = f.id
	return visit(event)
}

// frame is the fields of one server-sent event.
type frame struct {
	name, id string
	data     []byte
}

func (f *frame) add(line []byte) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "event":
		f.name = string(value)
	case "id":
		f.id = string(value)
	case "data":
		f.data = append(append(f.data, value...), '\n')
	}
}

// watchedReader runs a timer only while it waits for the server, so a slow consumer is not silence.
type watchedReader struct {
	reader  io.Reader
	silence *time.Timer
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.silence.Reset(silenceLimit)
	defer w.silence.Stop()
	return w.reader.Read(p)
}
