package healthcheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/grpcserver"
	"github.com/readiness/readiness/internal/testmachine"
	"github.com/readiness/readiness/internal/tracker"
)

var (
	traces, logs = pipeline.NewID(pipeline.SignalTraces), pipeline.NewID(pipeline.SignalLogs)

	tracesExporter = componentstatus.NewInstanceID(component.MustNewID("otlp"), component.KindExporter, traces)
	logsExporter   = componentstatus.NewInstanceID(component.MustNewID("otlp"), component.KindExporter, logs)
	self           = componentstatus.NewInstanceID(component.MustNewID("health_check"), component.KindExtension)

	eventOK          = componentstatus.NewEvent(componentstatus.StatusOK)
	eventRecoverable = componentstatus.NewRecoverableErrorEvent(errors.New("flaky"))
	eventPermanent   = componentstatus.NewPermanentErrorEvent(errors.New("broken"))

	afterAMinute = &ComponentHealthConfig{IncludeRecoverableErrors: true, RecoveryDuration: time.Minute}
)

// rig is the v2 answers on a real tracker, whose components have started.
type rig struct {
	*tracker.Tracker
	*services

	tb testing.TB
}

func newRig(tb testing.TB, p policy, settings tracker.Settings) rig {
	t := tracker.New(settings)
	tb.Cleanup(t.Close)
	p.self, p.created = "extension:health_check", time.Now()
	r := rig{t, &services{statuses: &statusTrees{tracker: t, policy: p}, engine: grpcserver.Probes(t)}, tb}
	r.start(self, tracesExporter, logsExporter)
	return r
}

func (r rig) start(ids ...*componentstatus.InstanceID) {
	for _, id := range ids {
		r.Report(id, componentstatus.NewEvent(componentstatus.StatusStarting))
		r.Report(id, eventOK)
	}
}

func (r rig) running() rig {
	r.Advance(tracker.Running)
	return r
}

// expect checks HTTP and gRPC together, and returns the verbose body.
func (r rig) expect(name string, code int, status string) (body node) {
	r.tb.Helper()
	response := httptest.NewRecorder()
	r.statuses.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/status?verbose&pipeline="+name, nil))
	require.NoError(r.tb, json.Unmarshal(response.Body.Bytes(), &body))
	assert.Equal(r.tb, code, response.Code)
	assert.Equal(r.tb, status, body.Status)
	serving, _ := r.Serving(name)
	assert.Equal(r.tb, code == http.StatusOK, serving)
	assert.Equal(r.tb, serving, r.All()[name])
	return body
}

// watch follows a service as a Watch stream does.
func (r rig) watch(name string) (serving *atomic.Bool, wakeUps *atomic.Int64) {
	serving, wakeUps = &atomic.Bool{}, &atomic.Int64{}
	go func() {
		for ; ; wakeUps.Add(1) {
			changed := r.Changed()
			now, _ := r.Serving(name)
			serving.Store(now)
			select {
			case <-changed:
			case <-r.tb.Context().Done():
				return
			}
		}
	}()
	return serving, wakeUps
}

// inBubble lets the last wake-up finish its pause, since a bubble's clock stops with its test.
func inBubble(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { pass(watchInterval) })
		test(t)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestRecoveryDurationRunsOutFromTheFirstReportWithoutAnEvent(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, policy{errors: afterAMinute}, tracker.Settings{}).running()
		whole, _ := r.watch("")
		ofLogs, _ := r.watch("logs")
		r.Report(tracesExporter, eventRecoverable)
		pass(30 * time.Second)
		r.Report(tracesExporter, eventRecoverable)
		r.Report(logsExporter, eventRecoverable)
		pass(30*time.Second - 1)
		r.expect("", http.StatusOK, "StatusRecoverableError")
		assert.True(t, whole.Load())

		pass(1)
		assert.False(t, whole.Load())
		assert.True(t, ofLogs.Load())
		assert.True(t, r.expect("", http.StatusInternalServerError, "StatusRecoverableError").Components["pipeline:logs"].Healthy)

		pass(30 * time.Second)
		assert.False(t, ofLogs.Load())
		r.Report(logsExporter, eventOK)
		pass(watchInterval)
		assert.True(t, ofLogs.Load())
		assert.False(t, whole.Load())
	})
}

func TestAWatchHearsOfAPhaseThatChangesNoProbe(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, policy{}, tracker.Settings{StartedBefore: true, Gate: &tracker.Gate{ReadyWhen: cloudinit.Succeeded}})
		serving, _ := r.watch("")
		pass(time.Second)
		require.False(t, serving.Load())
		before := r.Snapshot().Seq
		r.running()
		require.Equal(t, before, r.Snapshot().Seq, "no change was recorded")
		pass(watchInterval)
		assert.True(t, serving.Load())
	})
}

func TestAStormOfReportsWakesAWatchRarelyAndLeavesItRight(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, policy{errors: &ComponentHealthConfig{IncludeRecoverableErrors: true}}, tracker.Settings{}).running()
		serving, wakeUps := r.watch("")
		for range 1000 {
			r.Report(tracesExporter, eventOK)
			r.Report(tracesExporter, eventRecoverable)
			pass(time.Millisecond)
		}
		pass(time.Hour)
		assert.False(t, serving.Load())
		assert.LessOrEqual(t, wakeUps.Load(), int64(time.Second/watchInterval)+1)
	})
}

