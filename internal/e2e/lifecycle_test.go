package e2e

import (
	"net"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
)

// reload returns once the new extension answers.
func reload(c *harness.Collector, config string) {
	epoch := c.Status().Epoch
	c.Reload(config)
	c.AwaitStatus("a new epoch", func(s health.Snapshot) bool { return s.Epoch != epoch })
}

func TestAClientThatFollowsReadyzLosesNothing(t *testing.T) {
	t.Parallel()
	backend := harness.NewBackend(t)
	c := harness.Start(t, `
extensions: {readiness: {endpoint: "{{http}}", drain_delay: 5s}}
receivers: {otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}}
exporters: {otlp_grpc: {endpoint: "`+backend.Address+`", tls: {insecure: true}}}
service:
  extensions: [readiness]
  pipelines: {traces: {receivers: [otlp], exporters: [otlp_grpc]}}`).AwaitReady()

	// Like a load balancer, it goes on sending until the probe has failed several times.
	sent, failures := 0, 0
	c.Await("the probe to fail", func() bool {
		require.Equal(t, http.StatusOK, c.Send("traces"))
		if sent++; sent == 5 {
			c.Signal(syscall.SIGTERM)
		}
		if code, body := c.Get("/readyz"); code != http.StatusOK {
			failures++
			require.Equal(t, "collector stopping\n", body)
			require.Equal(t, [3]int{200, 200, 503}, probeCodes(c))
		}
		return failures == 5
	})
	require.Zero(t, c.Wait())
	assert.Equal(t, sent, backend.Spans())
}

func TestAReloadIsUnreadyButStartedAndLive(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{}.String()).AwaitReady()
	c.Report(receiverB, permanent)
	reload(c, setup{a: "start: {block: true}"}.String())
	assert.Equal(t, [3]int{200, 200, 503}, probeCodes(c))
	c.Release(receiverA)
	c.AwaitHealth(health.OK)
}

func TestPartialReload(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{b: "shutdown: {report: [{status: permanent_error}]}"}.String(),
		harness.Options{Args: []string{"--feature-gates=+service.partialReload"}}).AwaitReady()
	epoch := c.Status().Epoch
	c.Report(receiverA, permanent)

	c.Reload(setup{a: "start: {report: [{status: ok}]}", withoutB: true}.String())
	after := c.AwaitStatus("the new receivers", func(s health.Snapshot) bool {
		return len(slices.DeleteFunc(slices.Clone(s.Components), func(c health.Component) bool { return c.Source != receiverA || c.Status != health.StatusOK })) == 2
	})
	assert.Equal(t, epoch, after.Epoch, "the reload was partial")
	assert.Equal(t, health.OK, after.Health)
	assert.False(t, slices.ContainsFunc(after.Components, func(c health.Component) bool { return c.Source == receiverB }))
}

func TestAFatalErrorThatWedgesTheCollectorFailsLiveness(t *testing.T) {
	t.Parallel()
	for _, during := range []string{"start", "shutdown"} {
		t.Run(during, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, setup{a: during + ": {report: [{status: fatal_error, error: boom}]}"}.String())
			defer c.Kill()
			if during == "shutdown" {
				c.Signal(syscall.SIGTERM)
			}
			assert.Equal(t, "receiver:script/a fatal_error\n", c.AwaitCode("/livez", 503))
			c.AwaitLog(`"source":"probe:live"`, 1)
			assert.Equal(t, health.Failed, c.Status().Health)
		})
	}
}

func TestAHundredShutdownsAndReloadsWithStreamsOpen(t *testing.T) {
	t.Parallel()
	config := setup{readiness: withGRPC}.String()
	for range 20 {
		c := harness.Start(t, config)
		for round := range 5 {
			c.AwaitReady()
			conn := c.Dial("grpc")
			watch, err := healthpb.NewHealthClient(conn).Watch(t.Context(), &healthpb.HealthCheckRequest{}, grpc.WaitForReady(true))
			require.NoError(t, err)
			require.Equal(t, "SERVING", received(t, watch))
			events, err := c.OpenEvents(t.Context(), "")
			require.NoError(t, err)
			if round == 0 {
				for _, port := range []string{"http", "grpc"} {
					silent, err := net.Dial("tcp", c.Address(port))
					require.NoError(t, err)
					t.Cleanup(func() { _ = silent.Close() })
				}
			}

			if round < 4 {
				reload(c, config)
			} else {
				require.Zero(t, c.Stop())
			}

			assert.Equal(t, "NOT_SERVING", received(t, watch))
			_, err = watch.Recv()
			assert.Equal(t, codes.Unavailable, status.Code(err))
			assert.True(t, slices.ContainsFunc(slices.Collect(events.Events()), func(e health.Event) bool {
				return e.Change != nil && e.Change.To == string(health.Stopping)
			}))
			require.NoError(t, conn.Close())
		}
	}
}
