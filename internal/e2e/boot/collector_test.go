//go:build boot && linux

package boot

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const (
	collectorUnit = "otelcol-readiness.service"
	probes        = "http://127.0.0.1:13133"
	otlpTraces    = "http://127.0.0.1:4318/v1/traces"
)

// bootCollector boots to the hold in userData, with the shipped unit and config.
func (g *guest) bootCollector(holdStart bool) {
	g.tb.Helper()
	config := repositoryFile(g.tb, "examples/systemd/config.yaml")
	require.Contains(g.tb, config, "hold_start: true")
	g.write("etc/otelcol-readiness/config.yaml", strings.Replace(config, "hold_start: true", fmt.Sprint("hold_start: ", holdStart), 1))
	g.write("etc/hosts", "127.0.0.1 localhost guest\n")
	g.addUnit(collectorUnit, "multi-user.target", repositoryFile(g.tb, "examples/systemd/"+collectorUnit))
	g.install(collector)
	g.boot("useradd --system --no-create-home otelcol", "")
	g.awaitHold()
	g.awaitOK(probes + "/livez")
}

// dial connects on the guest's loopback. A socket stays in the namespace it was made in.
func (g *guest) dial(ctx context.Context, network, address string) (net.Conn, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, err
	}
	defer home.Close()
	away, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", g.pid))
	if err != nil {
		return nil, err
	}
	defer away.Close()

	if err = unix.Setns(int(away.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, err
	}
	defer func() {
		if err := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(err)
		}
	}()
	return new(net.Dialer).DialContext(ctx, network, address)
}

// get returns the status and the body, or 0 and the error.
func (g *guest) get(url string) (int, string) {
	client := http.Client{Timeout: patience, Transport: &http.Transport{DialContext: g.dial, DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(body)
}

func (g *guest) awaitOK(url string) {
	g.tb.Helper()
	g.await("200 from "+url, func() bool {
		code, _ := g.get(url)
		return code == http.StatusOK
	})
}

func (g *guest) awaitBody(url, want string) {
	g.tb.Helper()
	g.await(fmt.Sprintf("%s from %s", want, url), func() bool {
		_, body := g.get(url)
		return strings.Contains(body, want)
	})
}

func (g *guest) assertAnswer(url string, wantCode int, wantBody string) {
	g.tb.Helper()
	code, body := g.get(url)
	assert.Equal(g.tb, wantCode, code, "%s: %s", url, body)
	assert.Contains(g.tb, body, wantBody, url)
}

func (g *guest) collectorLog() string { return g.run("journalctl --no-pager --unit " + collectorUnit) }

func TestCollectorStartedEarlyIsReadyOnlyAfterCloudInit(t *testing.T) {
	onEachSuite(t, func(t *testing.T, s suite) {
		g := newGuest(t, s, holdInRuncmd)
		g.bootCollector(false)
		g.awaitOK(probes + "/startupz")
		g.assertAnswer(otlpTraces, http.StatusMethodNotAllowed, "")
		g.assertAnswer(probes+"/readyz", http.StatusServiceUnavailable, "cloud_init_pending")

		g.release()
		g.awaitOK(probes + "/readyz")

		g.awaitEndOfBoot()
		g.run("cloud-init clean")
		g.awaitBody(probes+"/v1/status", "cloud_init_unknown")
		g.assertAnswer(probes+"/readyz", http.StatusOK, "ok")
	})
}

// Only systemd can tell of this, so it also shows that the unit's user and sandbox can reach the bus.
func TestCollectorSeesACrash(t *testing.T) {
	onEachSuite(t, func(t *testing.T, s suite) {
		g := newGuest(t, s, holdInRuncmd)
		g.bootCollector(false)
		g.run("kill -KILL $(cat /out/held)")
		g.awaitBody(probes+"/v1/status", "stage modules-final did not finish")
		g.assertAnswer(probes+"/readyz", http.StatusServiceUnavailable, "cloud_init_failed")
		g.assertAnswer(probes+"/livez", http.StatusOK, "ok")
	})
}

func TestHoldStartKeepsPipelinesBackWithoutBlockingTheBoot(t *testing.T) {
	onEachSuite(t, func(t *testing.T, s suite) {
		g := newGuest(t, s, holdInRuncmd)
		g.bootCollector(true)
		time.Sleep(temptation)
		g.assertAnswer(otlpTraces, 0, "connection refused")
		g.assertAnswer(probes+"/startupz", http.StatusServiceUnavailable, "")
		g.assertAnswer(probes+"/readyz", http.StatusServiceUnavailable, "cloud_init_pending")

		g.release()
		g.awaitOK(probes + "/readyz")
		g.assertAnswer(otlpTraces, http.StatusMethodNotAllowed, "")
		g.awaitEndOfBoot()
		assert.NotContains(t, g.run("journalctl --no-pager"), "ordering cycle")

		// With cloud-init's state gone, a reload that held would never end.
		g.run("cloud-init clean; systemctl reload " + collectorUnit)
		g.await("a second start", func() bool { return strings.Count(g.collectorLog(), "Everything is ready") == 2 })
		g.awaitOK(probes + "/readyz")
	})
}

func TestHoldStartFailsTheStartWithTheReason(t *testing.T) {
	onEachSuite(t, func(t *testing.T, s suite) {
		g := newGuest(t, s, "runcmd: ['"+hold+"', 'exit 1']")
		g.bootCollector(true)
		g.release()
		g.await("the collector to fail with the reason", func() bool {
			log := g.collectorLog()
			return strings.Contains(log, "status=1/FAILURE") && strings.Contains(log, "stage modules-final")
		})
		assert.NotContains(t, g.collectorLog(), "Everything is ready")
	})
}
