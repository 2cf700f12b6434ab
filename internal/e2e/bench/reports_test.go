//go:build bench

package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/status"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/readiness/readiness/extension"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/tracker"
	"github.com/readiness/readiness/internal/variant"
)

const perPipeline = 5

var (
	starting = componentstatus.NewEvent(componentstatus.StatusStarting)
	ok       = componentstatus.NewEvent(componentstatus.StatusOK)
	failing  = componentstatus.NewRecoverableErrorEvent(errors.New("connection refused"))
)

func instances(count int) []*componentstatus.InstanceID {
	ids := make([]*componentstatus.InstanceID, count)
	for i := range ids {
		ids[i] = componentstatus.NewInstanceID(component.MustNewIDWithName("step", strconv.Itoa(i%perPipeline)), component.KindProcessor,
			pipeline.NewIDWithName(pipeline.SignalTraces, strconv.Itoa(i/perPipeline)))
	}
	return ids
}

// subject is either implementation, in this process, with its instances started.
type subject struct {
	ids    []*componentstatus.InstanceID
	report func(*componentstatus.InstanceID, *componentstatus.Event)
	ready  func() bool
}

func (s subject) start() {
	for _, id := range s.ids {
		s.report(id, starting)
		s.report(id, ok)
	}
}

type host map[component.ID]component.Component

func (h host) GetExtensions() map[component.ID]component.Component { return h }

type ours struct {
	subject
	client *extension.Client
	grpc   string
}

// newOurs runs the whole extension, its log included, with a rule that makes every change flip readiness.
func newOurs(b *testing.B, ids []*componentstatus.InstanceID) ours {
	config := extension.NewDefaultConfig()
	config.HTTP.NetAddr.Endpoint, config.Delivery.Enabled = "", false
	config.GRPC.GetOrInsertDefault().NetAddr.Endpoint = harness.FreeAddress(b)
	config.Probes.Ready.FailOn[0].Reasons = []health.Reason{health.ReasonRecoverableError}
	settings := extensiontest.NewNopSettings(component.MustNewType("readiness"))
	settings.Logger = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(io.Discard), zap.InfoLevel))

	var tracked *tracker.Tracker
	e := extension.New(settings, config, func(t *tracker.Tracker, _ *variant.Face) { tracked = t })
	h := host{settings.ID: e}
	require.NoError(b, e.Start(b.Context(), h))
	b.Cleanup(func() { require.NoError(b, e.Shutdown(context.Background())) })
	s := subject{ids, e.Changed, func() bool { return tracked.Verdict().Passes(health.Ready) }}
	s.start()
	require.NoError(b, e.Ready())
	client, err := extension.Find(h)
	require.NoError(b, err)
	return ours{s, client, config.GRPC.Get().NetAddr.Endpoint}
}

func newContribs(b *testing.B, ids []*componentstatus.InstanceID) (subject, *status.Aggregator) {
	aggregator := status.NewAggregator(status.PriorityRecoverable)
	b.Cleanup(aggregator.Close)
	s := subject{ids, func(id *componentstatus.InstanceID, event *componentstatus.Event) { aggregator.RecordStatus(id, event) }, func() bool {
		overall, _ := aggregator.AggregateStatus(status.ScopeAll, status.Concise)
		return overall.Status() == componentstatus.StatusOK
	}}
	s.start()
	return s, aggregator
}

// nanosEach runs work for a fifth of a second.
func nanosEach(work func(i int)) float64 {
	runtime.GC()
	began, done := time.Now(), 0
	for ; time.Since(began) < 200*time.Millisecond; done += 200 {
		for i := range 200 {
			work(done + i)
		}
	}
	return float64(time.Since(began)) / float64(done)
}

// change fails an instance and mends it, going round them all, and checks that the probe shows each step.
func (s subject) change() float64 {
	return nanosEach(func(i int) {
		s.report(s.ids[i/2%len(s.ids)], [2]*componentstatus.Event{failing, ok}[i%2])
		if s.ready() != (i%2 == 1) {
			panic("the probe does not show the change")
		}
	})
}

