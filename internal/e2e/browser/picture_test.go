//go:build browser && unix

package browser

import (
	"bytes"
	"flag"
	"fmt"
	"image/color"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/testmachine"
)

var pictures = flag.String("pictures", "", "the `folder` in which to save screenshots")

// shoot saves a picture of the whole page, if pictures are wanted.
func shoot(b *tab, name string) {
	if *pictures != "" {
		require.NoError(b.t, os.MkdirAll(*pictures, 0o755))
		require.NoError(b.t, os.WriteFile(filepath.Join(*pictures, name+".png"), run(b, chromedp.FullScreenshot(100)), 0o644))
	}
}

func backgroundBrightness(b *tab) uint8 {
	picture, err := png.Decode(bytes.NewReader(run(b, chromedp.CaptureScreenshot())))
	require.NoError(b.t, err)
	return color.GrayModel.Convert(picture.At(2, 2)).(color.Gray).Y
}

// TestPageShowsAnOutageInLightAndDark also takes the picture for the README.
func TestPageShowsAnOutageInLightAndDark(t *testing.T) {
	machine := testmachine.New(t).Run()
	c := harness.Start(t, fmt.Sprintf(`
extensions:
  readiness:
    endpoint: "{{http}}"
    cloud_init: {root_path: %q}
    delivery: {interval: 500ms, stall_after: 2s}
receivers:
  otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}
processors:
  memory_limiter: {check_interval: 1s, limit_mib: 2000}
  batch:
connectors: {forward: }
exporters:
  otlp_grpc/backend: {endpoint: "{{backend}}", tls: {insecure: true}}
  otlp_http/metrics: {endpoint: "http://{{backend}}"}
  debug:
service:
  extensions: [readiness]
  pipelines:
    traces: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_grpc/backend, forward]}
    traces/debug: {receivers: [forward], exporters: [debug]}
    metrics: {receivers: [otlp], processors: [batch], exporters: [otlp_http/metrics]}`, machine.Root))
	c.AwaitCode("/startupz", http.StatusOK)
	machine.Succeed()
	c.AwaitReady()
	b := openStatusz(t, c)

	const span = `{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "checkout"}]}]}]}`
	code, answer := harness.Fetch(http.MethodPost, "http://"+c.Address("otlp")+"/v1/traces", []byte(span), "Content-Type", "application/json")
	require.Equal(t, http.StatusOK, code, answer)
	c.AwaitProblem("exporter:otlp_grpc/backend", health.ReasonExportStalled)
	// The exporter's own status is still ok.
	b.await(`[data-id="traces"] .exporters`, `^otlp_grpc/backend export_stalled forward connector$`)
	b.await(".change", `export_stalled raised`)

	b.do(chromedp.EmulateViewport(1360, 700))
	b.prefer("light")
	assert.Greater(t, backgroundBrightness(b), uint8(200))
	shoot(b, "light")
	b.prefer("dark")
	assert.Less(t, backgroundBrightness(b), uint8(50))
	shoot(b, "dark")
}
