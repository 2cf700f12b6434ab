package extension

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/confmap"
	otelextension "go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"

	"github.com/readiness/readiness/internal/changelog"
	"github.com/readiness/readiness/internal/colconfig"
	"github.com/readiness/readiness/internal/grpcserver"
	"github.com/readiness/readiness/internal/hostreport"
	"github.com/readiness/readiness/internal/metrics"
	"github.com/readiness/readiness/internal/tracker"
	"github.com/readiness/readiness/internal/variant"
)

var (
	_ otelextension.Extension                      = (*Extension)(nil)
	_ extensioncapabilities.ComponentStatusWatcher = (*Extension)(nil)
	_ extensioncapabilities.ConfigSnapshotWatcher  = (*Extension)(nil)
	_ extensioncapabilities.PipelineWatcher        = (*Extension)(nil)
)

// Extension wires the sources of health to the tracker, and the tracker to the outputs. Its methods
// are for the collector to call: other components use Find.
type Extension struct {
	settings otelextension.Settings
	config   *Config
	tracker  *tracker.Tracker
	face     variant.Face
	reloaded bool
	layout   atomic.Pointer[map[string]colconfig.Pipeline]

	// Set and read by the lifecycle calls, which come one at a time.
	peers       []*Extension
	metrics     metricsEndpoint
	stopOutputs []func(context.Context)

	sources    *workers // run until Shutdown
	hostReport *workers // runs until NotReady, after which the collector reports for us
	log        sync.WaitGroup
	shutdown   sync.Once
}

// New returns an extension with a valid config. The options are for this module's own factories.
func New(settings otelextension.Settings, config *Config, options ...variant.Option) *Extension {
	e := &Extension{
		settings: settings, config: config, reloaded: process.isReloading(),
		sources: newWorkers(), hostReport: newWorkers(),
	}
	e.tracker = tracker.New(tracker.Settings{
		Ready: rulesOf(config.Probes.Ready), Live: rulesOf(config.Probes.Live),
		Gate: e.gate(), StartedBefore: e.reloaded,
	})
	e.face = variant.Face{Services: grpcserver.Probes(e.tracker), DeliveryToHost: true}
	for _, option := range options {
		option(e.tracker, &e.face)
	}
	return e
}

func rulesOf(probe ProbeConfig) []tracker.Rule {
	var rules []tracker.Rule
	for _, r := range probe.FailOn {
		rules = append(rules, tracker.Rule{Reasons: r.Reasons, Sources: r.Sources, Pipelines: r.Pipelines, For: r.For, ClearAfter: r.ClearAfter})
	}
	return rules
}

// Start begins to answer probes and to watch cloud-init. It waits for nothing.
func (e *Extension) Start(ctx context.Context, host component.Host) error {
	e.peers = slices.DeleteFunc(instancesOn(host), func(other *Extension) bool { return other == e })
	e.log.Go(func() { changelog.Run(e.tracker, e.settings.Logger) })
	stopMetrics, err := metrics.Start(e.tracker, e.settings.TelemetrySettings)
	if err != nil {
		return err
	}
	e.stopOutputs = append(e.stopOutputs, func(context.Context) { stopMetrics() })
	if err := e.serve(ctx, host); err != nil {
		return err
	}
	e.watchCloudInit()
	e.hostReport.run(func(ctx context.Context) { hostreport.Run(ctx, e.tracker, host, e.face.DeliveryToHost) })
	return nil
}

// NotifyConfigSnapshot learns the pipelines and the metrics endpoint. It comes after every extension has
// started and before any pipeline does, so this is also where hold_start waits.
func (e *Extension) NotifyConfigSnapshot(ctx context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	if conf := snapshot.Effective(); conf != nil {
		e.learnPipelines(conf)
		e.metrics.url, e.metrics.whyNone = colconfig.MetricsURL(conf)
	}
	return e.holdStart(ctx)
}

func (e *Extension) learnPipelines(conf *confmap.Conf) {
	layout, err := colconfig.Pipelines(conf)
	if err != nil {
		e.settings.Logger.Warn("The config's pipelines are not understood, so each will show once its components start", zap.Error(err))
		return
	}
	e.layout.Store(&layout)
	e.tracker.DeclarePipelines(slices.Sorted(maps.Keys(layout)))
}

// Ready notes that the pipelines are up.
func (e *Extension) Ready() error {
	if e.tracker.Verdict().Phase != tracker.Starting {
		return nil
	}
	process.started.Store(true)
	sources, pipelines := e.tracker.UnmatchedPatterns()
	for _, pattern := range sources {
		e.settings.Logger.Warn("A rule's pattern matches no source. Sources look like exporter:otlp_grpc/backend or cloud-init", zap.String("pattern", pattern))
	}
	for _, pattern := range pipelines {
		e.settings.Logger.Warn("A rule's pattern matches no pipeline. Pipelines look like traces or logs/audit", zap.String("pattern", pattern))
	}
	e.watchDelivery()
	e.tracker.Advance(tracker.Running)
	return nil
}

// NotReady fails readiness at once, then holds the receivers open for drain_delay.
func (e *Extension) NotReady() error {
	e.tracker.Advance(tracker.Stopping)
	for _, peer := range e.peers {
		peer.tracker.Advance(tracker.Stopping) // the collector would tell them only after our drain
	}
	e.hostReport.stop()
	e.drain()
	return nil
}

func (e *Extension) drain() {
	verdict := e.tracker.Verdict()
	left := e.config.DrainDelay - time.Since(verdict.PhaseSince)
	if left <= 0 || !verdict.EverReady || verdict.Fatal() {
		return
	}
	e.settings.Logger.Info("Draining: not ready, and still taking data", zap.Duration("drain_delay", e.config.DrainDelay))
	over := time.NewTimer(left)
	defer over.Stop()
	for {
		changed := e.tracker.VerdictChanged()
		if e.tracker.Verdict().Fatal() {
			return
		}
		select {
		case <-changed:
		case <-over.C:
			return
		case <-e.sources.ctx.Done():
			return
		}
	}
}

// Shutdown ends the subscriptions and streams, after their last changes, and stops all else.
func (e *Extension) Shutdown(ctx context.Context) error {
	e.shutdown.Do(func() {
		e.hostReport.stop()
		e.sources.stop()
		e.rememberGate()
		e.tracker.Close()
		for _, stop := range slices.Backward(e.stopOutputs) {
			stop(ctx)
		}
		e.log.Wait()
	})
	return nil
}

var (
	ownTypes = []component.Type{component.MustNewType("readiness"), component.MustNewType("health_check")}
	plainOK  = componentstatus.NewEvent(componentstatus.StatusOK)
)

// Changed takes a status event. The collector calls it under a lock that every component's reports
// share, at any time, so it only hands the event to the tracker.
func (e *Extension) Changed(source *componentstatus.InstanceID, event *componentstatus.Event) {
	if source == nil || event == nil {
		return
	}
	if e.isEcho(source, event) {
		event = plainOK // not dropped: it may stand in for the OK that ends the extension's start
	}
	e.tracker.Report(source, event)
}

// isEcho reports whether an event is what this extension, or another like it, told the host.
func (e *Extension) isEcho(source *componentstatus.InstanceID, event *componentstatus.Event) bool {
	if source.Kind() != component.KindExtension {
		return false
	}
	id, status := source.ComponentID(), event.Status()
	return (id == e.settings.ID || slices.Contains(ownTypes, id.Type())) &&
		(status == componentstatus.StatusOK || status == componentstatus.StatusRecoverableError)
}

func (e *Extension) source() string { return tracker.SourceOf(component.KindExtension, e.settings.ID) }
