package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
)

var signals = []string{"logs", "metrics", "traces"}

const (
	quickDelivery = "delivery: {interval: 100ms, stall_after: 2s}, "
	quickRetry    = "retry_on_failure: {initial_interval: 100ms, max_interval: 200ms}, "
	noRetry       = "retry_on_failure: {enabled: false}, "
	noQueue       = "sending_queue: {enabled: false}, "
)

// forwarding is a collector that sends every signal on to backend, with contrib's extension at its
// strictest on {{contrib}}.
func forwarding(backend *harness.Backend, exporter, exporterKeys, readinessKeys string) string {
	endpoint := map[string]string{"otlp_grpc": backend.Address, "otlp_http": "http://" + backend.Address}[exporter]
	return fmt.Sprintf(`
extensions:
  readiness: {endpoint: "{{http}}", %s}
  recorder:
  healthcheckv2:
    use_v2: true
    http: {endpoint: "{{contrib}}"}
    component_health: {include_permanent_errors: true, include_recoverable_errors: true}
receivers: {otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}}
exporters: {%[2]s: {endpoint: %[3]q, tls: {insecure: true}, %[4]s}}
service:
  extensions: [readiness, recorder, healthcheckv2]
  pipelines:
    traces: {receivers: [otlp], exporters: [%[2]s]}
    metrics: {receivers: [otlp], exporters: [%[2]s]}
    logs: {receivers: [otlp], exporters: [%[2]s]}`, readinessKeys, exporter, endpoint, exporterKeys)
}

func contribCode(c *harness.Collector, query string) int {
	code, _ := harness.Fetch(http.MethodGet, "http://"+c.Address("contrib")+"/status"+query, nil)
	return code
}

func pipelinesWith(s health.Snapshot, source string, reason health.Reason) (pipelines []string) {
	for _, p := range s.Problems {
		if p.Source == source && p.Reason == reason {
			pipelines = append(pipelines, p.Pipelines...)
		}
	}
	return pipelines
}

func TestAnOutageShowsAndClears(t *testing.T) {
	t.Parallel()
	for _, exporter := range []string{"otlp_grpc", "otlp_http"} {
		for name, test := range map[string]struct {
			mode    harness.Mode
			keys    string
			reason  health.Reason
			message string
		}{
			"stopped":                    {harness.Stopped, quickRetry, health.ReasonExportStalled, `nothing delivered for \d+s; 1 of 1000 queued`},
			"hung":                       {harness.Hung, quickRetry, health.ReasonExportStalled, "nothing delivered"},
			"refusing":                   {harness.Refusing, "", health.ReasonExportFailing, "gave up on [1-9]"},
			"stopped, no retry":          {harness.Stopped, noRetry, health.ReasonExportFailing, "gave up on [1-9]"},
			"stopped, no retry or queue": {harness.Stopped, noRetry + noQueue, health.ReasonExportFailing, "gave up on [1-9]"},
		} {
			t.Run(exporter+" "+name, func(t *testing.T) {
				t.Parallel()
				backend, source := harness.NewBackend(t), "exporter:"+exporter
				c := harness.Start(t, forwarding(backend, exporter, test.keys, quickDelivery)).AwaitReady()
				backend.Set(test.mode)
				for i, signal := range signals {
					c.Send(signal)
					status := c.AwaitStatus(signal, func(s health.Snapshot) bool {
						if test.reason == health.ReasonExportFailing {
							c.Send(signal) // on a busy machine, one failure could come and go unseen
						}
						return slices.Contains(pipelinesWith(s, source, test.reason), signal)
					})
					assert.Subset(t, signals[:i+1], pipelinesWith(status, source, test.reason), "only where data was sent")
					assert.Equal(t, health.Degraded, status.Health)
					assert.Equal(t, http.StatusOK, c.Code("/readyz"))
					assert.Equal(t, http.StatusOK, contribCode(c, "?pipeline="+signal), "contrib sees nothing wrong")
					assert.Regexp(t, test.message, status.Problems[0].Message)
				}
				c.Await("a report to the host", func() bool {
					return strings.Contains(fmt.Sprint(c.Heard("extension:readiness")), source+" "+string(test.reason))
				})

				backend.Set(harness.Up)
				c.AwaitHealth(health.OK)
				awaitHostReport(c, health.StatusOK, "", "")
			})
		}
	}
}

