// Package metrics shows the tracker's verdict among the collector's own metrics.
package metrics

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/metadata"
	"github.com/readiness/readiness/internal/tracker"
)

// Start registers the metrics, which are read when they are collected, until stop is called.
func Start(t *tracker.Tracker, telemetry component.TelemetrySettings) (stop func(), err error) {
	builder, err := metadata.NewTelemetryBuilder(telemetry)
	if err != nil {
		return nil, err
	}
	o := observer{t}
	if err := errors.Join(
		builder.RegisterReadinessHealthStatusCallback(o.health),
		builder.RegisterReadinessProbeStatusCallback(o.probes),
		builder.RegisterReadinessProblemsCallback(o.problems),
		builder.RegisterReadinessIgnoredTransitionsCallback(o.ignored),
		builder.RegisterReadinessCloudInitStatusCallback(o.cloudInitRunning),
		builder.RegisterReadinessCloudInitConditionStatusCallback(o.cloudInitCondition),
		builder.RegisterReadinessCloudInitStageDurationCallback(o.cloudInitStages),
	); err != nil {
		builder.Shutdown()
		return nil, err
	}
	return builder.Shutdown, nil
}

type observer struct{ tracker *tracker.Tracker }

// observeState follows the conventions for status metrics: a series for each state, 1 for the current one.
func observeState[S ~string](into metric.Int64Observer, current S, all []S, more ...attribute.KeyValue) {
	for _, state := range all {
		var value int64
		if state == current {
			value = 1
		}
		name := attribute.String("state", strings.ReplaceAll(string(state), " ", "_"))
		into.Observe(value, metric.WithAttributes(append([]attribute.KeyValue{name}, more...)...))
	}
}

func (o observer) health(_ context.Context, into metric.Int64Observer) error {
	observeState(into, o.tracker.Verdict().Health, tracker.States)
	return nil
}

func (o observer) probes(_ context.Context, into metric.Int64Observer) error {
	verdict := o.tracker.Verdict()
	for _, probe := range []health.Probe{health.Live, health.Ready, health.Startup} {
		answer := health.Fail
		if verdict.Passes(probe) {
			answer = health.Pass
		}
		observeState(into, answer, []string{health.Pass, health.Fail}, attribute.String("probe", string(probe)))
	}
	return nil
}

func (o observer) problems(_ context.Context, into metric.Int64Observer) error {
	type series struct {
		source string
		reason health.Reason
	}
	counts := map[series]int64{}
	for _, p := range o.tracker.Problems() {
		counts[series{p.Source, p.Reason}]++
	}
	for s, count := range counts {
		attributes := []attribute.KeyValue{attribute.String("source", s.source), attribute.String("reason", string(s.reason))}
		if kind, rest, isComponent := strings.Cut(s.source, ":"); isComponent {
			id, _, _ := strings.Cut(rest, "#")
			attributes = append(attributes, attribute.String("otelcol.component.kind", kind), attribute.String("otelcol.component.id", id))
		}
		into.Observe(count, metric.WithAttributes(attributes...))
	}
	return nil
}

func (o observer) ignored(_ context.Context, into metric.Int64Observer) error {
	ignored := o.tracker.Ignored()
	into.Observe(ignored.Repeated, metric.WithAttributes(attribute.String("cause", "repeated")))
	into.Observe(ignored.Invalid, metric.WithAttributes(attribute.String("cause", "invalid")))
	return nil
}

func (o observer) cloudInitRunning(_ context.Context, into metric.Int64Observer) error {
	if verdict := o.tracker.CloudInit().Verdict; verdict != nil {
		observeState(into, verdict.Running, []health.Running{
			health.CloudInitNotStarted, health.CloudInitRunning, health.CloudInitDone, health.CloudInitDisabled, health.CloudInitUnknown,
		})
	}
	return nil
}

func (o observer) cloudInitCondition(_ context.Context, into metric.Int64Observer) error {
	if verdict := o.tracker.CloudInit().Verdict; verdict != nil {
		observeState(into, verdict.Condition, []health.Condition{
			health.ConditionHealthy, health.ConditionDegraded, health.ConditionError, health.ConditionUnknown,
		})
	}
	return nil
}

func (o observer) cloudInitStages(_ context.Context, into metric.Float64Observer) error {
	if verdict := o.tracker.CloudInit().Verdict; verdict != nil {
		for _, stage := range verdict.Stages {
			if took, finished := stage.Duration(); finished {
				into.Observe(took.Seconds(), metric.WithAttributes(attribute.String("stage", string(stage.Name))))
			}
		}
	}
	return nil
}
