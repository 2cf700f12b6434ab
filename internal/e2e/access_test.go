package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/readiness/readiness/internal/e2e/harness"
)

func TestUnderAuthOnlyTheBareProbesStayOpen(t *testing.T) {
	t.Parallel()
	const auth = "auth: {authenticator: bearertokenauth}"
	for _, more := range []string{"", "response_headers: {X-Fleet: blue}"} {
		c := harness.Start(t, setup{
			readiness:  auth + `, grpc: {endpoint: "{{grpc}}", ` + auth + "}, " + more,
			extensions: "bearertokenauth: {token: sesame}", enable: "bearertokenauth",
		}.String()).AwaitReady()
		c.Report(receiverA, permanent)
		assert.Equal(t, [3]int{200, 200, 503}, probeCodes(c))

		for _, path := range []string{
			"/readyz?verbose", "/readyz?%76erbose=1", "/readyz?pipeline=traces", "/readyz?pipeline=nope", "/livez?verbose",
			"/v1/status", "/v1/events", "/statusz", "/statusz?layout", "/other",
		} {
			assert.Equal(t, 401, c.Code(path), path)
			assert.Equal(t, 401, c.Code(path, "Authorization", "Bearer wrong"), path)
		}
		assert.Equal(t, 400, c.Code("/readyz?a=1;verbose"))
		assert.Contains(t, answer(c, "/v1/status", "Authorization", "Bearer sesame"), "secret text")
		assert.Contains(t, answer(c, "/readyz?verbose", "Authorization", "Bearer sesame"), "[-] traces")

		client, allowed := c.Health("grpc"), metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer sesame")
		for service, want := range map[string]string{
			"": "NOT_SERVING", "ready": "NOT_SERVING", "live": "SERVING", "startup": "SERVING",
			"traces": "Unauthenticated", "extensions": "Unauthenticated", "nope": "Unauthenticated",
		} {
			assert.Equal(t, want, checked(t.Context(), client, service), service)
		}
		assert.Equal(t, "Unauthenticated", received(t, watching(t.Context(), t, client, "live")))
		_, err := client.List(t.Context(), &healthpb.HealthListRequest{})
		assert.Equal(t, codes.Unauthenticated, status.Code(err))
		assert.Equal(t, "NOT_SERVING", checked(allowed, client, "traces"))
		assert.Equal(t, "SERVING", received(t, watching(allowed, t, client, "live")))
	}
}

func TestWithoutDetailsOnlyTheProbesAreServed(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, setup{readiness: "expose_details: false"}.String()).AwaitReady()
	c.Report(receiverA, permanent)
	assert.Equal(t, "503 receiver:script/a permanent_error\n", answer(c, "/readyz?verbose"))
	assert.Equal(t, "200 ok", answer(c, "/readyz?pipeline=logs/audit"))
	for _, path := range []string{"/v1/status", "/v1/events", "/statusz"} {
		assert.Regexp(t, "^404 .*expose_details", answer(c, path))
	}
}

func awaitOK(c *harness.Collector, transport *http.Transport, url string) {
	defer transport.CloseIdleConnections()
	c.Await(url, func() bool {
		response, err := (&http.Client{Transport: transport}).Get(url)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // for its certificate, which is good for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	keys := fmt.Sprintf("tls: {cert_pem: %q, key_pem: %q}",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(lender.Certificate())

	c := harness.Start(t, setup{readiness: keys + `, grpc: {endpoint: "{{grpc}}", ` + keys + "}"}.String())
	for _, http2 := range []bool{false, true} {
		awaitOK(c, &http.Transport{TLSClientConfig: trust.Clone(), ForceAttemptHTTP2: http2}, "https://"+c.Address("http")+"/readyz")
	}
	conn, err := grpc.NewClient(c.Address("grpc"), grpc.WithTransportCredentials(credentials.NewTLS(trust)))
	require.NoError(t, err)
	defer conn.Close()
	assert.Equal(t, "SERVING", checked(t.Context(), healthpb.NewHealthClient(conn), ""))
}

func TestAUnixSocketWorksEvenAfterAKill(t *testing.T) {
	t.Parallel()
	folder, err := os.MkdirTemp("", "s") //nolint:usetesting // a socket's path must be short
	require.NoError(t, err)
	defer os.RemoveAll(folder)
	socket := filepath.Join(folder, "s")
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	for range 2 {
		c := harness.Start(t, strings.Replace(setup{readiness: "transport: unix"}.String(), "{{http}}", socket, 1))
		awaitOK(c, transport, "http://localhost/v1/status")
		c.Kill()
	}
}

func TestTheClassicMistakesGetPlainWords(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	on := func(endpoint string) string { return strings.Replace(setup{}.String(), "{{http}}", endpoint, 1) }
	for want, config := range map[string]string{
		taken.Addr().String() + " is taken":            on(taken.Addr().String()),
		"grpc: " + taken.Addr().String() + " is taken": setup{readiness: "grpc: {endpoint: '" + taken.Addr().String() + "'}"}.String(),
		`as in "\[fd00::7\]:13133"`:                    on("fd00::7:13133"),
		"the extensions readiness.* both want 127":     setup{extensions: `readiness/2: {endpoint: "{{http}}"}`, enable: "readiness/2"}.String(),
	} {
		c := harness.Start(t, config)
		assert.Equal(t, 1, c.Wait())
		assert.Regexp(t, want, c.Stderr())
	}

	c := harness.Start(t, setup{}.String(), harness.Options{Env: []string{"KUBERNETES_SERVICE_HOST=127.0.0.1"}})
	c.AwaitLog("the kubelet cannot reach a loopback endpoint", 1)
	c.AwaitReady()
}
