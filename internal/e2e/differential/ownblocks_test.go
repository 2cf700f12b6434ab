package differential

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/testmachine"
)

func TestCloudInitGatesReadinessAndNotTheLegacyPath(t *testing.T) {
	t.Parallel()
	machine := testmachine.New(t).Run()
	s := startSide(t, with(fmt.Sprintf(`{endpoint: "{{http}}", grpc: {endpoint: "{{grpc}}"}, cloud_init: {root_path: %q}}`, machine.Root),
		plainComponents, onePipeline), harness.Options{})
	s.AwaitCode("/", http.StatusOK)
	assert.Equal(t, http.StatusServiceUnavailable, s.Code("/readyz"))
	for service, want := range map[string]string{"": "SERVING", "live": "SERVING", "ready": "NOT_SERVING", "cloud-init": "NOT_SERVING"} {
		assert.Equal(t, want, s.check("grpc", service), "service %q", service)
	}
	next := s.watch("cloud-init")
	assert.Equal(t, "NOT_SERVING", next())
	machine.Succeed()
	assert.Equal(t, "SERVING", next())
	s.AwaitReady()
}

func TestHoldStartFailsTheStatusAndNotLiveness(t *testing.T) {
	t.Parallel()
	machine := testmachine.New(t).Run()
	s := startSide(t, with(fmt.Sprintf(`{http: {endpoint: "{{http}}", config: {enabled: true}}, cloud_init: {root_path: %q, hold_start: true}}`, machine.Root),
		plainComponents, onePipeline), harness.Options{})
	s.AwaitLog("Holding the pipelines", 1)
	assert.Contains(t, s.AwaitCode("/status", http.StatusServiceUnavailable), `"error":"cloud_init_pending: `)
	assert.Equal(t, http.StatusOK, s.Code("/livez"))
	assert.Equal(t, http.StatusOK, s.Code("/config"))
	assert.True(t, s.logged("Point the liveness probe at /livez"))
	machine.Succeed()
	assert.Contains(t, s.AwaitCode("/status", http.StatusOK), `"status":"StatusOK"`)
}

func TestTheGuidesHelmValuesSplitLivenessFromReadiness(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(guide(t), "## Helm")
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(strings.TrimPrefix(strings.Split(section, "```")[1], "yaml")))
	require.NoError(t, err)
	values, err := retrieved.AsConf()
	require.NoError(t, err)
	require.NoError(t, values.Merge(confmap.NewFromStringMap(map[string]any{"config::extensions::health_check::drain_delay": "1h"})))
	block, err := json.Marshal(values.Get("config::extensions::health_check"))
	require.NoError(t, err)
	path := func(probe string) string { return values.Get(probe + "Probe::httpGet::path").(string) }

	s := startSide(t, with(strings.Replace(string(block), ":13133", ":{{http.port}}", 1), plainComponents, onePipeline),
		harness.Options{Env: []string{"MY_POD_IP=127.0.0.1"}})
	t.Cleanup(s.Kill)
	s.AwaitCode(path("readiness"), http.StatusOK)
	s.Report(receiverA, failure(health.StatusPermanentError, "boom"))
	assert.Equal(t, http.StatusServiceUnavailable, s.Code(path("readiness")))
	assert.Equal(t, http.StatusOK, s.Code("/"))

	s.Signal(syscall.SIGTERM)
	s.AwaitLog("Draining", 1)
	assert.Equal(t, http.StatusServiceUnavailable, s.Code("/"))
	assert.Equal(t, http.StatusOK, s.Code(path("liveness")))
	assert.Equal(t, http.StatusOK, s.Code(path("startup")))
}
