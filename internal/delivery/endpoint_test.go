package delivery

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/tracker"
)

func readFrom(t *testing.T, timeout time.Duration, handler http.HandlerFunc) (page, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	e := newEndpoint(server.URL, timeout)
	defer e.client.CloseIdleConnections()
	return e.read(t.Context())
}

func serve(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func TestAPageIsReadUnderAnyNaming(t *testing.T) {
	samples, err := readFrom(t, time.Minute, serve(`# HELP otelcol_exporter_sent_spans_total Sent.
# TYPE otelcol_exporter_sent_spans_total counter
otelcol_exporter_sent_spans_total{exporter="a/b \"c\" }",otel_scope_name="x",server="1"} 1e+06
otelcol_exporter_sent_spans_total{exporter="a/b \"c\" }",otel_scope_name="x",server="2"} 5 1700000000000

otelcol_exporter_queue_size{data_type="profiles",exporter="d"} 3
otelcol_exporter_queue_capacity{data_type="profiles",exporter="d"} NaN
otelcol_exporter_queue_size_bucket{exporter="e",le="+Inf"} 9
{"a.dotted.name",k="v"} +Inf
`))
	require.NoError(t, err)
	assert.Equal(t, page{
		{role: exporter, component: `a/b "c" }`, signal: "traces"}: {[measures]float64{succeeded: 1_000_005}, [measures]bool{succeeded: true}},
		{role: exporter, component: "d", signal: "profiles"}:       {[measures]float64{queueSize: 3}, [measures]bool{queueSize: true}},
	}, samples)
}

func TestWhatIsNotAMetricsPageIsNamed(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"line 1 is not Prometheus text":   serve("<html><body>Welcome</body></html>"),
		"line 2 is not Prometheus text":   serve("up 1\n\x00\xff\xfe"),
		"the page is not Prometheus text": serve(`otelcol_exporter_sent_spans{exporter=a} 1`),
		"token too long":                  serve(strings.Repeat("x", 2*maxLine)),
		"status 500":                      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"redirects are not followed": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/elsewhere" {
				http.Redirect(w, r, "/elsewhere", http.StatusFound)
			}
		},
		"unexpected EOF": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "1000")
			serve(sent+" 1\n"+sendFailed)(w, r)
		},
	} {
		_, err := readFrom(t, time.Minute, handler)
		assert.ErrorContains(t, err, want)
	}
}

func TestThePageLimit(t *testing.T) {
	atLimit := strings.Repeat("#"+strings.Repeat(" ", 1022)+"\n", maxPage/1024)
	_, err := readFrom(t, time.Minute, serve(atLimit))
	require.NoError(t, err)
	_, err = readFrom(t, time.Minute, serve(atLimit+"\n"))
	assert.ErrorContains(t, err, "over 64 MiB")
}

func TestAPageThatHangsTimesOut(t *testing.T) {
	_, err := readFrom(t, 10*time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAPageThatHangsDoesNotDelayShutdown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close()
	Watch(ctx, Settings{URL: server.URL, Interval: time.Hour}, func(tracker.Delivery) { t.Error("there was nothing to report") })
}

func TestUnwantedSeriesAreNotBuilt(t *testing.T) {
	text := strings.Repeat(`otelcol_exporter_queue_batch_send_size_bucket{exporter="a",le="10"} 4`+"\n", 10_000)
	assert.Less(t, testing.AllocsPerRun(3, func() {
		_, err := parse(strings.NewReader(text))
		require.NoError(t, err)
	}), 100.0)
}
