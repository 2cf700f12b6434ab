package differential

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

// differences shows both sides of each row of the table in docs/migrating.md, by its first cell.
var differences = map[string]func(*testing.T){
	"A request for one of our routes":              ourRoutes,
	"Server keys in a legacy config":               legacyServerKeys,
	"`http` or `grpc` without the feature gate":    v2WithoutTheGate,
	"Two routes on one path":                       collidingPaths,
	"A backend is down":                            backendDown,
	"A component repeats its status":               repeatedStatus,
	"An error while the collector starts":          errorDuringStart,
	"A pipeline that has not begun to start":       pipelineNotBegun,
	"Shutdown has begun":                           shutdownBegun,
	"A partial reload removes a receiver":          partialReload,
	"A shared `memory_limiter` refuses data":       sharedMemoryLimiter,
	"Error text and attributes":                    errorText,
	"`/config`":                                    configSecrets,
	"gRPC services":                                grpcServices,
	"gRPC under `auth`":                            grpcAuth,
	"gRPC Watch, opened after `recovery_duration`": lateWatch,
	"gRPC Watch at shutdown":                       watchAtShutdown,
}

func guide(t *testing.T) string {
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "migrating.md"))
	require.NoError(t, err)
	return string(page)
}

func TestEveryDocumentedDifferenceIsShown(t *testing.T) {
	t.Parallel()
	_, table, found := strings.Cut(guide(t), "| Situation | contrib | Here |\n|---|---|---|\n")
	require.True(t, found, "the table of differences")
	table, _, _ = strings.Cut(table, "\n\n")
	var rows []string
	for row := range strings.Lines(table) {
		rows = append(rows, strings.TrimSpace(strings.Split(row, "|")[1]))
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(differences)), rows)
	for situation, show := range differences {
		t.Run(situation, func(t *testing.T) {
			t.Parallel()
			show(t)
		})
	}
}

func (p pair) codes(path string, contrib, ours int) {
	p.t.Helper()
	assert.Equal(p.t, contrib, p.contrib.Code(path), "contrib's %s", path)
	assert.Equal(p.t, ours, p.ours.Code(path), "our %s", path)
}

func ourRoutes(t *testing.T) {
	p := start(t, legacy, with(`{endpoint: "{{http}}"}`, plainComponents, onePipeline)).up("/")
	p.ours.Report(receiverA, failure(health.StatusPermanentError, "boom"))
	p.contrib.Report(receiverA, failure(health.StatusPermanentError, "boom"))
	p.codes("/readyz", http.StatusOK, http.StatusServiceUnavailable)
	for _, path := range []string{"/", "/livez", "/startupz"} {
		p.codes(path, http.StatusOK, http.StatusOK)
	}
	for _, path := range []string{"/v1/status", "/v1/events", "/statusz"} {
		p.codes(path, http.StatusOK, http.StatusNotFound)
	}
}

func withAuth(healthCheck string) string {
	return withExtensions(map[string]string{"health_check": healthCheck, "bearertokenauth": "{token: sesame}"}, plainComponents, onePipeline)
}

func legacyServerKeys(t *testing.T) {
	p := start(t, legacy, withAuth(`{endpoint: "{{http}}", auth: {authenticator: bearertokenauth}, response_headers: {X-Team: blue}}`)).up("/")
	for _, path := range []string{"/", "/anything", "/readyz"} {
		p.codes(path, http.StatusOK, http.StatusOK)
	}
	p.codes("/readyz?pipeline=traces", http.StatusOK, http.StatusUnauthorized)
	assert.Equal(t, http.StatusOK, p.ours.Code("/readyz?pipeline=traces", "Authorization", "Bearer sesame"))
	for s, want := range map[*side]string{p.contrib: "", p.ours: "blue"} {
		_, headers := s.request(http.MethodGet, "http", "/")
		assert.Equal(t, want, headers.Get("X-Team"))
	}
}

func v2WithoutTheGate(t *testing.T) {
	p := start(t, legacy, with(`{http: {endpoint: "{{http}}"}}`, plainComponents, onePipeline))
	assert.Equal(t, 1, p.contrib.Wait())
	assert.True(t, p.contrib.logged("feature gate"))
	p.ours.AwaitCode("/status", http.StatusOK)
}

