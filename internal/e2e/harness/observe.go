package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

// Client keeps no connection open and follows no redirect, like a kubelet.
var Client = &http.Client{
	Timeout:       Patience,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Fetch makes a request, with headers as name and value in turn. Without an answer, it gives 0 and the error.
func Fetch(method, url string, body []byte, headers ...string) (code int, answer string) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := Client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

// Await polls until done, on the calling goroutine.
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Await polls until done, and gives up early if the collector exits.
func (c *Collector) Await(what string, done func() bool) {
	c.tb.Helper()
	Await(c.tb, what, func() bool {
		c.tb.Helper()
		exited := c.Exited()
		if done() {
			return true
		}
		require.False(c.tb, exited, "the collector exited while waiting for %s", what)
		return false
	})
}

// Get fetches a path from {{http}}.
func (c *Collector) Get(path string, headers ...string) (code int, body string) {
	return Fetch(http.MethodGet, "http://"+c.Address("http")+path, nil, headers...)
}

// Code is the status code of Get.
func (c *Collector) Code(path string, headers ...string) int {
	code, _ := c.Get(path, headers...)
	return code
}

// AwaitCode waits for a path to answer with a code, and returns the body.
func (c *Collector) AwaitCode(path string, want int) (body string) {
	c.tb.Helper()
	c.Await(path+" to answer "+http.StatusText(want), func() bool {
		var code int
		code, body = c.Get(path)
		return code == want
	})
	return body
}

// AwaitReady waits for a 200 from /readyz.
func (c *Collector) AwaitReady() *Collector {
	c.tb.Helper()
	c.AwaitCode("/readyz", http.StatusOK)
	return c
}

// Status returns /v1/status.
func (c *Collector) Status() health.Snapshot {
	c.tb.Helper()
	return c.AwaitStatus("a status", func(health.Snapshot) bool { return true })
}

// AwaitStatus returns the first /v1/status that is as wanted.
func (c *Collector) AwaitStatus(what string, wanted func(health.Snapshot) bool) (snapshot health.Snapshot) {
	c.tb.Helper()
	var body string
	found := false
	defer func() {
		if !found {
			c.tb.Logf("the last status: %.4000s", body)
		}
	}()
	c.Await(what, func() bool {
		var code int
		if code, body = c.Get("/v1/status"); code != http.StatusOK {
			return false
		}
		snapshot = health.Snapshot{}
		require.NoError(c.tb, json.Unmarshal([]byte(body), &snapshot))
		return wanted(snapshot)
	})
	found = true
	return snapshot
}

// AwaitProblem returns the first problem of that source and reason.
func (c *Collector) AwaitProblem(source string, reason health.Reason) health.Problem {
	c.tb.Helper()
	is := func(p health.Problem) bool { return p.Source == source && p.Reason == reason }
	problems := c.AwaitStatus(source+" "+string(reason), func(s health.Snapshot) bool { return slices.ContainsFunc(s.Problems, is) }).Problems
	return problems[slices.IndexFunc(problems, is)]
}

// AwaitHealth returns the first status with that health.
func (c *Collector) AwaitHealth(state health.State) health.Snapshot {
	c.tb.Helper()
	return c.AwaitStatus("health "+string(state), func(s health.Snapshot) bool { return s.Health == state })
}

// AwaitLog waits until the log has had some text so many times.
func (c *Collector) AwaitLog(text string, times int) {
	c.tb.Helper()
	c.Await("the log to say "+text, func() bool { return strings.Count(c.Stderr(), text) >= times })
}

// Control makes a request of the test collector's control server.
func (c *Collector) Control(path, source string, events ...scripted.Event) (code int, answer string) {
	body, err := json.Marshal(events)
	if err != nil {
		return 0, err.Error()
	}
	return Fetch(http.MethodPost, "http://"+c.Address("control")+path+"?source="+url.QueryEscape(source), body)
}

// Report has a scripted component, such as "receiver:script/a", report events, and returns once it has.
func (c *Collector) Report(source string, events ...scripted.Event) {
	c.tb.Helper()
	c.Await(source+" to report", func() bool {
		code, answer := c.Control("/report", source, events...)
		require.NotEqual(c.tb, http.StatusBadRequest, code, answer)
		return code == http.StatusOK
	})
}

// Release lets a scripted component go on from the Start or Shutdown that it blocks in.
func (c *Collector) Release(source string) {
	c.tb.Helper()
	Await(c.tb, source+" to be released", func() bool {
		code, _ := c.Control("/release", source)
		return code == http.StatusOK || c.Exited()
	})
}

// Usage returns what the collector holds after a garbage collection.
func (c *Collector) Usage() (usage scripted.Usage) {
	c.tb.Helper()
	_, answer := c.Control("/usage", "")
	require.NoError(c.tb, json.Unmarshal([]byte(answer), &usage), answer)
	return usage
}

// MemoryMiB reads a field of the process's status in /proc, such as VmRSS.
func (c *Collector) MemoryMiB(field string) float64 {
	c.tb.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.PID()))
	require.NoError(c.tb, err)
	var kibibytes float64
	_, rest, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(rest, &kibibytes)
	require.NoError(c.tb, err)
	return kibibytes / 1024
}

// Records returns what a recorder extension has printed so far.
func (c *Collector) Records() []scripted.Record {
	c.tb.Helper()
	var records []scripted.Record
	for line := range strings.Lines(c.stdout.String()) {
		if strings.HasSuffix(line, "\n") {
			var record scripted.Record
			require.NoError(c.tb, json.Unmarshal([]byte(line), &record))
			records = append(records, record)
		}
	}
	return records
}

// Heard returns the status events of one source, as a recorder extension has heard them so far.
func (c *Collector) Heard(source string) []scripted.Heard {
	c.tb.Helper()
	var heard []scripted.Heard
	for _, record := range c.Records() {
		if record.Heard != nil && record.Heard.Source == source {
			heard = append(heard, *record.Heard)
		}
	}
	return heard
}