func TestASingleSpanShowsAnOutageWithNoConfigAtAll(t *testing.T) {
	t.Parallel()
	backend := harness.NewBackend(t)
	backend.Set(harness.Stopped)
	c := harness.Start(t, forwarding(backend, "otlp_grpc", "", "")).AwaitReady()
	require.Equal(t, http.StatusOK, c.Send("traces"))
	assert.Equal(t, []string{"traces"}, c.AwaitProblem("exporter:otlp_grpc", health.ReasonExportStalled).Pipelines)
	assert.NotContains(t, metricsPage(t, c), "send_failed", "nothing has been dropped yet")
}

func TestAHungBackendWithNoQueueStalls(t *testing.T) {
	t.Parallel()
	backend := harness.NewBackend(t)
	c := harness.Start(t, forwarding(backend, "otlp_http", noQueue+"timeout: 5m", quickDelivery)).AwaitReady()
	backend.Set(harness.Hung)
	answered := make(chan int, 1)
	go func() { answered <- c.Send("logs") }()
	assert.Contains(t, c.AwaitProblem("exporter:otlp_http", health.ReasonExportStalled).Message, "1 in flight, with no queue")
	backend.Set(harness.Up)
	<-answered
	c.AwaitHealth(health.OK)
}

func TestAFullQueueCanFailReadinessAndClearsWithNoMoreTraffic(t *testing.T) {
	t.Parallel()
	backend := harness.NewBackend(t)
	c := harness.Start(t, forwarding(backend, "otlp_grpc", quickRetry+"sending_queue: {queue_size: 4}",
		quickDelivery+"probes: {ready: {fail_on: [{reasons: [queue_full]}]}}")).AwaitReady()
	backend.Set(harness.Hung)
	c.AwaitStatus("refusals", func(s health.Snapshot) bool {
		c.Send("traces")
		return pipelinesWith(s, "receiver:otlp", health.ReasonReceiverRefusing) != nil &&
			pipelinesWith(s, "exporter:otlp_grpc", health.ReasonExportFailing) != nil
	})
	assert.Contains(t, c.AwaitProblem("exporter:otlp_grpc", health.ReasonQueueFull).Message, "4 of 4 queued")
	assert.Equal(t, "503 exporter:otlp_grpc queue_full\n", answer(c, "/readyz"))
	assert.Equal(t, "200 ok", answer(c, "/readyz?pipeline=logs"))

	backend.Set(harness.Up)
	c.AwaitHealth(health.OK)
}

func TestABatchAwaitingItsFlushIsNoStall(t *testing.T) {
	t.Parallel()
	backend := harness.NewBackend(t)
	c := harness.Start(t, forwarding(backend, "otlp_grpc", "sending_queue: {batch: {flush_timeout: 6s, min_size: 100}}",
		"delivery: {interval: 100ms, stall_after: 3s}")).AwaitReady()
	require.Equal(t, http.StatusOK, c.Send("traces"))
	c.Await("the flush", func() bool { return backend.Spans() == 1 })
	assert.NotContains(t, c.Stderr(), "export_stalled")
}

func TestAFailingScraper(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "scraped")
	c := harness.Start(t, `
extensions: {readiness: {endpoint: "{{http}}", `+quickDelivery+`}}
receivers: {file_size/x: {path: `+path+`, collection_interval: 200ms, initial_delay: 0s}}
exporters: {debug: }
service:
  extensions: [readiness]
  pipelines: {metrics: {receivers: [file_size/x], exporters: [debug]}}`)
	problem := c.AwaitProblem("receiver:file_size/x", health.ReasonScrapeFailing)
	assert.Equal(t, []string{"metrics"}, problem.Pipelines)
	assert.Regexp(t, `scraper file_size failed to get \d+ metric points`, problem.Message)
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	assert.Empty(t, c.AwaitHealth(health.OK).Delivery.Unwatched)
}

