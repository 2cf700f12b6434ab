package differential

import (
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
)

// oldStyle holds configs without v2 keys, by the placeholder of their endpoint.
var oldStyle = map[string]string{
	"http":    ``,
	"exact":   `path: /health`,
	"subtree": `path: /health/`,
	"shadow":  `path: /readyz`,
	"text":    `response_body: {healthy: up, unhealthy: "<html>down"}`,
	"half":    `response_body: {healthy: '{"ok":true}'}`,
	"empty":   `response_body: {}`,
	"null":    `response_body: null, component_health: null`,
	"ignored": `check_collector_pipeline: {enabled: true, interval: 5m, exporter_failure_threshold: 1}, component_health: {include_permanent_errors: true}`,
}

func startOldStyle(t *testing.T, m mode) pair {
	extensions := map[string]string{}
	for server, keys := range oldStyle {
		extensions["health_check/"+server] = `{endpoint: "{{` + server + `}}", ` + keys + "}"
	}
	return start(t, m, withExtensions(extensions, blockingComponents, onePipeline))
}

func (p pair) sameOldStyle(wantCode int, paths ...string) {
	p.t.Helper()
	for _, s := range p.sides() {
		for server := range oldStyle {
			path := map[string]string{"exact": "/health", "subtree": "/health/", "shadow": "/readyz"}[server]
			// Extensions hear of the lifecycle one after another.
			s.Await(server+" to follow", func() bool {
				code, _ := harness.Fetch(http.MethodGet, "http://"+s.Address(server)+path, nil)
				return code == wantCode || wantCode == http.StatusOK && server == "ignored" && code == http.StatusInternalServerError
			})
		}
	}
	for server := range oldStyle {
		for _, path := range append(paths, "/", "/health", "/health/", "/health/x", "/other", "//health", "/?pipeline=nope") {
			p.same(http.MethodGet, server, path)
		}
		for _, method := range []string{http.MethodHead, http.MethodPost} {
			p.same(method, server, "/health")
		}
	}
	p.same(http.MethodPost, "shadow", "/readyz")
}

func (p pair) walkOldStyleLifecycle() {
	for _, s := range p.sides() {
		s.Report(receiverA) // it is in its Start
	}
	p.sameOldStyle(http.StatusServiceUnavailable)

	for _, s := range p.sides() {
		s.Release(receiverA)
	}
	p.up("/").sameOldStyle(http.StatusOK, "/?verbose")

	for _, s := range p.sides() {
		s.Report(receiverA, failure(health.StatusPermanentError, "boom"))
		s.Report("exporter:script/out", failure(health.StatusRecoverableError, "later")) // contrib records the first before it takes this
	}
	p.sameOldStyle(http.StatusOK)

	for _, s := range p.sides() {
		s.Signal(syscall.SIGTERM)
	}
	p.sameOldStyle(http.StatusServiceUnavailable)
	for _, s := range p.sides() {
		s.Release(receiverA)
		assert.Zero(p.t, s.Wait())
	}
}

func TestLegacyConfigsAnswerAlike(t *testing.T) {
	t.Parallel()
	p := startOldStyle(t, legacy).killedAtEnd()
	p.walkOldStyleLifecycle()
	assert.True(t, p.ours.logged("check_collector_pipeline does nothing"))
}

func TestLegacyConfigsAnswerAlikeUnderTheGate(t *testing.T) {
	t.Parallel()
	startOldStyle(t, gated).killedAtEnd().walkOldStyleLifecycle()
}

func TestWhatKubernetesToolsWriteAnswersAlike(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"helm", "operator"} {
		t.Run(name, func(t *testing.T) {
			config, err := os.ReadFile("testdata/" + name + ".yaml")
			require.NoError(t, err)
			env := []string{"MY_POD_IP=127.0.0.1"}
			p := pair{
				t:       t,
				contrib: startSide(t, string(config), harness.Options{Contrib: true, Env: env}),
				ours:    startSide(t, string(config), harness.Options{Binary: harness.Binary(t, harness.ShippedCollector), Env: env}),
			}.up("/")
			assert.Contains(t, p.same(http.MethodGet, "http", "/").Body, `"status":"Server available"`)
			for _, probe := range []string{"/livez", "/readyz", "/startupz"} {
				assert.Equal(t, http.StatusOK, p.ours.Code(probe), probe)
			}
			assert.NotRegexp(t, `"level":"warn".*"health_check"`, p.ours.Stderr())
		})
	}
}