func TestDeliveryProblemsCountOnlyWithTheBlock(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		without := newRig(t, policy{errors: afterAMinute}, tracker.Settings{}).running()
		with := newRig(t, policy{errors: afterAMinute, delivery: true}, tracker.Settings{}).running()
		stalled := tracker.Finding{Source: "exporter:otlp", Signal: "traces", Reason: health.ReasonExportStalled, Message: "no success", Since: time.Now()}
		for range 2 {
			with.expect("extensions", http.StatusOK, "StatusOK")
			without.SetDelivery(tracker.Delivery{Findings: []tracker.Finding{stalled}})
			with.SetDelivery(tracker.Delivery{Findings: []tracker.Finding{stalled}})
			with.expect("traces", http.StatusOK, "StatusRecoverableError")
			pass(30 * time.Second)
		}
		without.expect("", http.StatusOK, "StatusOK")
		with.expect("logs", http.StatusOK, "StatusOK")
		shown := with.expect("traces", http.StatusInternalServerError, "StatusRecoverableError").Components["exporter:otlp"]
		assert.Equal(t, "export_stalled: no success", shown.Error)

		with.Report(tracesExporter, eventPermanent)
		with.expect("", http.StatusInternalServerError, "StatusRecoverableError")
		with.SetDelivery(tracker.Delivery{})
		with.expect("", http.StatusOK, "StatusPermanentError")
	})
}

func TestCloudInitIsARecoverableErrorOnlyUntilItsGatePasses(t *testing.T) {
	gated := tracker.Settings{Gate: &tracker.Gate{ReadyWhen: cloudinit.Succeeded}}
	lenient := newRig(t, policy{}, gated).running()
	strict := newRig(t, policy{errors: &ComponentHealthConfig{IncludeRecoverableErrors: true}}, gated).running()
	machine := testmachine.New(t)
	read := func() {
		verdict := cloudinit.Read(t.Context(), machine.Root)
		lenient.SetCloudInit(verdict)
		strict.SetCloudInit(verdict)
	}
	assert.Contains(t, strict.expect("", http.StatusInternalServerError, "StatusRecoverableError").Error, "not been read")

	machine.Run()
	read()
	lenient.expect("", http.StatusOK, "StatusRecoverableError")
	shown := strict.expect("extensions", http.StatusInternalServerError, "StatusRecoverableError").Components["extension:health_check"]
	assert.Contains(t, shown.Error, "cloud_init_pending: ")

	machine.Succeed()
	read()
	strict.expect("", http.StatusOK, "StatusOK")
	machine.Fail("a later run failed")
	read()
	require.NotEmpty(t, strict.Snapshot().Problems)
	strict.expect("", http.StatusOK, "StatusOK")
}

func TestOnlyAPartsErrorsCountInItsPipeline(t *testing.T) {
	r := newRig(t, policy{errors: &ComponentHealthConfig{IncludePermanentErrors: true}}, tracker.Settings{}).running()
	report, err := r.AddPart("exporter:otlp", "licence")
	require.NoError(t, err)
	assert.Equal(t, "StatusStarting", r.expect("traces", http.StatusOK, "StatusOK").Components["exporter:otlp#licence"].Status)
	report(eventPermanent)
	r.expect("traces", http.StatusInternalServerError, "StatusPermanentError")
}

func TestAConnectorThatIsInAPipelineTwiceShowsItsWorse(t *testing.T) {
	for failing := range 2 {
		r := newRig(t, policy{}, tracker.Settings{}).running()
		count := component.MustNewID("count")
		instances := []*componentstatus.InstanceID{
			componentstatus.NewInstanceID(count, component.KindConnector, traces, logs),
			componentstatus.NewInstanceID(count, component.KindConnector, traces, pipeline.NewID(pipeline.SignalMetrics)),
		}
		r.start(instances...)
		r.Report(instances[failing], eventPermanent)
		assert.Equal(t, "broken", r.expect("traces", http.StatusOK, "StatusPermanentError").Components["connector:count"].Error)
	}
}

func TestAPipelineIsStoppedOnceAllOfItIs(t *testing.T) {
	r := newRig(t, policy{}, tracker.Settings{}).running()
	r.Advance(tracker.Stopping)
	r.expect("traces", http.StatusServiceUnavailable, "StatusStopping")
	r.Report(tracesExporter, componentstatus.NewEvent(componentstatus.StatusStopping))
	r.Report(tracesExporter, componentstatus.NewEvent(componentstatus.StatusStopped))
	r.expect("traces", http.StatusServiceUnavailable, "StatusStopped")
	r.expect("", http.StatusServiceUnavailable, "StatusStopping")
}

// discard is a ResponseWriter that costs nothing.
type discard http.Header

func (d discard) Header() http.Header          { return http.Header(d) }
func (discard) WriteHeader(int)                {}
func (discard) Write(body []byte) (int, error) { return len(body), nil }

func BenchmarkHandlers(b *testing.B) {
	r := newRig(b, policy{errors: afterAMinute}, tracker.Settings{}).running()
	for i := range 1000 {
		r.start(componentstatus.NewInstanceID(component.MustNewIDWithName("otlp", fmt.Sprint(i)), component.KindReceiver,
			pipeline.NewIDWithName(pipeline.SignalTraces, fmt.Sprint(i/5))))
	}
	run := func(name string, handler http.Handler, target string, between func()) {
		b.Run(name, func(b *testing.B) {
			request, response := httptest.NewRequest(http.MethodGet, target, nil), discard{}
			b.ReportAllocs()
			for b.Loop() {
				between()
				handler.ServeHTTP(response, request)
			}
		})
	}
	run("legacy", legacyPath{tracker: r.Tracker}, "/", func() {})
	run("status", r.statuses, "/status", func() {})
	run("verbose", r.statuses, "/status?verbose", func() {})
	run("status after a report", r.statuses, "/status", func() { r.Report(tracesExporter, eventOK) })
}
