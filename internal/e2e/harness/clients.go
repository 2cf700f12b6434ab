package harness

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/readiness/readiness/health"
)

var oneItem = map[string]string{
	"traces":  `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"x"}]}]}]}`,
	"metrics": `{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"x","gauge":{"dataPoints":[{"asInt":"1"}]}}]}]}]}`,
	"logs":    `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"x"}}]}]}]}`,
}

// Send posts one item of a signal to the OTLP/HTTP receiver at {{otlp}}, and returns the status code.
func (c *Collector) Send(signal string) int {
	code, _ := Fetch(http.MethodPost, "http://"+c.Address("otlp")+"/v1/"+signal, []byte(oneItem[signal]), "Content-Type", "application/json")
	return code
}

// Dial returns a gRPC connection to {{name}}, which is closed when the test ends.
func (c *Collector) Dial(name string) *grpc.ClientConn {
	conn, err := grpc.NewClient(c.Address(name), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	require.NoError(c.tb, err)
	c.tb.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Health returns grpc-go's health client for {{name}}.
func (c *Collector) Health(name string) healthpb.HealthClient {
	return healthpb.NewHealthClient(c.Dial(name))
}

// Stream is an open /v1/events.
type Stream struct {
	response *http.Response
	// LastID is that of the last event read.
	LastID string
	// Err is why Events ended, if not by the stream's proper end.
	Err error
}

// OpenEvents opens /v1/events, and reads nothing yet.
func (c *Collector) OpenEvents(ctx context.Context, lastID string) (*Stream, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Address("http")+"/v1/events", http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Last-Event-ID", lastID)
	response, err := Client.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("/v1/events answered %d", response.StatusCode)
	}
	return &Stream{response: response, LastID: lastID}, nil
}

// Close drops the connection.
func (s *Stream) Close() { _ = s.response.Body.Close() }

// Events reads the stream until it ends, and then closes it.
func (s *Stream) Events() iter.Seq[health.Event] {
	return func(yield func(health.Event) bool) {
		defer s.Close()
		lines, fields := bufio.NewScanner(s.response.Body), map[string]string{}
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
			if name, value, isField := strings.Cut(lines.Text(), ": "); isField || fields["data"] == "" {
				fields[name] = value
				continue
			}
			var event health.Event
			if data := []byte(fields["data"]); fields["event"] == "snapshot" {
				s.Err = json.Unmarshal(data, &event.Snapshot)
			} else {
				s.Err = json.Unmarshal(data, &event.Change)
			}
			s.LastID, fields = fields["id"], map[string]string{}
			if s.Err != nil || !yield(event) {
				return
			}
		}
		s.Err = lines.Err()
	}
}
