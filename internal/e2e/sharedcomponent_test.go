package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

func sharedReceiver(script string) string {
	return `
extensions: {readiness: {endpoint: "{{http}}"}, recorder: }
receivers: {script: {` + script + `}}
exporters: {script: }
service:
  extensions: [readiness, recorder]
  pipelines:
    traces: {receivers: [script], exporters: [script]}
    metrics: {receivers: [script], exporters: [script]}
    logs: {receivers: [script], exporters: [script]}`
}

// sequences gives each instance's statuses and errors as one line, in the order in which they started.
func sequences(c *harness.Collector, source string) []string {
	lines, order := map[string]string{}, map[string]int{}
	for _, heard := range c.Heard(source) {
		pipeline := heard.Pipelines[0]
		if lines[pipeline] == "" {
			order[pipeline] = len(order)
		}
		lines[pipeline] += strings.TrimSuffix(" "+string(heard.Status)+":"+heard.Error, ":")
	}
	var inOrder []string
	for _, pipeline := range slices.SortedFunc(maps.Keys(lines), func(a, b string) int { return order[a] - order[b] }) {
		inOrder = append(inOrder, strings.TrimSpace(lines[pipeline]))
	}
	return inOrder
}

func TestEachInstanceOfASharedReceiverHearsItsExactSequence(t *testing.T) {
	t.Parallel()
	flap := strings.Repeat("{status: recoverable_error, error: old}, {status: ok}, ", 4)
	for name, test := range map[string]struct{ script, first, later string }{
		"clean start": {"", "starting ok stopping stopped", "starting ok stopping stopped"},
		"recoverable during Start": {
			"start: {report: [{status: recoverable_error, error: slow}]}",
			"starting recoverable_error:slow stopping stopped", "starting recoverable_error:slow stopping stopped",
		},
		"ten events before the second pipeline": {
			"start: {report: [" + flap + "{status: recoverable_error, error: old}, {status: recoverable_error, error: new}]}",
			"starting " + strings.Repeat("recoverable_error:old ok ", 4) + "recoverable_error:old recoverable_error:new stopping stopped",
			"starting recoverable_error:new stopping stopped",
		},
		"permanent, then eight more": {
			"start: {report: [{status: permanent_error, error: broken}, " + flap + "]}",
			"starting permanent_error:broken stopping stopped", "starting permanent_error:broken stopping stopped",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, sharedReceiver(test.script))
			require.Zero(t, c.Stop())
			assert.Equal(t, []string{test.first, test.later, test.later}, sequences(c, "receiver:script"))
			assert.Equal(t, slices.Repeat([]string{"starting ok stopping stopped"}, 3), sequences(c, "exporter:script"))
			assert.NotContains(t, c.Stderr(), "invalid state transition")
		})
	}
}

func TestOnlyTheInstanceBeingStartedHearsOfAFailedStart(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, sharedReceiver("start: {fail: no port}"))
	require.Equal(t, 1, c.Wait())
	assert.Equal(t, []string{"starting permanent_error:no port stopping stopped"}, sequences(c, "receiver:script"))
}

func TestAFatalErrorOfASharedReceiverEndsTheProcess(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, sharedReceiver("")).AwaitReady()
	fatal := scripted.Event{Status: health.StatusFatalError, Error: "gone"}
	c.Control("/report", "receiver:script", fatal, fatal) // the process may end before it answers
	c.Wait()

	assert.Contains(t, c.Stderr(), "Shutdown complete")
	assert.Equal(t, []string{
		"starting ok fatal_error:gone",
		"starting ok permanent_error:gone stopping stopped",
		"starting ok permanent_error:gone stopping stopped",
	}, sequences(c, "receiver:script"))
}