func collidingPaths(t *testing.T) {
	p := start(t, v2, with(`{http: {endpoint: "{{http}}", config: {enabled: true, path: /status}}}`, plainComponents, onePipeline))
	assert.Equal(t, 2, p.contrib.Wait())
	assert.True(t, p.contrib.logged("panic: "))
	assert.Equal(t, 1, p.ours.Wait())
	assert.True(t, p.ours.logged("invalid configuration: extensions::health_check: http::config::path"))
}

const strict = "component_health: {include_recoverable_errors: true}"

func backendDown(t *testing.T) {
	const exporter = "exporter:otlp_http"
	down := func(keys string) string {
		return withExtensions(map[string]string{"health_check": v2Block(strict + keys), "recorder": "{}"}, `
receivers: {otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}}
exporters: {otlp_http: {endpoint: "http://{{nobody}}", retry_on_failure: {enabled: false}}}`,
			"{logs: {receivers: [otlp], exporters: [otlp_http]}}")
	}
	contrib := startSide(t, down(""), harness.Options{Contrib: true, Args: v2.contrib})
	swapped := startSide(t, down(", expose_details: true"), harness.Options{})
	optedIn := startSide(t, down(", expose_details: true, delivery: {}"), harness.Options{})
	for _, s := range []*side{contrib, swapped, optedIn} {
		s.AwaitCode("/status", http.StatusOK)
	}
	lose := func(s *side) {
		code, body := harness.Fetch(http.MethodPost, "http://"+s.Address("otlp")+"/v1/logs",
			[]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}]}]}]}`), "Content-Type", "application/json")
		require.Equal(t, http.StatusOK, code, body)
	}
	toldHost := func(s *side) bool {
		return slices.ContainsFunc(s.Heard("extension:health_check"), func(h scripted.Heard) bool { return h.Status == health.StatusRecoverableError })
	}

	optedIn.Await("the loss to show everywhere", func() bool {
		lose(optedIn)
		shown := optedIn.tree().instances(exporter)[0]
		return shown.Status == "StatusRecoverableError" && strings.HasPrefix(shown.Error, "export_failing: ") && toldHost(optedIn) &&
			optedIn.Code("/status?pipeline=logs") == http.StatusInternalServerError && optedIn.check("grpc", "") == "NOT_SERVING"
	})

	lose(contrib)
	contrib.AwaitLog("Dropping data", 1)
	swapped.Await("the loss to be known", func() bool {
		lose(swapped)
		return slices.ContainsFunc(swapped.Status().Problems, func(p health.Problem) bool { return p.Source == exporter })
	})
	p := pair{t, contrib, swapped}
	assert.Equal(t, http.StatusOK, p.same(http.MethodGet, "http", "/status?verbose").Code)
	assert.Equal(t, "SERVING", p.sameCheck("grpc", ""))
	assert.Zero(t, swapped.Stop())
	assert.False(t, toldHost(swapped))
}

const oneSecond = "component_health: {include_recoverable_errors: true, recovery_duration: 1s}"

func repeatedStatus(t *testing.T) {
	p := start(t, v2, with(v2Block(oneSecond), plainComponents, onePipeline)).up("/status")
	p.report(receiverA, failure(health.StatusRecoverableError, "first"))
	began := p.ours.tree().StatusTime
	for _, s := range p.sides() {
		s.AwaitCode("/status", http.StatusInternalServerError)
	}
	p.contrib.Await("one more error to heal contrib", func() bool {
		p.report(receiverA, failure(health.StatusRecoverableError, "again"))
		require.Equal(t, http.StatusInternalServerError, p.ours.Code("/status"))
		return p.contrib.Code("/status") == http.StatusOK
	})
	now := p.ours.tree()
	assert.Equal(t, "again", now.Error)
	assert.True(t, began.Equal(now.StatusTime))
}

func errorDuringStart(t *testing.T) {
	p := start(t, v2, with(v2Block(""), `
