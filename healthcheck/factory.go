package healthcheck

import (
	"context"

	"go.opentelemetry.io/collector/component"
	otelextension "go.opentelemetry.io/collector/extension"

	"github.com/readiness/readiness/internal/metadata"
)

// NewFactory returns the factory of the extension type "health_check".
func NewFactory() otelextension.Factory {
	return otelextension.NewFactory(component.MustNewType("health_check"), createDefaultConfig, create, metadata.ExtensionStability)
}

func create(_ context.Context, settings otelextension.Settings, config component.Config) (otelextension.Extension, error) {
	return newHealthCheck(settings, config.(*Config))
}
