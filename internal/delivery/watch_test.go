package delivery

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

const (
	sent       = `otelcol_exporter_sent_spans{exporter="otlp_grpc"}`
	sendFailed = `otelcol_exporter_send_failed_spans{exporter="otlp_grpc"}`
	notQueued  = `otelcol_exporter_enqueue_failed_spans{exporter="otlp_grpc"}`
	flying     = `otelcol_exporter_in_flight_requests{data_type="traces",exporter="otlp_grpc"}`
	queued     = `otelcol_exporter_queue_size{data_type="traces",exporter="otlp_grpc"}`
	capacity   = `otelcol_exporter_queue_capacity{data_type="traces",exporter="otlp_grpc"}`

	second = time.Second
)

var defaults = Settings{URL: "http://localhost:8888/metrics", Interval: 2 * second, StallAfter: 10 * second, QueueThreshold: 0.9, Fresh: true, Self: "extension:readiness"}

// collector is a metrics page, watched on a fake clock.
type collector struct {
	mu       sync.Mutex // guards these three
	series   map[string]int
	broken   error
	readings []tracker.Delivery

	// As of the last call of after.
	latest  tracker.Delivery
	alarmed bool
}

func watched(t *testing.T, settings Settings, initial map[string]int, test func(*testing.T, *collector)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := &collector{series: map[string]int{capacity: 1000}}
		for name, value := range initial {
			c.set(name, value)
		}
		go watch(t.Context(), settings, c.read, func(reading tracker.Delivery) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.readings = append(c.readings, reading)
		})
		synctest.Wait()
		test(t, c)
	})
}

func (c *collector) read(context.Context) (page, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broken != nil {
		return nil, c.broken
	}
	var text strings.Builder
	for name, value := range c.series {
		fmt.Fprintln(&text, name, value)
	}
	return parse(strings.NewReader(text.String()))
}

func (c *collector) set(name string, value int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.series[name] = value
}

func (c *collector) breakWith(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken = err
}

// after lets time pass, and gives the findings as reason and message.
func (c *collector) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, c.latest = range c.readings {
		c.alarmed = c.alarmed || len(c.latest.Findings) > 0
	}
	c.readings = nil
	var lines []string
	for _, finding := range c.latest.Findings {
		lines = append(lines, string(finding.Reason)+": "+finding.Message)
	}
	return lines
}

func TestAnOutageShowsWithinStallAfterPlusOneInterval(t *testing.T) {
	for _, interval := range []time.Duration{2 * second, 3 * second, 7 * second, 30 * second} {
		settings := defaults
		settings.Interval = interval
		watched(t, settings, nil, func(t *testing.T, c *collector) {
			c.set(flying, 1) // at the worst moment, just after a reading
			c.set(queued, 212)
			assert.Empty(t, c.after(interval+10*second-1))
			assert.Equal(t, []string{"export_stalled: nothing delivered for 10s; 212 of 1000 queued"}, c.after(1))
			assert.Equal(t, "exporter:otlp_grpc traces", c.latest.Findings[0].Source+" "+c.latest.Findings[0].Signal)

			c.set(sent, 1)
			assert.Empty(t, c.after(interval))
		})
	}
}

func TestNoFalseAlarms(t *testing.T) {
	for name, eachSecond := range map[string]func(c *collector, elapsed int){
		"idle":                       func(*collector, int) {},
		"a batch awaiting its flush": func(c *collector, _ int) { c.set(queued, 40) },
		"a slow backend":             func(c *collector, s int) { c.set(flying, 10); c.set(sent, s/9) },
		"in flight at every reading": func(c *collector, s int) { c.set(flying, 1); c.set(sent, s/2) },
		"a request after a long lull": func(c *collector, s int) {
			c.set(flying, map[bool]int{true: 1}[s%60 > 51])
			c.set(sent, s/60)
		},
		"counters that appear late": func(c *collector, s int) {
			if s > 30 {
				c.set(sent, s)
				c.set(sendFailed, 0)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			watched(t, defaults, nil, func(t *testing.T, c *collector) {
				for elapsed := range 200 {
					eachSecond(c, elapsed)
					c.after(second)
				}
				assert.False(t, c.alarmed)
			})
		})
	}
}

func TestHistoryAndResetsAreNoAlarm(t *testing.T) {
	settings := defaults
	settings.Fresh = false
	watched(t, settings, map[string]int{sendFailed: 500, sent: 900, flying: 1}, func(t *testing.T, c *collector) {
		c.after(8 * second)
		c.set(sendFailed, 3)
		c.set(sent, 1)
		c.after(8 * second)
		assert.False(t, c.alarmed)
		c.set(sendFailed, 4)
		assert.Equal(t, []string{"export_failing: gave up on 1 spans in the last 2s"}, c.after(2*second))
	})
}

