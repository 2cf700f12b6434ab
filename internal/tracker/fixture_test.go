package tracker

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	collectorpipeline "go.opentelemetry.io/collector/pipeline"

	"github.com/readiness/readiness/health"
)

const (
	starting    = componentstatus.StatusStarting
	ok          = componentstatus.StatusOK
	recoverable = componentstatus.StatusRecoverableError
	permanent   = componentstatus.StatusPermanentError
	fatal       = componentstatus.StatusFatalError
	stopping    = componentstatus.StatusStopping
	stopped     = componentstatus.StatusStopped
)

// Instances are written as their source, then their pipelines.
const (
	tracesIn  = "receiver:otlp traces"
	logsIn    = "receiver:otlp logs/audit"
	tracesOut = "exporter:otlp_grpc/backend traces"
	logsOut   = "exporter:otlp_grpc/backend logs/audit"
	pprof     = "extension:pprof"
)

var everyInstance = []string{pprof, tracesOut, logsOut, tracesIn, logsIn}

func instanceID(text string) *componentstatus.InstanceID {
	words := strings.Fields(text)
	kind, name, _ := strings.Cut(words[0], ":")
	var id component.ID
	err := id.UnmarshalText([]byte(name))
	pipelines := make([]collectorpipeline.ID, len(words)-1)
	for i := range pipelines {
		err = errors.Join(err, pipelines[i].UnmarshalText([]byte(words[i+1])))
	}
	if err != nil {
		panic(err)
	}
	return componentstatus.NewInstanceID(id, map[string]component.Kind{
		"receiver": component.KindReceiver, "processor": component.KindProcessor,
		"exporter": component.KindExporter, "extension": component.KindExtension,
	}[kind], pipelines...)
}

type fixture struct{ *Tracker }

// onFakeClock runs a test on a new tracker, whose time passes only in wait.
func onFakeClock(t *testing.T, settings Settings, test func(*testing.T, fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := fixture{New(settings)}
		defer f.Close()
		test(t, f)
	})
}

// running is onFakeClock with everyInstance started and the pipelines up.
func running(t *testing.T, settings Settings, test func(*testing.T, fixture)) {
	t.Helper()
	onFakeClock(t, settings, func(t *testing.T, f fixture) {
		for _, inst := range everyInstance {
			f.send(inst, starting, ok)
		}
		f.Advance(Running)
		test(t, f)
	})
}

func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f fixture) send(inst string, statuses ...componentstatus.Status) {
	for _, status := range statuses {
		f.Report(instanceID(inst), componentstatus.NewEvent(status))
	}
}

func (f fixture) why(probe health.Probe) string {
	return strings.Join(Describe(f.Verdict().Causes(probe)), ", ")
}

// problemList gives each problem as its source, pipelines, reason and the probes that it fails.
func (f fixture) problemList() []string {
	var lines []string
	for _, p := range f.Snapshot().Problems {
		line := strings.Join(append([]string{p.Source}, p.Pipelines...), " ") + " " + string(p.Reason)
		for _, probe := range p.Fails {
			line += " !" + string(probe)
		}
		lines = append(lines, line)
	}
	return lines
}

func failReadyOn(rules ...Rule) Settings { return Settings{Ready: rules} }

var (
	onRecoverable = []health.Reason{health.ReasonRecoverableError}
	byDefault     = failReadyOn(Rule{Reasons: []health.Reason{health.ReasonPermanentError}})
)
