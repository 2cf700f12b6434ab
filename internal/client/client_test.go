package client

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

func TestEndpointForms(t *testing.T) {
	for _, c := range []struct {
		endpoint, base, socket string
		tls, mayUseProxy       bool
	}{
		{endpoint: "localhost:13133", base: "http://localhost:13133"},
		{endpoint: "LOCALHOST.:1", base: "http://LOCALHOST.:1"},
		{endpoint: ":13133", base: "https://localhost:13133", tls: true},
		{endpoint: "0.0.0.0:13133", base: "http://0.0.0.0:13133"},
		{endpoint: "[::1]:13133", base: "http://[::1]:13133"},
		{endpoint: "[::ffff:127.0.0.2]:1", base: "http://[::ffff:127.0.0.2]:1"},
		{endpoint: "[fe80::1%eth0]:1", base: "http://[fe80::1%25eth0]:1", mayUseProxy: true},
		{endpoint: "https://a.example/nodes/7/", base: "https://a.example/nodes/7/", mayUseProxy: true},
		{endpoint: "unix:///run/a.sock", base: "http://localhost", socket: "/run/a.sock"},
		{endpoint: "unix:a.sock", base: "https://localhost", socket: "a.sock", tls: true},
		{endpoint: "/run/a.sock", base: "http://localhost", socket: "/run/a.sock"},
	} {
		client, err := New(Config{Endpoint: c.endpoint, TLS: TLS{InsecureSkipVerify: c.tls}})
		require.NoError(t, err, c.endpoint)
		assert.Equal(t, c.base, client.endpoint.base.String())
		assert.Equal(t, c.socket, client.endpoint.socket)
		assert.Equal(t, c.mayUseProxy, client.http.Transport.(*http.Transport).Proxy != nil, c.endpoint)
	}
}

func TestBadEndpointsNameTheCureAndNoPassword(t *testing.T) {
	for endpoint, cure := range map[string]string{
		"":                             "use host:port",
		"collector":                    "use host:port",
		"collector:":                   "use host:port",
		"::1:13133":                    "[::1]:13133",
		"http://::1:13133":             "[::1]:13133",
		"unix:":                        "unix:/path",
		"grpc://a:1":                   "http or https",
		"http://me:hunter2@a:b":        "use host:port",
		"a:70000":                      "1 to 65535",
		"a:0":                          "1 to 65535",
		"http://me:hunter2@a:1/readyz": "leave out /readyz",
		"http://a:1?token=hunter2":     "query",
	} {
		_, err := New(Config{Endpoint: endpoint})
		require.ErrorContains(t, err, cure, endpoint)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

// piped returns a client whose server sends the start of a stream, and then what script writes.
func piped(t *testing.T, script func(io.Writer)) *Client {
	client, err := New(Config{Endpoint: "localhost:1"})
	require.NoError(t, err)
	client.http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			_, _ = far.Read(make([]byte, 4096))
			_, _ = io.WriteString(far, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
			script(far)
		}()
		return near, nil
	}
	return client
}

const aChange = "event: change\nid: e-1\ndata: {\"kind\": \"health\"}\n\n"

func TestAStreamEndsOnSilenceButNotOnHeartbeatsOrASlowReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := piped(t, func(w io.Writer) {
			_, _ = io.WriteString(w, aChange)
			for range 8 {
				_, _ = io.WriteString(w, ": heartbeat\n\n")
				time.Sleep(15 * time.Second)
			}
			<-t.Context().Done()
		})
		began := time.Now()
		err := client.Stream().Follow(t.Context(), func() {}, func(Event) error {
			time.Sleep(time.Hour)
			return nil
		})
		require.ErrorContains(t, err, "silent for 45s")
		assert.False(t, IsSetupError(err))
		assert.Equal(t, time.Hour+7*15*time.Second+silenceLimit, time.Since(began))
	})
}

func TestAStreamSkipsUnknownEventsAndDoesNotCountHalfOfOne(t *testing.T) {
	stream := piped(t, func(w io.Writer) {
		_, _ = io.WriteString(w, "event: novelty\r\ndata: ?\r\n\r\n"+aChange+"event: change\nid: e-2\ndata: {\"kind\": \"health\"}\n")
	}).Stream()
	visits := 0
	err := stream.Follow(t.Context(), func() {}, func(Event) error { visits++; return nil })
	require.ErrorContains(t, err, "closed the stream")
	assert.Equal(t, 1, visits)
	assert.Equal(t, "e-1", stream.lastID)
}

func TestAnEndlessAnswerIsRefused(t *testing.T) {
	endless := func(piece string) *Client {
		return piped(t, func(w io.Writer) {
			for range 2 * maxDocument / len(piece) {
				if _, err := io.WriteString(w, piece); err != nil {
					return
				}
			}
		})
	}
	filler := strings.Repeat("x", 1<<20)
	_, _, err := endless(filler).Status(t.Context())
	require.ErrorContains(t, err, "over 64 MiB")
	err = endless("data: "+filler+"\n").Stream().Follow(t.Context(), func() {}, func(Event) error { return nil })
	require.ErrorContains(t, err, "over 64 MiB")
}