func TestAFailureBeforeTheFirstReadingCounts(t *testing.T) {
	watched(t, defaults, map[string]int{sendFailed: 5, notQueued: 7}, func(t *testing.T, c *collector) {
		assert.Equal(t, []string{"export_failing: gave up on 5 spans, and its queue refused 7, in the last 2s"}, c.after(0))
	})
}

func TestACountersProblemClearsByItselfAndKeepsItsSinceUntilASuccess(t *testing.T) {
	for reason, counters := range map[health.Reason][2]string{
		health.ReasonExportFailing:    {sendFailed, sent},
		health.ReasonReceiverRefusing: {`otelcol_receiver_refused_log_records_total{receiver="otlp",transport="grpc"}`, `otelcol_receiver_accepted_log_records_total{receiver="otlp",transport="http"}`},
		health.ReasonScrapeFailing:    {`otelcol_scraper_errored_metric_points{receiver="host",scraper="cpu"}`, `otelcol_scraper_scraped_metric_points{receiver="host",scraper="cpu"}`},
	} {
		watched(t, defaults, nil, func(t *testing.T, c *collector) {
			failOnce := func(total int) time.Time {
				c.set(counters[0], total)
				require.Len(t, c.after(2*second), 1)
				finding := c.latest.Findings[0]
				assert.Equal(t, reason, finding.Reason)
				assert.Len(t, c.after(8*second), 1)
				assert.Empty(t, c.after(2*second))
				return finding.Since
			}
			first := failOnce(1)
			assert.Equal(t, first, failOnce(2))
			c.set(counters[1], 1)
			c.after(2 * second)
			assert.True(t, failOnce(3).After(first))
		})
	}
}

func TestAStallThatComesBackKeepsItsSince(t *testing.T) {
	watched(t, defaults, map[string]int{flying: 1}, func(t *testing.T, c *collector) {
		require.Len(t, c.after(10*second), 1)
		first := c.latest.Findings[0].Since
		c.set(flying, 0)
		assert.Empty(t, c.after(time.Minute))
		c.set(flying, 1)
		require.Len(t, c.after(12*second), 1)
		assert.Equal(t, first, c.latest.Findings[0].Since)
	})
}

func TestScrapersThatPartlyFailMakeOneLastingProblem(t *testing.T) {
	watched(t, defaults, nil, func(t *testing.T, c *collector) {
		first := time.Now().Add(2 * second)
		for scrapes := 1; scrapes <= 3; scrapes++ {
			for _, name := range []string{"cpu", "disk"} {
				c.set(`otelcol_scraper_errored_metric_points{receiver="host",scraper="`+name+`"}`, scrapes)
				c.set(`otelcol_scraper_scraped_metric_points{receiver="host",scraper="`+name+`"}`, scrapes*10)
			}
			findings := c.after(2 * second)
			require.Len(t, findings, 1)
			assert.Regexp(t, "scraper cpu .*; scraper disk ", findings[0])
			assert.Equal(t, first, c.latest.Findings[0].Since)
			c.after(58 * second)
		}
	})
}

func TestAFullQueueClearsALittleBelowItsThreshold(t *testing.T) {
	for size, steps := range map[int][][2]int{
		1000: {{899, 0}, {900, 1}, {860, 1}, {850, 0}, {899, 0}},
		10:   {{9, 1}, {8, 1}, {7, 0}},
		1:    {{1, 1}, {0, 0}},
	} {
		watched(t, defaults, map[string]int{capacity: size}, func(t *testing.T, c *collector) {
			for _, step := range steps {
				c.set(queued, step[0])
				assert.Len(t, c.after(2*second), step[1], "%d of %d", step[0], size)
			}
		})
	}
}

func TestDeliveryIsUnknownOnlyAfterAFewTries(t *testing.T) {
	watched(t, defaults, map[string]int{queued: 1000}, func(t *testing.T, c *collector) {
		c.breakWith(errors.New("refused"))
		assert.Equal(t, []string{"queue_full: 1000 of 1000 queued, for 0s"}, c.after(4*second))
		assert.Equal(t, []string{"delivery_unknown: cannot read the collector's metrics at http://localhost:8888/metrics (3 tries): refused"}, c.after(2*second))
		assert.Equal(t, map[string]bool{"exporter:otlp_grpc": true}, c.latest.Watched)
		c.breakWith(nil)
		assert.Equal(t, []string{"queue_full: 1000 of 1000 queued, for 8s"}, c.after(2*second))
	})
}
