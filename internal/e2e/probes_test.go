package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
)

var varying = regexp.MustCompile(`"(since|epoch|seq)":("[^"]+"|\d+)`)

func answer(c *harness.Collector, path string, headers ...string) string {
	code, body := c.Get(path, headers...)
	return fmt.Sprint(code, " ", body)
}

// probeCodes gives the codes of /livez, /startupz and /readyz.
func probeCodes(c *harness.Collector) [3]int {
	return [3]int{c.Code("/livez"), c.Code("/startupz"), c.Code("/readyz")}
}

func TestProbesFollowTheComponents(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{a: "start: {report: [{status: recoverable_error, error: early}], block: true}"}.String())
	assert.Equal(t, "early", c.AwaitProblem(receiverA, health.ReasonRecoverableError).Message)
	assert.Equal(t, [3]int{200, 503, 503}, probeCodes(c))
	assert.Equal(t, "503 collector starting\n", answer(c, "/readyz?pipeline=logs/audit"))

	c.Release(receiverA)
	c.AwaitReady()
	assert.Equal(t, "200 ok", answer(c, "/readyz"))
	assert.Equal(t, health.Degraded, c.Status().Health)

	c.Report(receiverB, permanent)
	assert.Equal(t, [3]int{200, 200, 503}, probeCodes(c))
	for path, want := range map[string]string{
		"/readyz":                         "503 receiver:script/b permanent_error\n",
		"/readyz?nocache=1":               "503 receiver:script/b permanent_error\n",
		"/readyz?pipeline=traces":         "200 ok",
		"/readyz?pipeline=logs%2Faudit":   "503 receiver:script/b permanent_error\n",
		"/readyz?pipeline=traces&verbose": "200 [+] traces ok\nok",
		"/readyz?verbose": "503 [-] logs/audit failed: receiver:script/b permanent_error\n[+] traces ok\n[+] extensions ok\n" +
			"receiver:script/b permanent_error\n",
	} {
		assert.Equal(t, want, answer(c, path))
	}
	for path, want := range map[string]int{
		"/readyz?pipeline=logs": 404, "/readyz?pipeline=": 404, "/readyz?pipeline=traces&pipeline=logs/audit": 400, "/readyz?pipeline=%zz": 400,
		"/": 404, "/readyz/": 404, "//readyz": 404, "/v1/../readyz": 404, "/v1/status": 200,
	} {
		assert.Equal(t, want, c.Code(path), path)
	}

	c.AwaitLog(`"source":"probe:ready","pipelines":[],"from":"pass","to":"fail","reason":"permanent_error","detail":"receiver:script/b permanent_error"`, 1)
	assert.NotContains(t, c.Stderr(), "invalid state transition")
}

func TestProbesAreUncachedReadOnlyAndSilent(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{readiness: "response_headers: {X-Fleet: blue}", telemetry: "metrics: {level: detailed}"}.String()).AwaitReady()
	c.AwaitLog(`"to":"ok"`, 1)
	c.AwaitLog("Everything is ready", 1)
	logged := c.Stderr()

	for _, path := range []string{"/livez", "/readyz", "/startupz", "/readyz?verbose", "/v1/status", "/v1/events"} {
		response, err := harness.Client.Head("http://" + c.Address("http") + path)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, "200 no-store blue", fmt.Sprint(response.StatusCode, " ", response.Header.Get("Cache-Control"), " ", response.Header.Get("X-Fleet")))
		code, _ := harness.Fetch(http.MethodPost, "http://"+c.Address("http")+path, nil)
		assert.Equal(t, http.StatusMethodNotAllowed, code)
	}
	assert.NotContains(t, metricsPage(t, c), "http_server")
	assert.Equal(t, logged, c.Stderr())
}

func TestTheStatusHasTheDocumentedShape(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{withoutB: true}.String()).AwaitReady()
	c.AwaitStatus("the first reading", func(s health.Snapshot) bool { return len(s.Delivery.Unwatched) > 0 })
	event := recoverable
	event.Attributes = map[string]any{"target": "db-1"}
	c.Report("exporter:script", event)

	_, body := c.Get("/v1/status")
	body = varying.ReplaceAllString(body, `"$1":0`)
	failing := func(pipeline string) string {
		return `{"source":"exporter:script","pipelines":["` + pipeline + `"],"since":0,`
	}
	problem := `"reason":"recoverable_error","message":"secret text","fails":[]}`
	status := `"status":"recoverable_error","error":"secret text","attributes":{"target":"db-1"}}`
	assert.JSONEq(t, strings.Join([]string{
		`{"health":"degraded","since":0,"epoch":0,"seq":0,"probes":{"live":true,"ready":true,"startup":true},`,
		`"problems":[`, failing("logs/audit"), problem, `,`, failing("traces"), problem, `],`,
		`"pipelines":{"logs/audit":{"health":"degraded","ready":true},"traces":{"health":"degraded","ready":true}},`,
		`"components":[`, failing("logs/audit"), status, `,`, failing("traces"), status, `,`,
		`{"source":"extension:readiness","pipelines":[],"status":"ok","since":0},`,
		`{"source":"receiver:script/a","pipelines":["logs/audit"],"status":"ok","since":0},`,
		`{"source":"receiver:script/a","pipelines":["traces"],"status":"ok","since":0}],`,
		`"delivery":{"watching":true,"unwatched":["exporter:script"]}}`,
	}, ""), body)
}

func TestARuleActsWithNoEventToPromptIt(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{readiness: `probes: {live: {fail_on: [
      {reasons: [recoverable_error], sources: ["receiver:*/a", nonsense], pipelines: [traces, metrics], for: 200ms, clear_after: 200ms}]}}`}.String()).AwaitReady()
	c.Report(receiverB, recoverable)
	c.Report(receiverA, recoverable)
	assert.Equal(t, "receiver:script/a recoverable_error\n", c.AwaitCode("/livez", 503))
	c.Report(receiverA, recovered)
	c.AwaitCode("/livez", 200)

	require.Zero(t, c.Stop())
	assert.Equal(t, 2, strings.Count(c.Stderr(), `"pattern":`))
	assert.Regexp(t, `(?s)matches no source.*"pattern":"nonsense".*matches no pipeline.*"pattern":"metrics"`, c.Stderr())
}
