// Command testcol is otelcol-readiness plus what the tests need: scripted components, an authenticator,
// a connector and contrib's health extensions.
//
// With TESTCOL_CONTRIB set, the type health_check is contrib's. TESTCOL_CONTROL is the address of the
// server that drives the scripted components.
package main

import (
	"fmt"
	"os"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckv2extension"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/forwardconnector"
	"go.opentelemetry.io/collector/otelcol"

	"github.com/readiness/readiness/examples/watchdog"
	"github.com/readiness/readiness/internal/distribution"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

func main() {
	if err := scripted.ServeControl(os.Getenv("TESTCOL_CONTROL")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	settings := distribution.Settings("test")
	shipped := settings.Factories
	settings.Factories = func() (otelcol.Factories, error) {
		all, err := shipped()
		all.Connectors = map[component.Type]connector.Factory{}
		add(all.Connectors, forwardconnector.NewFactory())
		add(all.Receivers, scripted.NewReceiverFactory(), scripted.NewScraperFactory())
		add(all.Exporters, scripted.NewExporterFactory())
		add(all.Extensions, scripted.NewExtensionFactory(), scripted.NewRecorderFactory(),
			bearertokenauthextension.NewFactory(), healthcheckv2extension.NewFactory(), watchdog.NewFactory())
		if os.Getenv("TESTCOL_CONTRIB") != "" {
			add(all.Extensions, healthcheckextension.NewFactory())
		}
		return all, err
	}
	if otelcol.NewCommand(settings).Execute() != nil {
		os.Exit(1)
	}
	reportLeaks()
}

func add[F component.Factory](to map[component.Type]F, factories ...F) {
	for _, factory := range factories {
		to[factory.Type()] = factory
	}
}
