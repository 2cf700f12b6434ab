//go:build boot && linux

package boot

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	statusRuns  = 21
	followBoots = 7
)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// BenchmarkStatus runs both commands in turn on a finished boot, and reports medians.
func BenchmarkStatus(b *testing.B) {
	for _, s := range suites {
		b.Run(string(s), func(b *testing.B) {
			g := newGuest(b, s, "")
			g.boot("", "")
			g.run(ourGate)
			g.awaitEndOfBoot()

			var ourTime, ourMemory, upstreamTime, upstreamMemory []float64
			for b.Loop() {
				for range statusRuns {
					ms, mib := g.measure("readyctl cloud-init status")
					ourTime, ourMemory = append(ourTime, ms), append(ourMemory, mib)
					ms, mib = g.measure("cloud-init status")
					upstreamTime, upstreamMemory = append(upstreamTime, ms), append(upstreamMemory, mib)
				}
			}
			faster, smaller := median(upstreamTime)/median(ourTime), median(upstreamMemory)/median(ourMemory)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ourTime), "ms")
			b.ReportMetric(median(ourMemory), "MiB")
			b.ReportMetric(median(upstreamTime), "upstream-ms")
			b.ReportMetric(median(upstreamMemory), "upstream-MiB")
			b.ReportMetric(faster, "times-faster")
			b.ReportMetric(smaller, "times-smaller")
			assert.GreaterOrEqual(b, faster, 30.0)
			assert.GreaterOrEqual(b, smaller, 3.0)
		})
	}
}

// measure runs command once for its peak memory, and once more, unwrapped, for its time.
func (g *guest) measure(command string) (ms, mib float64) {
	printed := g.run(fmt.Sprintf(`/usr/bin/time --format %%M %[1]s 2>&1 > /dev/null
		began=$EPOCHREALTIME; %[1]s > /dev/null; echo $began $EPOCHREALTIME`, command))
	var kib, began, ended float64
	_, err := fmt.Sscan(strings.ReplaceAll(printed, "\n", " "), &kib, &began, &ended)
	require.NoError(g.tb, err, printed)
	return (ended - began) * 1000, kib / 1024
}

// BenchmarkFollow reports how long after the result's link each gate has exited,
// and /readyz has passed.
func BenchmarkFollow(b *testing.B) {
	for _, s := range suites {
		b.Run(string(s), func(b *testing.B) {
			lags := map[string][]float64{}
			for b.Loop() {
				for range followBoots {
					for name, lag := range followOneBoot(b, s) {
						lags[name] = append(lags[name], milliseconds(lag))
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for name, values := range lags {
				b.ReportMetric(median(values), name+"-median-ms")
				b.ReportMetric(slices.Max(values), name+"-max-ms")
			}
			assert.LessOrEqual(b, median(lags["gate"]), 50.0)
			assert.LessOrEqual(b, median(lags["readyz"]), 50.0)
		})
	}
}

func followOneBoot(b *testing.B, s suite) map[string]time.Duration {
	g := newGuest(b, s, holdInRuncmd)
	ours, upstream := g.addWaiter("ours", ourGate), g.addWaiter("upstream", upstreamGate)
	g.bootCollector(false)
	defer g.powerOff()
	g.awaitOK(probes + "/startupz")

	g.release()
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		if code, _ := g.get(probes + "/readyz"); code == http.StatusOK {
			break
		}
		require.True(b, time.Now().Before(deadline), "/readyz never passed")
	}
	readyAt := time.Now()

	g.await("both gates to exit", func() bool { return ours.exited() && upstream.exited() })
	link, err := os.Lstat(g.live("run/cloud-init/result.json"))
	require.NoError(b, err)
	return map[string]time.Duration{
		"gate":     ours.exitedAt().Sub(link.ModTime()),
		"readyz":   readyAt.Sub(link.ModTime()),
		"upstream": upstream.exitedAt().Sub(link.ModTime()),
	}
}
