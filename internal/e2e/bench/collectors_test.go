//go:build bench

package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

const (
	noExtension = ""
	deliveryOff = `readiness: {endpoint: "{{http}}", delivery: {enabled: false}}`
	deliveryOn  = `readiness: {endpoint: "{{http}}"}`
	contribV2   = `healthcheckv2: {use_v2: true, http: {endpoint: "{{http}}"}}`
	swappedIn   = `health_check: {use_v2: true, http: {endpoint: "{{http}}"}, delivery: {enabled: false}}`
)

// collector starts pipelines of five components, with one extension. If backend is set, each pipeline takes
// OTLP and has an exporter of its own to send it there.
func collector(b *testing.B, pipelines int, extension, backend string) *harness.Collector {
	var receivers, exporters, service strings.Builder
	for i := range pipelines {
		from, to := fmt.Sprint("script/", i), fmt.Sprint("script/", i)
		fmt.Fprintf(&receivers, "  %s:\n", from)
		if backend == "" {
			fmt.Fprintf(&exporters, "  %s:\n", to)
		} else {
			from, to = "otlp", fmt.Sprint("otlp_http/", i)
			fmt.Fprintf(&exporters, "  %s: {endpoint: 'http://%s'}\n", to, backend)
		}
		fmt.Fprintf(&service, "    traces/%d: {receivers: [%s], processors: [batch/1, batch/2, batch/3], exporters: [%s]}\n", i, from, to)
	}
	id, _, _ := strings.Cut(extension, ":")
	c := harness.Start(b, fmt.Sprintf(`
extensions: {%s}
receivers:
  otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}
%s
processors: {batch/1: {timeout: 0s}, batch/2: {timeout: 0s}, batch/3: {timeout: 0s}}
exporters:
%s
service:
  extensions: [%s]
  pipelines:
%s`, extension, &receivers, &exporters, id, &service), harness.Options{Contrib: extension == contribV2})
	c.AwaitLog("Everything is ready", 1)
	return c
}

// cpuNanos is the time that a process's threads have spent on a CPU.
func cpuNanos(b *testing.B, pid int) (total float64) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	require.NoError(b, err)
	require.NotEmpty(b, threads, "this needs Linux's /proc")
	for _, path := range threads {
		stat, err := os.ReadFile(path)
		require.NoError(b, err)
		var nanos float64
		_, err = fmt.Sscan(string(stat), &nanos)
		require.NoError(b, err)
		total += nanos
	}
	return total
}

// cpuPerRequest measures a server's CPU, in µs, under eight kept-alive connections for half a second.
func cpuPerRequest(b *testing.B, pid int, address, path string) func() float64 {
	request := "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n"
	return func() float64 {
		var (
			clients sync.WaitGroup
			counts  [8]float64
			total   float64
		)
		before, until := cpuNanos(b, pid), time.Now().Add(500*time.Millisecond)
		for i := range counts {
			conn, err := net.Dial("tcp", address)
			require.NoError(b, err)
			clients.Go(func() {
				defer conn.Close()
				for answers := bufio.NewReader(conn); time.Now().Before(until); counts[i]++ {
					_, _ = io.WriteString(conn, request)
					response, err := http.ReadResponse(answers, nil)
					if err != nil || response.StatusCode != http.StatusOK {
						b.Errorf("%s did not answer 200: %v", path, err)
						return
					}
					_ = response.Body.Close() // which reads it
				}
			})
		}
		clients.Wait()
		for _, count := range counts {
			total += count
		}
		return (cpuNanos(b, pid) - before) / total / 1e3
	}
}

func loadOn(b *testing.B, c *harness.Collector, path string) func() float64 {
	return cpuPerRequest(b, c.PID(), c.Address("http"), path)
}

func loadOnBare(b *testing.B, flags ...string) func() float64 {
	address := harness.FreeAddress(b)
	bare := exec.CommandContext(b.Context(), harness.Binary(b, "github.com/readiness/readiness/internal/e2e/bench/bare"), append(flags, address)...)
	require.NoError(b, bare.Start())
	b.Cleanup(func() { _ = bare.Wait() })
	harness.Await(b, "the bare server", func() bool {
		code, _ := harness.Fetch(http.MethodGet, "http://"+address, nil)
		return code == http.StatusOK
	})
	return cpuPerRequest(b, bare.Process.Pid, address, "/readyz")
}

