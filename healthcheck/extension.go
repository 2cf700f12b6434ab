package healthcheck

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	otelextension "go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"

	"github.com/readiness/readiness/extension"
	"github.com/readiness/readiness/internal/tracker"
	"github.com/readiness/readiness/internal/variant"
)

// healthCheck is the engine with contrib's routes and services on it.
type healthCheck struct {
	*extension.Extension

	logger     *zap.Logger
	configPage *configPage // nil unless it is served
}

func newHealthCheck(settings otelextension.Settings, config *Config) (otelextension.Extension, error) {
	for _, warning := range config.warnings() {
		settings.Logger.Warn(warning)
	}
	h, served := &healthCheck{logger: settings.Logger}, config.servedHTTP()
	if served.has(configRoute) {
		h.configPage = &configPage{}
	}
	var err error
	h.Extension = extension.New(settings, config.engineConfig(), func(t *tracker.Tracker, face *variant.Face) {
		statuses := &statusTrees{tracker: t, policy: policy{
			errors: config.ComponentHealth, delivery: config.Delivery != nil, attributes: served != nil && served.attributes,
			self: tracker.SourceOf(component.KindExtension, settings.ID), created: time.Now(),
		}}
		face.DeliveryToHost = config.Delivery != nil
		face.Services = &services{statuses: statuses, engine: face.Services}
		if served != nil {
			face.Routes, err = newRoutes(served, handlers{
				legacyRoute: legacyPath{t, config.ResponseBody}, statusRoute: statuses, configRoute: h.configPage,
			})
		}
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

// NotifyConfigSnapshot publishes the config before the engine hears of it, since hold_start waits there.
func (h *healthCheck) NotifyConfigSnapshot(ctx context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	if h.configPage != nil {
		if err := h.configPage.publish(snapshot); err != nil {
			h.logger.Warn("The config cannot be shown, so its route will answer 503", zap.Error(err))
		}
	}
	return h.Extension.NotifyConfigSnapshot(ctx, snapshot)
}
