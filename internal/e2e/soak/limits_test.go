//go:build soak && !race

package soak

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
	"github.com/readiness/readiness/internal/testmachine"
)

const (
	mebibyte = 1 << 20
	// memoryCap is enforced by the kernel. The race detector's own memory would not fit, hence the build tag.
	memoryCap = 384 * mebibyte
	receiver  = "receiver:script"
)

func startCapped(t *testing.T, readiness string) *harness.Collector {
	c := harness.Start(t, `
extensions: {readiness: {endpoint: "{{http}}", grpc: {endpoint: "{{grpc}}"}, `+readiness+`}}
receivers: {script: }
exporters: {script: }
service:
  extensions: [readiness]
  pipelines: {logs: {receivers: [script], exporters: [script]}}`,
		harness.Options{Wrapper: []string{"prlimit", fmt.Sprint("--data=", memoryCap)}})
	c.AwaitCode("/startupz", 200)
	t.Cleanup(func() { t.Logf("peak resident memory: %.0f MiB", c.MemoryMiB("VmHWM")) })
	return c
}

func TestLimitOfACloudInitFile(t *testing.T) {
	machine := testmachine.New(t).Succeed()
	c := startCapped(t, fmt.Sprintf("cloud_init: {root_path: %q}", machine.Root))
	sized := func(size int, filler string) string {
		const head, tail = `{"v1": {"errors": [`, `"last"]}}`
		body := strings.Repeat(filler, (size-len(head)-len(tail))/len(filler))
		return head + body + strings.Repeat(" ", size-len(head)-len(body)-len(tail)) + tail
	}
	for _, messageSize := range []int{400, mebibyte} {
		filler := `"` + strings.Repeat("e", messageSize) + `",`
		machine.Write("result.json", sized(16*mebibyte, filler))
		c.AwaitProblem(health.SourceCloudInit, health.ReasonCloudInitFailed)
		_, body := c.Get("/v1/status")
		assert.Less(t, len(body), mebibyte)

		machine.Write("result.json", sized(16*mebibyte+1, filler))
		assert.Regexp(t, "result.json.*16 MiB", c.AwaitProblem(health.SourceCloudInit, health.ReasonCloudInitUnknown).Message)
	}
	machine.Write("result.json", sized(16*mebibyte, `"e",`))
	c.AwaitStatus("the limit on values", func(s health.Snapshot) bool { return strings.Contains(s.CloudInit.Detail, "50000 values") })
}

func TestLimitOfTheMetricsPage(t *testing.T) {
	// A quarter of the lines have to be parsed, and their sum shows that the page was read to its end.
	const lineSize, lines = 128, 64 * mebibyte / 128
	line := func(metric string) string {
		return fmt.Sprintf("%-*s1\n", lineSize-2, metric+`{exporter="script",data_type="logs"}`)
	}
	page := line("otelcol_exporter_queue_capacity") + strings.Repeat(line("other"), lines*3/4-1) + strings.Repeat(line("otelcol_exporter_queue_size"), lines/4)
	require.Equal(t, 64*mebibyte, len(page)) //nolint:testifylint // Len would print the page
	var over atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, page)
		if over.Load() {
			_, _ = io.WriteString(w, "\n")
		}
	}))
	t.Cleanup(endpoint.Close)

	c := startCapped(t, "delivery: {interval: 10s, metrics_url: '"+endpoint.URL+"'}")
	assert.Contains(t, c.AwaitProblem("exporter:script", health.ReasonQueueFull).Message, fmt.Sprint(lines/4, " of 1 queued"))
	over.Store(true)
	assert.Contains(t, c.AwaitProblem("extension:readiness", health.ReasonDeliveryUnknown).Message, "over 64 MiB")
}

func TestLimitOfAMessage(t *testing.T) {
	c := startCapped(t, "")
	for size, cut := range map[int]bool{4096: false, 4097: true, 16 * mebibyte: true} {
		text := strings.Repeat("x", size)
		c.Report(receiver, scripted.Event{Status: health.StatusOK}, scripted.Event{Status: health.StatusRecoverableError, Error: text})
		message := c.Status().Problems[0].Message
		assert.LessOrEqual(t, len(message), 4096)
		assert.Equal(t, cut, strings.HasSuffix(message, "[cut]"))
		assert.Equal(t, !cut, message == text)
	}
	assert.NotContains(t, c.Stderr(), strings.Repeat("x", 4097))
}

func TestLimitOfChangesKept(t *testing.T) {
	c := startCapped(t, "")
	c.Report("exporter:script", scripted.Event{Status: health.StatusRecoverableError}) // so that each report is one change
	before := c.Status()
	resume := func() health.Event {
		stream, err := c.OpenEvents(t.Context(), fmt.Sprintf("%s-%d", before.Epoch, before.Seq))
		require.NoError(t, err)
		for event := range stream.Events() {
			return event
		}
		return health.Event{}
	}
	var events []scripted.Event
	for range 512 {
		events = append(events, scripted.Event{Status: health.StatusRecoverableError, Error: strings.Repeat("x", 4096)}, scripted.Event{Status: health.StatusOK})
	}
	c.Report(receiver, events...)
	require.Equal(t, before.Seq+1024, c.Status().Seq)
	assert.NotNil(t, resume().Change)
	c.Report(receiver, events[0])
	assert.NotNil(t, resume().Snapshot)
}

func TestLimitOfStreamsAndProbesUnderThem(t *testing.T) {
	c := startCapped(t, "")
	client := c.Health("grpc")
	watch := func() error {
		stream, err := client.Watch(t.Context(), &healthpb.HealthCheckRequest{})
		require.NoError(t, err)
		_, err = stream.Recv()
		return err
	}
	var last *harness.Stream
	for range 512 {
		require.NoError(t, watch())
		stream, err := c.OpenEvents(t.Context(), "")
		require.NoError(t, err)
		t.Cleanup(stream.Close)
		last = stream
	}
	assert.Equal(t, codes.ResourceExhausted, status.Code(watch()))
	code, body := c.Get("/v1/events")
	assert.Regexp(t, "^503 1024 streams are open", fmt.Sprint(code, " ", body))

	for i := range 1500 {
		conn, err := net.Dial("tcp", c.Address([]string{"http", "http", "grpc"}[i%3]))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		if i%3 == 0 {
			_, err = io.WriteString(conn, "GET /readyz HTTP/1.1\r\nHost: slo")
			require.NoError(t, err)
		}
	}
	for range 20 {
		c.Report(receiver, scripted.Event{Status: health.StatusRecoverableError}, scripted.Event{Status: health.StatusOK})
		began := time.Now()
		assert.Equal(t, 200, c.Code("/readyz"))
		_, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{})
		require.NoError(t, err)
		assert.Less(t, time.Since(began), kubeletTimeout)
	}

	last.Close()
	c.Await("a place to come free", func() bool { return watch() == nil })
}
