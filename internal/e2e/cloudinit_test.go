package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/testmachine"
)

// awaitHostReport waits until the last thing that any watcher has heard from the extension is as wanted.
func awaitHostReport(c *harness.Collector, status health.Status, attribute, value string) {
	c.Await("a report to the host", func() bool {
		heard := c.Heard("extension:readiness")
		if len(heard) == 0 {
			return false
		}
		last := heard[len(heard)-1]
		return last.Status == status && (attribute == "" || last.Attributes[attribute] == value)
	})
}

func awaitStartup(c *harness.Collector) { c.AwaitCode("/startupz", 200) }

func TestReadinessFollowsCloudInitToDone(t *testing.T) {
	t.Parallel()
	machine := testmachine.New(t).Run()
	config := setup{readiness: cloudInitAt(machine.Root, ""), extensions: "recorder: ", enable: "recorder"}.String()
	c := harness.Start(t, config)
	awaitStartup(c)
	awaitHostReport(c, health.StatusRecoverableError, "cloud_init.stage", "modules-final")
	assert.Equal(t, "503 cloud-init cloud_init_pending\n", answer(c, "/readyz?pipeline=traces"))
	assert.Contains(t, answer(c, "/readyz?verbose"), "[-] cloud-init failed")
	status := c.Status()
	assert.Equal(t, health.Starting, status.Health)
	assert.Len(t, status.Problems, 1, "the extension's own report is no problem")

	machine.Succeed()
	c.AwaitReady()
	awaitHostReport(c, health.StatusOK, "cloud_init.extended_status", "done")

	machine.Run()
	c.AwaitHealth(health.Degraded)
	reload(c, config)
	c.AwaitProblem(health.SourceCloudInit, health.ReasonCloudInitPending)
	c.AwaitReady()

	require.Zero(t, c.Stop())
	assert.NotContains(t, c.Stderr(), "invalid state transition")
	assert.Equal(t, 2, strings.Count(c.Stderr(), "systemd could not be asked"), "once at the start, and once at the reload")
}

func TestCloudInitTroubleIsNamedAndNeverReady(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		keys    string
		then    func(*testmachine.Machine)
		reason  health.Reason
		message string
	}{
		"failed":     {"", func(m *testmachine.Machine) { m.Fail("curl https://u:hunter2@h/") }, health.ReasonCloudInitFailed, "https://u:xxxxx@h/"},
		"not clean":  {"ready_when: clean", func(m *testmachine.Machine) { m.Succeed("old key") }, health.ReasonCloudInitDegraded, "old key"},
		"timed out":  {"timeout: 100ms", func(*testmachine.Machine) {}, health.ReasonCloudInitTimeout, "modules-final"},
		"unreadable": {"", func(m *testmachine.Machine) { m.Write("result.json", `{"v1": `) }, health.ReasonCloudInitUnknown, "result.json"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine := testmachine.New(t).Run()
			c := harness.Start(t, setup{readiness: cloudInitAt(machine.Root, test.keys), extensions: "recorder: ", enable: "recorder"}.String())
			awaitStartup(c)
			test.then(machine)
			c.Await(string(test.reason), func() bool {
				require.Equal(t, [3]int{200, 200, 503}, probeCodes(c))
				return slices.ContainsFunc(c.Status().Problems, func(p health.Problem) bool { return p.Reason == test.reason })
			})
			problem := c.AwaitProblem(health.SourceCloudInit, test.reason)
			assert.Contains(t, problem.Message, test.message)
			assert.Equal(t, []health.Probe{health.Ready}, problem.Fails)
			assert.Equal(t, health.Failed, c.Status().Health)

			require.Zero(t, c.Stop())
			assert.NotContains(t, c.Stderr(), "hunter2")
			for _, heard := range c.Heard("extension:readiness") {
				assert.NotContains(t, heard.Error, "hunter2")
			}
		})
	}
}

func TestHoldStartHoldsOnlyThePipelines(t *testing.T) {
	t.Parallel()
	machine := testmachine.New(t).Run()
	c := harness.Start(t, setup{readiness: cloudInitAt(machine.Root, "hold_start: true"), extensions: "script: ", enable: "script"}.String())
	c.AwaitLog("Holding the pipelines", 1)
	assert.Equal(t, [3]int{200, 503, 503}, probeCodes(c))
	assert.Equal(t, 503, c.Code("/readyz?pipeline=traces"))
	var started []string
	for _, component := range c.Status().Components {
		started = append(started, component.Source+" "+string(component.Status))
	}
	assert.Equal(t, []string{"extension:readiness ok", "extension:script ok"}, started)

	machine.Succeed()
	c.AwaitReady()

	reload(c, setup{readiness: cloudInitAt(testmachine.New(t).Run().Root, "hold_start: true")}.String())
	c.AwaitLog("Everything is ready", 2)
	assert.Equal(t, [3]int{200, 200, 503}, probeCodes(c))
}

func TestAReloadThatAddsTheExtensionDoesNotHold(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, "{receivers: {script: }, exporters: {script: }, service: {pipelines: {logs: {receivers: [script], exporters: [script]}}}}")
	c.Reload(setup{readiness: cloudInitAt(testmachine.New(t).Run().Root, "hold_start: true")}.String())
	c.AwaitLog("Everything is ready", 2)
	assert.Equal(t, [3]int{200, 200, 503}, probeCodes(c))
}

func TestAHoldThatCannotPassFailsTheStart(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]string{
		`ready_when: succeeded will not be met.*no \\x1b\[2Jdisk`: cloudInitAt(testmachine.New(t).Fail("no \x1b[2Jdisk").Root, "hold_start: true"),
		"timed out after 50ms.*modules-final":                     cloudInitAt(testmachine.New(t).Run().Root, "hold_start: true, timeout: 50ms"),
	} {
		c := harness.Start(t, setup{readiness: config + "drain_delay: 1h", extensions: "recorder: ", enable: "recorder"}.String())
		assert.Equal(t, 1, c.Wait())
		assert.Regexp(t, "Error: hold_start: "+want, c.Stderr())
		assert.NotContains(t, c.Stderr(), "\x1b")
		assert.Empty(t, c.Heard(receiverA))
	}
}