func BenchmarkAStatusChange(b *testing.B) {
	contribs, _ := newContribs(b, instances(10_000))
	took := medians(9, newOurs(b, instances(10)).change, newOurs(b, instances(10_000)).change, contribs.change)
	fmt.Println("\nA status change, until a probe shows it")
	show("ours, 10 instances", took[0], "ns")
	show("ours, 10,000 instances", took[1], "ns")
	show("contrib, 10,000 instances", took[2], "ns")
	atLeast("contrib / ours", took[2]/took[1], 100, "times")
	atMost("ours at 10,000 / ours at 10", took[1]/took[0], 2, "times")
}

func BenchmarkAReportThatDoesNothing(b *testing.B) {
	s := newOurs(b, instances(10_000))
	contribs, _ := newContribs(b, s.ids)
	reporting := func(to subject, senders int, event *componentstatus.Event) func() float64 {
		at := 0
		return func() float64 {
			return nanosEach(func(int) {
				if at++; at == senders { // a division would be a fair part of what is measured
					at = 0
				}
				to.report(to.ids[at], event)
			})
		}
	}
	took := medians(9, reporting(s.subject, 10, ok), reporting(s.subject, 10, starting), reporting(contribs, 10, ok), reporting(s.subject, 10_000, ok))
	fmt.Println("\nA report that does nothing, among 10,000 instances")
	atMost("ours, repeated by 10 of them", took[0], 100, "ns")
	atMost("ours, invalid from 10 of them", took[1], 100, "ns")
	show("contrib, repeated by 10 of them", took[2], "ns")
	atMost("ours, repeated by all in turn", took[3], 100, "ns")
	atMost("ours, allocations", testing.AllocsPerRun(1000, func() { s.report(s.ids[0], ok); s.report(s.ids[0], starting) }), 0, "")
}

func BenchmarkAReportWithStalledSubscribers(b *testing.B) {
	const stalled = 500
	alone, subscribed, watched := newOurs(b, instances(10)), newOurs(b, instances(10)), newOurs(b, instances(10))
	contribsAlone, _ := newContribs(b, instances(10))
	contribsSubscribed, aggregator := newContribs(b, instances(10))
	conn, err := grpc.NewClient(watched.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(b, err)
	defer conn.Close()
	for range stalled {
		subscribing := make(chan struct{})
		go func() {
			for range subscribed.client.Subscribe(b.Context()) {
				close(subscribing)
				<-b.Context().Done()
			}
		}()
		<-subscribing
		watch, err := healthpb.NewHealthClient(conn).Watch(b.Context(), &healthpb.HealthCheckRequest{})
		require.NoError(b, err)
		_, err = watch.Recv()
		require.NoError(b, err)
		aggregator.Subscribe(status.ScopeAll, status.Concise)
	}
	took := medians(9, alone.change, subscribed.change, watched.change, contribsAlone.change, contribsSubscribed.change)
	fmt.Println("\nA status change with 500 stalled subscribers, against none")
	atMost("ours, Go subscribers", took[1]/took[0], 2, "times")
	atMost("ours, gRPC Watch clients in this process", took[2]/took[0], 2, "times")
	show("contrib, Go subscribers", took[4]/took[3], "times")
}

func BenchmarkGrowth(b *testing.B) {
	heap := func() float64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc)
	}
	var perPipelineCost [2][2]float64
	for i, pipelines := range []int{200, 2000} {
		var nanos, bytes []float64
		for range 9 {
			ids := instances(pipelines * perPipeline)
			before, began := heap(), time.Now()
			require.Len(b, newOurs(b, ids).client.Snapshot().Pipelines, pipelines)
			nanos, bytes = append(nanos, float64(time.Since(began))), append(bytes, heap()-before)
		}
		perPipelineCost[i] = [2]float64{median(nanos) / float64(pipelines), median(bytes) / float64(pipelines)}
	}
	small, large := perPipelineCost[0], perPipelineCost[1]
	fmt.Println("\nStarting every component and taking a snapshot, for each pipeline")
	show("time at 200 pipelines", small[0]/1e3, "µs")
	show("time at 2,000 pipelines", large[0]/1e3, "µs")
	show("memory at 200 pipelines", small[1]/1024, "KiB")
	show("memory at 2,000 pipelines", large[1]/1024, "KiB")
}
