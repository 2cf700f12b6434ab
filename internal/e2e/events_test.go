package e2e

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/replay"
	"github.com/readiness/readiness/internal/testmachine"
)

func metricsPage(t *testing.T, c *harness.Collector) string {
	t.Helper()
	code, page := harness.Fetch(http.MethodGet, "http://"+c.Address("metrics")+"/metrics", nil)
	require.Equal(t, http.StatusOK, code, page)
	return page
}

func TestEveryKindOfFollowerAgrees(t *testing.T) {
	t.Parallel()
	machine := testmachine.New(t).Run()
	c := harness.Start(t, setup{
		readiness: withGRPC + cloudInitAt(machine.Root, ""),
		extensions: `recorder: {subscribe: true}, healthcheckv2: {use_v2: true, http: {endpoint: "{{contrib}}"},
      component_health: {include_permanent_errors: true, include_recoverable_errors: true}}`,
		enable: "recorder, healthcheckv2",
	}.String())
	awaitStartup(c)
	stream, err := c.OpenEvents(t.Context(), "")
	require.NoError(t, err)
	watch := watching(t.Context(), t, c.Health("grpc"), "")

	var checkpoints []health.Snapshot
	agreeOn := func(state health.State, grpc string, contrib int) {
		t.Helper()
		assert.Equal(t, grpc, received(t, watch))
		c.Await("contrib", func() bool { return contribCode(c, "") == contrib })
		checkpoints = append(checkpoints, c.Status())
		assert.Equal(t, state, checkpoints[len(checkpoints)-1].Health)
	}
	agreeOn(health.Starting, "NOT_SERVING", 500)
	machine.Succeed()
	agreeOn(health.OK, "SERVING", 200)
	c.Report(receiverA, permanent)
	agreeOn(health.Failed, "NOT_SERVING", 500)
	require.Zero(t, c.Stop())

	overSSE := slices.Collect(stream.Events())
	require.NoError(t, stream.Err)
	var overGo []health.Event
	for _, record := range c.Records() {
		if record.Subscribed != nil {
			overGo = append(overGo, *record.Subscribed)
		}
	}
	for _, events := range [][]health.Event{overSSE, overGo} {
		var view replay.View
		views := map[uint64]replay.View{}
		for _, event := range events {
			require.NoError(t, view.Apply(event))
			views[view.Seq] = replay.View{Seq: view.Seq, Facts: maps.Clone(view.Facts)}
		}
		for _, checkpoint := range checkpoints {
			assert.Equal(t, replay.Of(&checkpoint), views[checkpoint.Seq])
		}
	}
	changes := overSSE[1:]
	assert.Equal(t, changes, overGo[len(overGo)-len(changes):])
}

func TestAStreamResumesUntilAReload(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{}.String()).AwaitReady()
	lastID := ""
	first := func() health.Event {
		stream, err := c.OpenEvents(t.Context(), lastID)
		require.NoError(t, err)
		for event := range stream.Events() {
			lastID = stream.LastID
			return event
		}
		return health.Event{}
	}
	require.NotNil(t, first().Snapshot)
	c.Report(receiverA, recoverable)
	assert.Equal(t, "secret text", first().Change.Message)
	reload(c, setup{}.String())
	assert.NotNil(t, first().Snapshot)
}

func TestTheCollectorsLogExportCarriesChanges(t *testing.T) {
	t.Parallel()
	backend := harness.NewBackend(t)
	c := harness.Start(t, setup{
		telemetry: `logs: {processors: [{batch: {exporter: {otlp: {protocol: grpc, insecure: true, endpoint: "http://` + backend.Address + `"}}}}]}`,
	}.String()).AwaitReady()
	c.Report(receiverA, permanent)
	require.Zero(t, c.Stop())

	records := backend.LogRecords()
	at := slices.IndexFunc(records, func(r plog.LogRecord) bool { return r.Attributes().AsRaw()["to"] == "permanent_error" })
	require.NotEqual(t, -1, at)
	assert.Equal(t, "Status changed warn", records[at].Body().Str()+" "+records[at].SeverityText())
	assert.Subset(t, records[at].Attributes().AsRaw(), map[string]any{
		"kind": "status", "source": receiverA, "pipelines": []any{"traces"}, "from": "ok", "reason": "permanent_error", "detail": "secret text",
	})
}

func TestMetricsShowTheVerdictAndServeTheAlertRules(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{readiness: cloudInitAt(testmachine.New(t).Succeed("old key").Root, "")}.String()).AwaitReady()
	c.Report(receiverA, recoverable, recoverable, permanent)
	page := metricsPage(t, c)
	for _, want := range []string{
		`health_status{state="failed"} 1`, `health_status{state="ok"} 0`,
		`probe_status{probe="ready",state="fail"} 1`, `probe_status{probe="live",state="pass"} 1`,
		`problems{otelcol_component_id="script/a",otelcol_component_kind="receiver",reason="permanent_error",source="receiver:script/a"} 1`,
		`problems{reason="cloud_init_degraded",source="cloud-init"} 1`,
		`cloud_init_status{state="done"} 1`, `cloud_init_status{state="not_started"} 0`, `cloud_init_condition_status{state="degraded"} 1`,
		`cloud_init_stage_duration{stage="init"} 2.5`, `ignored_transitions{cause="invalid"} 0`,
	} {
		assert.Contains(t, page, "\notelcol_readiness_"+want+"\n")
	}
	assert.Regexp(t, `ignored_transitions\{cause="repeated"\} [1-9]`, page)
	assert.NotContains(t, page, `reason="recoverable_error"`)

	rules, err := os.ReadFile(filepath.Join(harness.Root(), "examples/prometheus/alerts.yaml"))
	require.NoError(t, err)
	selectors := regexp.MustCompile(`(otelcol_\w+)\{([^}]*)\}`).FindAllStringSubmatch(string(rules), -1)
	require.NotEmpty(t, selectors)
	for _, selector := range selectors {
		if reasons, byReason := strings.CutPrefix(selector[2], "reason="); byReason {
			assert.Contains(t, page, selector[1]+"{")
			for reason := range strings.SplitSeq(strings.Trim(reasons, `~"`), "|") {
				assert.Contains(t, health.Reasons(), health.Reason(reason))
			}
		} else {
			assert.Contains(t, page, selector[0])
		}
	}
}

func TestTheExampleExtension(t *testing.T) {
	t.Parallel()
	example, err := os.ReadFile(filepath.Join(harness.Root(), "examples/watchdog/config.yaml"))
	require.NoError(t, err)
	for _, order := range []string{"[watchdog, readiness]", "[readiness, watchdog]"} {
		folder := t.TempDir()
		c := harness.Start(t, strings.NewReplacer("localhost:13133", `"{{http}}"`, "localhost:4318", `"{{otlp}}"`,
			"/etc/otelcol", folder, "/run/otelcol", folder, "[watchdog, readiness]", order).Replace(string(example)))
		awaitFile := func(want string) {
			c.Await("the file to say "+want, func() bool {
				got, _ := os.ReadFile(filepath.Join(folder, "health"))
				return string(got) == want+"\n"
			})
		}
		awaitStartup(c)
		assert.Equal(t, "503 extension:watchdog#required_file recoverable_error\n", answer(c, "/readyz"))
		awaitFile("failed")
		require.NoError(t, os.WriteFile(filepath.Join(folder, "licence"), nil, 0o600))
		c.AwaitReady()
		awaitFile("ok")
		require.Zero(t, c.Stop())
		awaitFile("stopping")
	}
}