receivers: {script/a: {start: {block: true}}}
exporters: {script/out: {start: {report: [{status: permanent_error, error: boom}]}}}`, onePipeline)).killedAtEnd()
	for _, s := range p.sides() {
		s.awaitStatus(receiverA, "StatusStarting")
	}
	p.codes("/status", http.StatusServiceUnavailable, http.StatusServiceUnavailable)
	_, body := p.contrib.Get("/status?verbose")
	assert.NotContains(t, body, "boom")
	root := p.ours.tree()
	assert.Equal(t, []string{"StatusStarting", "boom"}, []string{root.Status, root.Error})
	assert.Equal(t, "StatusPermanentError", root.instances("exporter:script/out")[0].Status)
}

const twoPipelines = "{traces: {receivers: [script/a], exporters: [script/out]}, logs: {receivers: [script/b], exporters: [script/logs]}}"

func pipelineNotBegun(t *testing.T) {
	p := start(t, v2, with(v2Block(""), `
receivers: {script/a: {}, script/b: {}}
exporters: {script/out: {start: {block: true}}, script/logs: {start: {block: true}}}`, twoPipelines)).killedAtEnd()
	codes := func(s *side) []int {
		s.Await("a pipeline to begin", func() bool { return len(s.tree().Components) > 1 })
		return []int{s.Code("/status?pipeline=traces"), s.Code("/status?pipeline=logs")}
	}
	assert.ElementsMatch(t, []int{http.StatusServiceUnavailable, http.StatusNotFound}, codes(p.contrib))
	assert.Equal(t, []int{http.StatusServiceUnavailable, http.StatusServiceUnavailable}, codes(p.ours))
}

func shutdownBegun(t *testing.T) {
	p := start(t, v2, with(v2Block(""), "receivers: {script/a: {}}\nexporters: {script/out: {shutdown: {block: true}}}", onePipeline))
	for _, s := range p.killedAtEnd().up("/status").sides() {
		s.Signal(syscall.SIGTERM)
		s.awaitStatus("exporter:script/out", "StatusStopping")
	}
	p.codes("/status?pipeline=extensions", http.StatusOK, http.StatusServiceUnavailable)
	assert.Equal(t, "StatusStopped", p.contrib.tree().instances(receiverA)[0].Status)
	assert.Empty(t, p.ours.tree().instances(receiverA))
}

func partialReload(t *testing.T) {
	const removed = "receiver:script/b"
	components := "receivers: {script/a: {}, script/b: {}}\nexporters: {script/out: {}}"
	p := start(t, v2, with(v2Block(""), components, "{traces: {receivers: [script/a, script/b], exporters: [script/out]}}"),
		"--feature-gates=+service.partialReload").up("/status")
	started := p.ours.tree().instances("exporter:script/out")
	for _, s := range p.sides() {
		s.Reload(with(v2Block(""), components, onePipeline))
	}
	p.contrib.awaitStatus(removed, "StatusStopped")
	p.ours.Await("the receiver to go", func() bool {
		root := p.ours.tree()
		return len(root.instances(receiverA)) == 1 && len(root.instances(removed)) == 0
	})
	p.ours.AwaitCode("/status", http.StatusOK)
	assert.Equal(t, http.StatusServiceUnavailable, p.contrib.Code("/status"))
	assert.True(t, started[0].StatusTime.Equal(p.ours.tree().instances("exporter:script/out")[0].StatusTime), "the reload was a full one")
}

func sharedMemoryLimiter(t *testing.T) {
	p := start(t, v2, with(v2Block(strict), plainComponents+"\nprocessors: {memory_limiter: {check_interval: 1s, limit_mib: 2, spike_limit_mib: 1}}", `
    traces: {receivers: [script/a], processors: [memory_limiter], exporters: [script/out]}
    logs: {receivers: [script/a], processors: [memory_limiter], exporters: [script/out]}`))
	codes := func(s *side) []int {
		s.AwaitCode("/status", http.StatusInternalServerError)
		return []int{s.Code("/status?pipeline=traces"), s.Code("/status?pipeline=logs")}
	}
	assert.Contains(t, codes(p.contrib), http.StatusOK)
	assert.Equal(t, []int{http.StatusInternalServerError, http.StatusInternalServerError}, codes(p.ours))
}

func errorText(t *testing.T) {
	p := start(t, v2, with(v2Block(""), plainComponents, onePipeline)).up("/status")
	text := "dial https://ann:hunter2@db/?key=k " + strings.Repeat("x", 10_000)
	p.report(receiverA, failure(health.StatusRecoverableError, text))
	assert.Equal(t, text, p.contrib.tree().Error)
	ours := p.ours.tree().Error
	assert.Contains(t, ours, "dial https://ann:xxxxx@db/?xxxxx x")
	assert.LessOrEqual(t, len(ours), 4096)
}

func grpcServices(t *testing.T) {
	p := start(t, v2, with(v2Block(""), plainComponents, onePipeline)).up("/status")
	for _, service := range []string{"ready", "live", "startup"} {
		assert.Equal(t, "NotFound", p.contrib.check("grpc", service))
		assert.Equal(t, "SERVING", p.ours.check("grpc", service))
	}
	_, err := p.contrib.healthClient("grpc").List(t.Context(), &healthpb.HealthListRequest{})
	assert.Equal(t, "Unimplemented", outcome(nil, err))
	list, err := p.ours.healthClient("grpc").List(t.Context(), &healthpb.HealthListRequest{})
	require.NoError(t, err)
	assert.Equal(t, []string{"", "extensions", "live", "ready", "startup", "traces"}, slices.Sorted(maps.Keys(list.GetStatuses())))
	for _, s := range p.sides() {
		assert.Equal(t, "SERVICE_UNKNOWN", s.watch("nope")())
	}
}

func grpcAuth(t *testing.T) {
	const auth = "auth: {authenticator: bearertokenauth}"
	p := start(t, v2, withAuth(`{http: {endpoint: "{{http}}", config: {enabled: true}, `+auth+`}, grpc: {endpoint: "{{grpc}}", `+auth+`}}`))
	for _, s := range p.sides() {
		s.Await("the status", func() bool { return s.Code("/status", "Authorization", "Bearer sesame") == http.StatusOK })
	}
	for _, path := range []string{"/status", "/config", "/other"} {
		assert.Equal(t, http.StatusUnauthorized, p.same(http.MethodGet, "http", path).Code)
	}
	assert.Equal(t, "Unauthenticated", p.sameCheck("grpc", "traces"))
	assert.Equal(t, "Unauthenticated", p.contrib.check("grpc", ""))
	assert.Equal(t, "SERVING", p.ours.check("grpc", ""))
}

func lateWatch(t *testing.T) {
	p := start(t, v2, with(v2Block(oneSecond), plainComponents, onePipeline)).up("/status")
	t.Cleanup(p.contrib.Kill) // a Watch with a timer can hang its shutdown
	var early []func() string
	for _, s := range p.sides() {
		next := s.watch("traces")
		assert.Equal(t, "SERVING", next())
		early = append(early, next)
	}
	p.report(receiverA, failure(health.StatusRecoverableError, "boom"))
	for _, next := range early {
		assert.Equal(t, "NOT_SERVING", next())
	}
	assert.Equal(t, "NOT_SERVING", p.sameCheck("grpc", "traces"))
	assert.Equal(t, "SERVING", p.contrib.watch("traces")())
	assert.Equal(t, "NOT_SERVING", p.ours.watch("traces")())
}

func watchAtShutdown(t *testing.T) {
	p := start(t, v2, with(v2Block(""), slowToStop, onePipeline)).killedAtEnd().up("/status")
	last := func(s *side) []string {
		next := s.watch("")
		require.Equal(t, "SERVING", next())
		s.Signal(syscall.SIGTERM)
		first := next()
		s.Release(receiverA)
		return []string{first, next()}
	}
	assert.Contains(t, []string{"Canceled", "Unavailable"}, last(p.contrib)[1]) // Unavailable when it panics
	assert.Equal(t, []string{"NOT_SERVING", "Unavailable"}, last(p.ours))
	assert.Zero(t, p.ours.Wait())
}
