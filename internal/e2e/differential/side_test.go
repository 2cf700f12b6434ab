package differential

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/readiness/readiness/internal/e2e/harness"
)

// side is one collector, and clients that keep their connections to it.
type side struct {
	*harness.Collector

	t      *testing.T
	client *http.Client
	health map[string]healthpb.HealthClient
}

func startSide(t *testing.T, config string, options harness.Options) *side {
	t.Helper()
	client := &http.Client{Timeout: harness.Patience, Transport: &http.Transport{}, CheckRedirect: harness.Client.CheckRedirect}
	s := &side{Collector: harness.Start(t, config, options), t: t, client: client, health: map[string]healthpb.HealthClient{}}
	t.Cleanup(client.CloseIdleConnections)
	return s
}

// answer is what a client can tell two servers apart by, less times and durations.
type answer struct {
	Code                        int
	ContentType, Location, Body string
}

var (
	// The zero time is part of the contract, so it is left alone.
	timestamp = regexp.MustCompile(`"(start_time|status_time|upSince)":"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"`)
	uptime    = regexp.MustCompile(`"uptime":"([\d.]+(h|m|s|ms|µs|ns))+"`)
)

// request asks the server at the placeholder of that name.
func (s *side) request(method, server, path string) (answer, http.Header) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.Address(server)+path, nil)
	require.NoError(s.t, err)
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	timeless := uptime.ReplaceAllString(timestamp.ReplaceAllString(string(body), `"$1":"TIME$3"`), `"uptime":"DURATION"`)
	return answer{response.StatusCode, response.Header.Get("Content-Type"), response.Header.Get("Location"), timeless}, response.Header
}

func (s *side) ask(method, server, path string) answer {
	s.t.Helper()
	got, _ := s.request(method, server, path)
	return got
}

// node is one level of the v2 JSON.
type node struct {
	Status     string
	Error      string
	StatusTime time.Time `json:"status_time"`
	Components map[string]node
}

func (s *side) tree() node { return s.treeOf("http") }

// treeOf returns /status?verbose, or nothing while there is no server.
func (s *side) treeOf(server string) (root node) {
	s.t.Helper()
	if code, body := harness.Fetch(http.MethodGet, "http://"+s.Address(server)+"/status?verbose", nil); code != 0 {
		require.NoError(s.t, json.Unmarshal([]byte(body), &root), body)
	}
	return root
}

// instances returns a component as it shows in each of its pipelines.
func (n node) instances(source string) (found []node) {
	for _, group := range n.Components {
		if instance, is := group.Components[source]; is {
			found = append(found, instance)
		}
	}
	return found
}

// heardOf reports whether every instance of a component has an event from after the given time.
func (n node) heardOf(source string, after time.Time) bool {
	found := n.instances(source)
	return len(found) > 0 && !slices.ContainsFunc(found, func(instance node) bool { return instance.StatusTime.Before(after) })
}

func (s *side) awaitStatus(source, want string) {
	s.t.Helper()
	s.Await(source+" to be "+want, func() bool {
		found := s.tree().instances(source)
		return len(found) > 0 && found[0].Status == want
	})
}

func (s *side) healthClient(server string) healthpb.HealthClient {
	s.t.Helper()
	if s.health[server] == nil {
		conn, err := grpc.NewClient(s.Address(server), grpc.WithTransportCredentials(insecure.NewCredentials()))
		require.NoError(s.t, err)
		s.t.Cleanup(func() { _ = conn.Close() })
		s.health[server] = healthpb.NewHealthClient(conn)
	}
	return s.health[server]
}

func (s *side) patientContext() context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	s.t.Cleanup(cancel)
	return ctx
}

// outcome is a serving status, or else the name of the error's code.
func outcome(response *healthpb.HealthCheckResponse, err error) string {
	if err != nil {
		return status.Code(err).String()
	}
	return response.GetStatus().String()
}

func (s *side) check(server, service string) string {
	s.t.Helper()
	return outcome(s.healthClient(server).Check(s.patientContext(), &healthpb.HealthCheckRequest{Service: service}, grpc.WaitForReady(true)))
}

// watch opens a stream on {{grpc}}, and returns the way to wait for its next outcome.
func (s *side) watch(service string) (next func() string) {
	s.t.Helper()
	stream, err := s.healthClient("grpc").Watch(s.patientContext(), &healthpb.HealthCheckRequest{Service: service}, grpc.WaitForReady(true))
	require.NoError(s.t, err)
	return func() string { return outcome(stream.Recv()) }
}

func (s *side) logged(text string) bool { return strings.Contains(s.Stderr(), text) }
