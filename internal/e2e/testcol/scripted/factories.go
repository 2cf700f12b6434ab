package scripted

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/receiver"

	"github.com/readiness/readiness/sharedcomponent"
)

const stability = component.StabilityLevelStable

var scriptType = component.MustNewType("script")

func newConfig() component.Config { return &Config{} }

// NewReceiverFactory makes receivers that are shared across signals.
func NewReceiverFactory() receiver.Factory {
	shared := sharedcomponent.NewMap[component.Config, *script]()
	load := func(settings receiver.Settings, config component.Config) (component.Component, error) {
		return shared.LoadOrStore(config, func() (*script, error) { return newScript("receiver", settings.ID, config), nil })
	}
	return receiver.NewFactory(scriptType, newConfig,
		receiver.WithTraces(func(_ context.Context, s receiver.Settings, c component.Config, _ consumer.Traces) (receiver.Traces, error) {
			return load(s, c)
		}, stability),
		receiver.WithMetrics(func(_ context.Context, s receiver.Settings, c component.Config, _ consumer.Metrics) (receiver.Metrics, error) {
			return load(s, c)
		}, stability),
		receiver.WithLogs(func(_ context.Context, s receiver.Settings, c component.Config, _ consumer.Logs) (receiver.Logs, error) {
			return load(s, c)
		}, stability))
}

type discarder struct {
	component.Component
	consumertest.Consumer
}

// NewExporterFactory makes exporters that are shared across signals, drop their data and have no metrics.
func NewExporterFactory() exporter.Factory {
	shared := sharedcomponent.NewMap[component.Config, *script](sharedcomponent.WithStopAtLastShutdown())
	load := func(settings exporter.Settings, config component.Config) (discarder, error) {
		handle, err := shared.LoadOrStore(config, func() (*script, error) { return newScript("exporter", settings.ID, config), nil })
		return discarder{handle, consumertest.NewNop()}, err
	}
	return exporter.NewFactory(scriptType, newConfig,
		exporter.WithTraces(func(_ context.Context, s exporter.Settings, c component.Config) (exporter.Traces, error) {
			return load(s, c)
		}, stability),
		exporter.WithMetrics(func(_ context.Context, s exporter.Settings, c component.Config) (exporter.Metrics, error) {
			return load(s, c)
		}, stability),
		exporter.WithLogs(func(_ context.Context, s exporter.Settings, c component.Config) (exporter.Logs, error) {
			return load(s, c)
		}, stability))
}

// NewExtensionFactory makes extensions.
func NewExtensionFactory() extension.Factory {
	return extension.NewFactory(scriptType, newConfig,
		func(_ context.Context, s extension.Settings, c component.Config) (extension.Extension, error) {
			return newScript("extension", s.ID, c), nil
		}, stability)
}