func BenchmarkReadyz(b *testing.B) {
	sizes := []int{1, 200, 2000}
	loads := []func() float64{loadOnBare(b), loadOnBare(b, "-timeouts"), loadOn(b, collector(b, 200, contribV2, ""), "/status")}
	for _, pipelines := range sizes {
		loads = append(loads, loadOn(b, collector(b, pipelines, deliveryOff, ""), "/readyz"))
	}
	cpu := medians(21, loads...)
	fmt.Println("\nA probe, server CPU")
	show("bare net/http", cpu[0], "µs")
	show("the same with the collector's default timeouts / bare", cpu[1]/cpu[0], "times")
	show("contrib's /status, 200 pipelines / bare", cpu[2]/cpu[0], "times")
	for i, pipelines := range sizes {
		atMost(fmt.Sprintf("/readyz, %d pipelines / bare", pipelines), cpu[3+i]/cpu[0], 1.15, "times")
	}
}

func BenchmarkTheFullStatus(b *testing.B) {
	c := collector(b, 200, deliveryOff, "")
	// The control server's share is taken out by measuring it alone.
	afterEachReport := func(fetch bool) func() float64 {
		return func() float64 {
			const times = 100
			before := cpuNanos(b, c.PID())
			for range times {
				c.Report("receiver:script/0", scripted.Event{Status: health.StatusRecoverableError, Error: "again"})
				if fetch {
					require.Equal(b, http.StatusOK, c.Code("/v1/status"))
				}
			}
			return (cpuNanos(b, c.PID()) - before) / times / 1e3
		}
	}
	cpu := medians(9, loadOn(b, collector(b, 200, contribV2, ""), "/status?verbose"), loadOn(b, c, "/v1/status"),
		loadOn(b, collector(b, 200, swappedIn, ""), "/status?verbose"), afterEachReport(true), afterEachReport(false))
	fmt.Println("\nThe full status, 200 pipelines, server CPU")
	show("contrib's /status?verbose", cpu[0], "µs")
	show("/v1/status", cpu[1], "µs")
	show("/status?verbose under our health_check", cpu[2], "µs")
	show("/v1/status, the first after a change, on a new connection", cpu[3]-cpu[4], "µs")
	atLeast("contrib / ours", cpu[0]/cpu[1], 10, "times")
}

func BenchmarkIdleMemory(b *testing.B) {
	kinds := []string{noExtension, deliveryOff, deliveryOn, contribV2}
	resident := make([][]float64, len(kinds))
	for range 5 {
		var collectors []*harness.Collector
		for _, extension := range kinds {
			collectors = append(collectors, collector(b, 200, extension, ""))
		}
		time.Sleep(10 * time.Second)
		for i, c := range collectors {
			c.Usage() // returns the garbage of the start, whose amount is chance
			resident[i] = append(resident[i], c.MemoryMiB("VmRSS"))
			c.Kill()
		}
	}
	none := median(resident[0])
	fmt.Println("\nIdle resident memory, 200 pipelines")
	show("no extension", none, "MiB")
	atMost("ours, delivery off / none", median(resident[1])/none, 1.1, "times")
	show("ours, delivery on / none", median(resident[2])/none, "times")
	show("contrib / none", median(resident[3])/none, "times")
}

func BenchmarkWatchingDelivery(b *testing.B) {
	const length = 60 * time.Second
	backend := harness.NewBackend(b)
	on, off := collector(b, 200, deliveryOn, backend.Address), collector(b, 200, deliveryOff, backend.Address)
	served := collector(b, 200, deliveryOff, backend.Address) // its metrics are read from here instead
	client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
	defer client.CloseIdleConnections()
	for _, c := range []*harness.Collector{on, off, served} {
		require.Equal(b, http.StatusOK, c.Send("traces"))
		c.Await("every exporter's counters", func() bool {
			_, page := harness.Fetch(http.MethodGet, "http://"+c.Address("metrics")+"/metrics", nil)
			return strings.Count(page, "\notelcol_exporter_sent_spans{") == 200
		})
	}
	used := func(c *harness.Collector) float64 { return cpuNanos(b, c.PID()) - cpuNanos(b, off.PID()) }
	onBefore, servedBefore := used(on), used(served)
	for began := time.Now(); time.Since(began) < length; {
		next := time.After(2 * time.Second)
		response, err := client.Get("http://" + served.Address("metrics") + "/metrics")
		require.NoError(b, err)
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(b, errors.Join(err, response.Body.Close()))
		<-next
	}
	cost, serving := used(on)-onBefore, used(served)-servedBefore
	require.Equal(b, health.Delivery{Watching: true, Unwatched: []string{}}, on.AwaitHealth(health.OK).Delivery)
	fmt.Println("\nWatching 200 exporters at the default interval, the serving of the metrics included")
	atMost("CPU", 100*cost/float64(length), 1, "% of a core")
	show("the collector's serving of the page alone", 100*serving/float64(length), "% of a core")
}
