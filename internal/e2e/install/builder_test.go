//go:build install && linux

package install

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/harness"
)

const (
	builder  = "go.opentelemetry.io/collector/cmd/builder@v0.165.0"
	manifest = "examples/builder/manifest.yaml"
)

func TestBuilderMakesACollectorWithBothTypes(t *testing.T) {
	folder := clone(t)
	require.Contains(t, readFile(t, folder, manifest), "go run "+builder+" --config "+manifest, "the command that users are given")
	run(t, folder, "go", "run", "-trimpath", builder, "--config", manifest)
	built := harness.Options{Binary: filepath.Join(folder, "_build", "otelcol-custom")}

	t.Run("readiness", func(t *testing.T) {
		startExample(t, folder, built).AwaitReady()
	})
	t.Run("health_check", func(t *testing.T) {
		collector := harness.Start(t, `
extensions: {health_check: {endpoint: "{{http}}"}}
receivers: {otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}}
exporters: {debug: }
service:
  extensions: [health_check]
  pipelines: {traces: {receivers: [otlp], exporters: [debug]}}
`, built)
		assert.Contains(t, collector.AwaitCode("/", http.StatusOK), "Server available")
		// contrib's extension would answer here too, but with the same JSON.
		assert.Equal(t, "ok", strings.TrimSpace(collector.AwaitCode("/readyz", http.StatusOK)))
	})
}
