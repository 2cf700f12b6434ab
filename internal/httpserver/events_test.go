package httpserver

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/confighttp"

	"github.com/readiness/readiness/internal/streamlimit"
	"github.com/readiness/readiness/internal/tracker"
)

// pipes is a listener in memory, so that the real server can run on a fake clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error {
	close(p)
	return nil
}

func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

type fixture struct {
	Settings
	listener pipes
}

func served(t *testing.T, test func(*testing.T, fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{listener: make(pipes), Settings: Settings{
			Config: confighttp.NewDefaultServerConfig(), Telemetry: componenttest.NewNopTelemetrySettings(),
			Tracker: tracker.New(tracker.Settings{}), Streams: &streamlimit.Limit{}, ExposeDetails: true,
		}}
		f.Config.ReadTimeout = 20 * time.Second
		server, err := newServer(context.Background(), f.Settings)
		require.NoError(t, err)
		go func() { _ = server.Serve(f.listener) }()
		defer server.Close()
		test(t, f)
	})
}

func (f fixture) open(t *testing.T, lastEventID string) (code int, body *bufio.Reader) {
	client, server := net.Pipe()
	t.Cleanup(func() { _ = client.Close() })
	f.listener <- server
	_, err := fmt.Fprintf(client, "GET /v1/events HTTP/1.1\r\nHost: x\r\nLast-Event-ID: %s\r\n\r\n", lastEventID)
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(client), nil) //nolint:bodyclose // the pipe is closed instead
	require.NoError(t, err)
	return response.StatusCode, bufio.NewReader(response.Body)
}

// next returns the next event's lines but for its data.
func next(t *testing.T, body *bufio.Reader) string {
	var lines []string
	for {
		line, err := body.ReadString('\n')
		require.NoError(t, err)
		if line == "\n" {
			return strings.Join(lines, ", ")
		}
		if !strings.HasPrefix(line, "data: {") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
}

func TestAStreamOutlivesTheServersTimeoutsAndEndsAfterTheLastChange(t *testing.T) {
	served(t, func(t *testing.T, f fixture) {
		_, body := f.open(t, "")
		assert.Equal(t, "event: snapshot, id: "+f.Tracker.Epoch()+"-0", next(t, body))
		for began := time.Now(); time.Since(began) < 10*f.Config.WriteTimeout; {
			require.Equal(t, ": heartbeat", next(t, body))
		}
		f.Tracker.Close()
		assert.Equal(t, "event: change, id: "+f.Tracker.Epoch()+"-1", next(t, body))
		_, err := body.ReadByte()
		assert.ErrorIs(t, err, io.EOF)
	})
}

func TestLastEventIDResumesOnlyWithinTheEpoch(t *testing.T) {
	served(t, func(t *testing.T, f fixture) {
		f.Tracker.Advance(tracker.Running)
		epoch := f.Tracker.Epoch()
		fresh := "event: snapshot, id: " + epoch + "-3"
		for id, want := range map[string]string{
			epoch + "-1": "event: change, id: " + epoch + "-2", epoch + "-3": ": heartbeat",
			epoch + "-4": fresh, "0000-1": fresh, epoch + "--1": fresh, "rubbish": fresh,
		} {
			_, body := f.open(t, id)
			assert.Equal(t, want, next(t, body), id)
		}
	})
}

func TestAStalledClientLosesItsPlace(t *testing.T) {
	served(t, func(t *testing.T, f fixture) {
		for range streamlimit.Max - 1 {
			require.NoError(t, f.Streams.Acquire())
		}
		code, stalled := f.open(t, "")
		require.Equal(t, http.StatusOK, code)
		next(t, stalled)
		f.Tracker.Advance(tracker.Running)

		time.Sleep(stalledAfter - time.Second)
		code, _ = f.open(t, "")
		assert.Equal(t, http.StatusServiceUnavailable, code)
		time.Sleep(2 * time.Second)
		code, _ = f.open(t, "")
		assert.Equal(t, http.StatusOK, code)
	})
}
