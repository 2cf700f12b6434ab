package readiness

import (
	"context"

	"go.opentelemetry.io/collector/component"
	otelextension "go.opentelemetry.io/collector/extension"

	"github.com/readiness/readiness/extension"
	"github.com/readiness/readiness/internal/metadata"
)

// NewFactory returns the factory of the extension type "readiness".
func NewFactory() otelextension.Factory {
	return otelextension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config { return extension.NewDefaultConfig() }

func create(_ context.Context, settings otelextension.Settings, config component.Config) (otelextension.Extension, error) {
	return extension.New(settings, config.(*extension.Config)), nil
}
