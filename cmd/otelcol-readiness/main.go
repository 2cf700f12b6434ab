// Command otelcol-readiness is a small, ready-made OpenTelemetry Collector with the readiness extension.
package main

import (
	"os"

	"go.opentelemetry.io/collector/otelcol"

	"github.com/readiness/readiness/internal/distribution"
)

// version is set by the linker.
var version = "dev"

func main() {
	if otelcol.NewCommand(distribution.Settings(version)).Execute() != nil {
		os.Exit(1) // the command has printed the error
	}
}