func TestAMemoryLimitersRefusalsShowOnEveryPipeline(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, `
extensions: {readiness: {endpoint: "{{http}}"}}
receivers: {script: }
processors: {memory_limiter: {check_interval: 500ms, limit_mib: 1}}
exporters: {script: }
service:
  extensions: [readiness]
  pipelines:
    traces: {receivers: [script], processors: [memory_limiter], exporters: [script]}
    logs: {receivers: [script], processors: [memory_limiter], exporters: [script]}
    metrics: {receivers: [script], exporters: [script]}`).AwaitReady()
	assert.Equal(t, []string{"logs", "traces"}, pipelinesWith(c.AwaitHealth(health.Degraded), "processor:memory_limiter", health.ReasonRecoverableError))
}

func TestTheMetricsAreFoundUnderAnyNaming(t *testing.T) {
	t.Parallel()
	backend := harness.NewBackend(t)
	backend.Set(harness.Refusing)
	c := harness.Start(t, forwarding(backend, "otlp_grpc", "", quickDelivery)+`
  telemetry:
    metrics:
      level: detailed
      readers:
        - pull: {exporter: {prometheus: {host: localhost, port: {{metrics.port}},
                 without_scope_info: false, without_type_suffix: false, without_units: false}}}`).AwaitReady()
	c.AwaitStatus("the failure", func(s health.Snapshot) bool {
		c.Send("logs")
		return pipelinesWith(s, "exporter:otlp_grpc", health.ReasonExportFailing) != nil
	})
	assert.Contains(t, metricsPage(t, c), "otelcol_exporter_send_failed_log_records_total")
}

func TestWithoutMetricsDeliveryIsNotWatchedAndHealthIsUnaffected(t *testing.T) {
	t.Parallel()
	pushed := `metrics: {readers: [{periodic: {exporter: {otlp: {protocol: grpc, insecure: true, endpoint: "http://` + harness.NewBackend(t).Address + `"}}}}]}`
	for want, config := range map[string]setup{
		"metrics are off":        {telemetry: "metrics: {level: none}"},
		"metrics are not served": {telemetry: pushed},
	} {
		c := harness.Start(t, config.String())
		delivery := c.AwaitHealth(health.OK).Delivery
		assert.False(t, delivery.Watching)
		assert.Contains(t, delivery.Reason, want)
		require.Zero(t, c.Stop())
		assert.Equal(t, 1, strings.Count(c.Stderr(), want))
	}
}

func TestAMetricsEndpointThatHangsIsUnknownAndDelaysNothing(t *testing.T) {
	t.Parallel()
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(hung.Close)
	c := harness.Start(t, setup{readiness: "delivery: {interval: 100ms, metrics_url: '" + hung.URL + "/?key=hunter2'}"}.String())
	problem := c.AwaitProblem("extension:readiness", health.ReasonDeliveryUnknown)
	assert.Contains(t, problem.Message, hung.URL)
	assert.Equal(t, [3]int{200, 200, 200}, probeCodes(c))
	require.Zero(t, c.Stop())
	assert.NotContains(t, problem.Message+c.Stderr(), "hunter2")
}

func TestTheMetricsAreNeverReadThroughAProxy(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the proxy was used") }))
	t.Cleanup(proxy.Close)
	// Go itself exempts "localhost" from proxies, but only in lower case.
	c := harness.Start(t, setup{readiness: "delivery: {metrics_url: 'http://LocalHost:{{metrics.port}}/metrics'}"}.String(),
		harness.Options{Env: []string{"HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy="}})
	c.AwaitStatus("a reading", func(s health.Snapshot) bool { return len(s.Delivery.Unwatched) > 0 })
}
