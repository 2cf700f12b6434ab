package differential

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	// Ours is imported first here, and last in the test collector.
	_ "github.com/readiness/readiness/healthcheck"
	"github.com/readiness/readiness/internal/e2e/harness"
)

func TestContribRegistersItsGateFirstInEitherImportOrder(t *testing.T) {
	t.Parallel()
	for _, command := range []*exec.Cmd{
		exec.Command(os.Args[0], "-test.list=^$"),
		exec.Command(harness.Binary(t, harness.TestCollector), "--version"),
	} {
		command.Env = append(os.Environ(), "GODEBUG=inittrace=1", "GORACE=atexit_sleep_ms=0")
		trace, err := command.CombinedOutput()
		require.NoError(t, err, "%s", trace)
		_, afterContrib, found := strings.Cut(string(trace), "/healthcheckextension/internal/metadata @")
		require.True(t, found, "%s does not link contrib's gate", command.Path)
		assert.Contains(t, afterContrib, "init github.com/readiness/readiness/healthcheck @")
	}
}

func TestTheGateWorksWithoutContrib(t *testing.T) {
	t.Parallel()
	config := with(`{endpoint: "{{http}}"}`, `receivers: {otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}}`+"\nexporters: {debug: {}}",
		"{traces: {receivers: [otlp], exporters: [debug]}}")
	c := harness.Start(t, config, harness.Options{Binary: harness.Binary(t, harness.ShippedCollector), Args: []string{gateOn}})
	assert.Contains(t, c.AwaitCode("/", http.StatusOK), `"status":"StatusOK"`)
}
