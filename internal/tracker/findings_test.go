package tracker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
)

func verdictOf(running health.Running, condition health.Condition) health.CloudInit {
	return health.CloudInit{Running: running, Condition: condition, ExtendedStatus: string(condition) + " " + string(running)}
}

var (
	isRunning  = verdictOf(health.CloudInitRunning, health.ConditionHealthy)
	earlyError = verdictOf(health.CloudInitRunning, health.ConditionError)
	isDone     = verdictOf(health.CloudInitDone, health.ConditionHealthy)
	isDegraded = verdictOf(health.CloudInitDone, health.ConditionDegraded)
	hasFailed  = verdictOf(health.CloudInitDone, health.ConditionError)
	isDisabled = verdictOf(health.CloudInitDisabled, health.ConditionHealthy)
	isUnknown  = verdictOf(health.CloudInitUnknown, health.ConditionUnknown)

	everyVerdict = []health.CloudInit{isRunning, earlyError, isDone, isDegraded, hasFailed, isDisabled, isUnknown}
)

func TestReadyWhen(t *testing.T) {
	const awaited, fine, degraded, failed = health.Starting, health.OK, health.Degraded, health.Failed
	for readyWhen, want := range map[cloudinit.ReadyWhen][]health.State{ // in everyVerdict's order
		cloudinit.Succeeded: {awaited, failed, fine, degraded, failed, fine, failed},
		cloudinit.Clean:     {awaited, failed, fine, failed, failed, fine, failed},
		cloudinit.Finished:  {awaited, awaited, fine, degraded, degraded, fine, failed},
		cloudinit.Always:    {degraded, degraded, fine, degraded, degraded, fine, degraded},
	} {
		for i, verdict := range everyVerdict {
			running(t, Settings{Gate: &Gate{ReadyWhen: readyWhen}}, func(t *testing.T, f fixture) {
				assert.Equal(t, readyWhen == cloudinit.Always, f.Verdict().Probes.Ready, "before the first reading")
				f.SetCloudInit(verdict)
				assert.Equal(t, want[i], f.Verdict().Health, "%s: %s", readyWhen, verdict.ExtendedStatus)
				assert.Equal(t, want[i] == fine || want[i] == degraded, f.Verdict().Probes.Ready)
				assert.Equal(t, f.Verdict().Probes.Ready, f.CloudInit().Passed)
			})
		}
	}
}

func TestAPassedGateStaysPassedButRulesStillAct(t *testing.T) {
	settings := failReadyOn(Rule{Reasons: []health.Reason{health.ReasonCloudInitFailed}})
	settings.Gate = &Gate{ReadyWhen: cloudinit.Succeeded}
	running(t, settings, func(t *testing.T, f fixture) {
		f.SetCloudInit(isDone)
		f.SetCloudInit(isUnknown)
		assert.Equal(t, []string{"cloud-init cloud_init_unknown"}, f.problemList())
		assert.True(t, f.Verdict().Probes.Ready)
		f.SetCloudInit(hasFailed)
		assert.Equal(t, "cloud-init cloud_init_failed", f.why(health.Ready))
	})
}

func TestTheTimeoutSpansReloadsAndEndsWithTheRun(t *testing.T) {
	gate := &Gate{ReadyWhen: cloudinit.Succeeded, Timeout: time.Minute}
	running(t, Settings{Gate: gate}, func(t *testing.T, before fixture) {
		before.SetCloudInit(isRunning)
		wait(20 * time.Second)
		before.SetCloudInit(isUnknown)
		wait(20 * time.Second)

		gate.Memory = before.CloudInit().GateMemory
		f := fixture{New(Settings{Gate: gate})}
		defer f.Close()
		f.Advance(Running)
		f.SetCloudInit(isRunning)
		wait(20*time.Second - 1)
		assert.Equal(t, health.Starting, f.Verdict().Health)
		wait(1)
		assert.Equal(t, "cloud-init cloud_init_pending, cloud-init cloud_init_timeout", f.why(health.Ready))
		assert.Equal(t, health.Failed, f.Verdict().Health)
		f.SetCloudInit(isDone)
		assert.Equal(t, health.OK, f.Verdict().Health)
	})
}

func stalled(signal string, since time.Time) Finding {
	return Finding{Source: "exporter:otlp_grpc/backend", Signal: signal, Reason: health.ReasonExportStalled, Since: since}
}

func TestAFindingLandsOnThePipelinesOfItsSignal(t *testing.T) {
	running(t, byDefault, func(t *testing.T, f fixture) {
		f.send("exporter:nop traces", starting, ok)
		f.SetDelivery(Delivery{Watched: map[string]bool{"exporter:otlp_grpc/backend": true}, Findings: []Finding{
			stalled("logs", time.Now()), stalled("metrics", time.Now()), {Source: "receiver:gone", Reason: health.ReasonReceiverRefusing},
		}})
		assert.Equal(t, []string{logsOut + " export_stalled"}, f.problemList())
		assert.Equal(t, health.Delivery{Watching: true, Unwatched: []string{"exporter:nop"}}, f.Snapshot().Delivery)
		assert.Equal(t, health.Pipeline{Health: health.OK, Ready: true}, f.Snapshot().Pipelines["traces"])
		f.SetDelivery(Delivery{})
		assert.Equal(t, health.OK, f.Verdict().Health)
	})
}

func TestAFindingThatComesBackKeepsItsClock(t *testing.T) {
	running(t, failReadyOn(Rule{Reasons: []health.Reason{health.ReasonExportStalled}, For: time.Minute}), func(t *testing.T, f fixture) {
		outage := Delivery{Findings: []Finding{stalled("logs", time.Now())}}
		f.SetDelivery(outage)
		wait(10 * time.Second)
		f.SetDelivery(Delivery{})
		wait(time.Minute)
		assert.True(t, f.Verdict().Probes.Ready)
		f.SetDelivery(outage)
		assert.False(t, f.Verdict().Probes.Ready)
	})
}
