package e2e

import (
	"context"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/testmachine"
)

// checked gives Check's answer, or the code of its error.
func checked(ctx context.Context, client healthpb.HealthClient, service string) string {
	response, err := client.Check(ctx, &healthpb.HealthCheckRequest{Service: service})
	if err != nil {
		return status.Code(err).String()
	}
	return response.GetStatus().String()
}

func watching(ctx context.Context, t *testing.T, client healthpb.HealthClient, service string) healthpb.Health_WatchClient {
	ctx, cancel := context.WithTimeout(ctx, 5*harness.Patience)
	t.Cleanup(cancel)
	watch, err := client.Watch(ctx, &healthpb.HealthCheckRequest{Service: service})
	require.NoError(t, err)
	return watch
}

// received gives a Watch's next answer, or the code of its error.
func received(t *testing.T, watch healthpb.Health_WatchClient) string {
	t.Helper()
	response, err := watch.Recv()
	if err != nil {
		return status.Code(err).String()
	}
	return response.GetStatus().String()
}

func TestGRPCAgreesWithHTTP(t *testing.T) {
	t.Parallel()
	machine := testmachine.New(t).Run()
	c := harness.Start(t, setup{readiness: withGRPC + failsRecoverable + cloudInitAt(machine.Root, "")}.String())
	awaitStartup(c)
	client := c.Health("grpc")
	words := map[bool]string{true: "SERVING", false: "NOT_SERVING"}
	agree := func() {
		t.Helper()
		_, verbose := c.Get("/readyz?verbose")
		want := map[string]string{"": words[c.Code("/readyz") == 200]}
		for _, probe := range []string{"ready", "live", "startup"} {
			want[probe] = words[c.Code("/"+probe+"z") == 200]
		}
		for _, name := range []string{"traces", "logs/audit", "extensions", "cloud-init"} {
			want[name] = words[strings.Contains(verbose, "[+] "+name)]
		}
		list, err := client.List(t.Context(), &healthpb.HealthListRequest{})
		require.NoError(t, err)
		assert.Len(t, list.GetStatuses(), len(want))
		for name, serving := range want {
			assert.Equal(t, serving, checked(t.Context(), client, name), name)
			assert.Equal(t, serving, list.GetStatuses()[name].GetStatus().String(), name)
		}
	}
	logs, traces := watching(t.Context(), t, client, "logs/audit"), watching(t.Context(), t, client, "traces")
	unknown := watching(t.Context(), t, client, "logs")
	assert.Equal(t, "NotFound", checked(t.Context(), client, "logs"))
	assert.Equal(t, "SERVICE_UNKNOWN", received(t, unknown))
	both := func() [2]string { return [2]string{received(t, logs), received(t, traces)} }

	agree()
	assert.Equal(t, [2]string{"NOT_SERVING", "NOT_SERVING"}, both())
	machine.Succeed()
	assert.Equal(t, [2]string{"SERVING", "SERVING"}, both())
	agree()
	c.Report(receiverB, recoverable, recoverable)
	assert.Equal(t, "NOT_SERVING", received(t, logs))
	agree()
	c.Report(receiverB, recovered)
	assert.Equal(t, "SERVING", received(t, logs))

	require.Zero(t, c.Stop())
	assert.Equal(t, [2]string{"NOT_SERVING", "NOT_SERVING"}, both(), "each got changes only")
	assert.Equal(t, [2]string{"Unavailable", "Unavailable"}, both())
	assert.Equal(t, "Unavailable", received(t, unknown), "it stayed open")
}

func TestTheRealGRPCHealthProbe(t *testing.T) {
	t.Parallel()
	binary := harness.Binary(t, "github.com/grpc-ecosystem/grpc-health-probe")
	c := harness.Start(t, setup{readiness: withGRPC}.String()).AwaitReady()
	probe := func(service string) int {
		command := exec.Command(binary, "-addr", c.Address("grpc"), "-service", service, "-connect-timeout", "1m", "-rpc-timeout", "1m")
		_ = command.Run() // the exit code is the answer
		return command.ProcessState.ExitCode()
	}
	assert.Zero(t, probe(""))
	c.Report(receiverA, permanent)
	assert.Equal(t, [3]int{4, 0, 3}, [3]int{probe(""), probe("live"), probe("nonsense")})
}

func TestHealthOnAReceiversPort(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, `
extensions: {readiness: {endpoint: ""}}
receivers:
  script:
  otlp:
    protocols:
      http: {endpoint: "{{http}}", middlewares: [{id: readiness}]}
      grpc: {endpoint: "{{grpc}}", middlewares: [{id: readiness}]}
exporters: {script: }
service:
  extensions: [readiness]
  pipelines: {traces: {receivers: [otlp, script], exporters: [script]}}`).AwaitReady()
	conn := c.Dial("grpc")
	client := healthpb.NewHealthClient(conn)
	assert.Equal(t, "SERVING", checked(t.Context(), client, ""))

	c.Report("receiver:script", permanent)
	assert.Equal(t, [3]int{200, 200, 503}, probeCodes(c))
	for service, want := range map[string]string{"": "NOT_SERVING", "live": "SERVING", "traces": "NotFound"} {
		assert.Equal(t, want, checked(t.Context(), client, service))
	}
	assert.Equal(t, "Unimplemented", received(t, watching(t.Context(), t, client, "")))
	assert.Equal(t, codes.Unimplemented, status.Code(conn.Invoke(t.Context(), "/other.Service/Call", &healthpb.HealthListRequest{}, &healthpb.HealthListResponse{})))
	for _, path := range []string{"/v1/status", "/readyz?verbose", "/readyz?pipeline=traces"} {
		assert.Equal(t, "404 404 page not found\n", answer(c, path), "the receiver's own answer")
	}

	code, _ := harness.Fetch(http.MethodPost, "http://"+c.Address("http")+"/v1/traces", []byte("{}"), "Content-Type", "application/json")
	assert.Equal(t, http.StatusOK, code)
	_, err := ptraceotlp.NewGRPCClient(conn).Export(t.Context(), ptraceotlp.NewExportRequest())
	assert.NoError(t, err)
}
