package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
)

// These tests play servers that are not the extension, or that misbehave. internal/e2e has the real one.

func ask(t *testing.T, handler http.HandlerFunc, args ...string) (code int, stdout, stderr string) {
	server := httptest.NewServer(handler)
	defer server.Close()
	var out, errOut strings.Builder
	code = run(t.Context(), append(args, "--endpoint", server.URL), &out, &errOut)
	return code, out.String(), errOut.String()
}

func answering(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/login")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func TestMistakesGetOneLineAndProbeStillExitsOne(t *testing.T) {
	for args, cure := range map[string]string{
		"--bogus":             "unknown flag",
		"a b":                 "at most 1|unknown command",
		"--timeout 3":         "missing unit",
		"--timeout -1s":       "negative",
		"-H hunter2":          "Name: value",
		"-H @missing":         "--header: open missing",
		"--ca-file main.go":   "no certificate",
		"--cert-file main.go": "give both",
	} {
		for command, want := range map[string]int{"probe": 1, "wait": exitUsage, "status": exitUsage, "watch": exitUsage} {
			line := append([]string{command, "--endpoint", "unix:" + t.TempDir()}, strings.Fields(args)...)
			var stdout, stderr strings.Builder
			assert.Equal(t, want, run(t.Context(), line, &stdout, &stderr), line)
			assert.Empty(t, stdout.String())
			assert.Regexp(t, `^readyctl: .*(`+cure+`).*--help'\)\n$`, stderr.String(), line)
			assert.NotContains(t, stderr.String(), "hunter2")
		}
	}
}

func TestNoMistakeInNamingAProbePasses(t *testing.T) {
	for args, want := range map[string]int{
		"probe readyz": 1, "probe --server-name a": 1, "probe live --pipeline logs": 1, "--insecure-skip-verify probe": 1,
		"prob": exitUsage, "status --format xml": exitUsage,
	} {
		code, _, stderr := ask(t, answering(http.StatusOK, "ok"), strings.Fields(args)...)
		assert.Equal(t, want, code, args)
		assert.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
	}
	assert.Equal(t, exitUsage, run(t.Context(), []string{}, io.Discard, io.Discard))
}

func TestAStrangersAnswerIsNeverReady(t *testing.T) {
	for _, c := range []struct {
		code       int
		body, says string
	}{
		{200, `{"status":"Server available"}`, "as the readiness extension does"},
		{200, `{"probes": {"ready": true}}`, "as the readiness extension does"},
		{200, "", "as the readiness extension does"},
		{204, "", "204 No Content"},
		{302, "ok", "redirects are not followed"},
		{403, "ok", "--header"},
		{404, "<html>\n" + strings.Repeat("long ", 1000), "404 Not Found: <html> long"},
	} {
		for command, want := range map[string]int{"probe": 1, "status": 3, "watch": 3} {
			code, stdout, stderr := ask(t, answering(c.code, c.body), command, "--timeout=1m")
			assert.Equal(t, want, code, "%s of %v", command, c)
			assert.Empty(t, stdout)
			assert.Regexp(t, `^readyctl: .{0,100}`+regexp.QuoteMeta(c.says)+`.{0,200}\n$`, stderr)
		}
	}
	_, _, stderr := ask(t, answering(503, "no healthy upstream"), "probe", "--timeout=1m")
	assert.Contains(t, stderr, "answered 503 Service Unavailable: no healthy upstream")
}

func TestAGRPCPortIsNamedAsTheMistake(t *testing.T) {
	code, _, stderr := ask(t, func(w http.ResponseWriter, _ *http.Request) {
		if connection, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
			_, _ = io.WriteString(connection, "\x00\x00\x00\x04\x00\x00\x00\x00\x00") // HTTP/2's first frame
			_ = connection.Close()
		}
	}, "probe", "--timeout=1m")
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "not a gRPC one")
}

func TestAServerThatHangsIsGivenUpOn(t *testing.T) {
	for command, want := range map[string]int{"probe": 1, "wait": 124, "status": 3, "watch": 3} {
		code, _, stderr := ask(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, command, "--timeout=20ms")
		assert.Equal(t, want, code, command)
		assert.Regexp(t, `^readyctl: .*no answer from 127\S+ gave up after 20ms\n$`, stderr)
	}
}

func TestWaitWarnsOnceOfARefusalAndGoesOn(t *testing.T) {
	var requests atomic.Int32
	code, stdout, stderr := ask(t, func(w http.ResponseWriter, r *http.Request) {
		answering([]int{401, 401, 503, 200}[requests.Add(1)-1], "ok")(w, r)
	}, "wait")
	assert.Zero(t, code)
	assert.Equal(t, "ok\n", stdout)
	assert.Regexp(t, `^readyctl: still waiting, but .* 401 .*\n$`, stderr)
}

func TestWaitOutlastsAHungRequestAndReportsTheLastRealReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := withTimeout(t.Context(), waitAttemptLimit+time.Second)
		defer cancel()
		notReady, attempts := errors.New("not ready"), 0
		err := awaitPass(ctx, func(ctx context.Context) error {
			if attempts++; attempts == 2 {
				return notReady
			}
			<-ctx.Done()
			return ctx.Err()
		}, io.Discard)
		assert.Equal(t, notReady, err)
		assert.Equal(t, 3, attempts)
	})
}

// streaming sends each script on a connection of its own, and then refuses, which ends a watch.
func streaming(resumedAt chan<- string, scripts ...string) http.HandlerFunc {
	var connections atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		resumedAt <- r.Header.Get("Last-Event-ID")
		w.Header().Set("Content-Type", "text/event-stream")
		switch n := int(connections.Add(1)) - 1; {
		case n >= len(scripts):
			w.WriteHeader(http.StatusUnauthorized)
		case scripts[n] == "":
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = io.WriteString(w, scripts[n])
		}
	}
}

func sse(name, id, data string) string {
	return fmt.Sprintf("event: %s\nid: %s\ndata: %s\n\n", name, id, data)
}

func TestWatchResumesAndSaysWhatItMissed(t *testing.T) {
	const a, b, change = `{"health":"ok","epoch":"a","new":1}`, `{"health":"ok","epoch":"b"}`, `{"kind":"health"}`
	resumedAt := make(chan string, 5)
	code, stdout, stderr := ask(t, streaming(resumedAt,
		sse("snapshot", "a-1", a)+sse("change", "a-2", change), "", sse("snapshot", "a-2000", a), sse("snapshot", "b-0", b),
	), "watch", "--format=json")

	assert.Equal(t, exitUnreachable, code)
	assert.Equal(t, fmt.Sprintf("{\"snapshot\":%s}\n{\"change\":%s}\n{\"snapshot\":%[1]s}\n{\"snapshot\":%[3]s}\n", a, change, b), stdout)
	assert.Equal(t, []string{"", "a-2", "a-2", "a-2000", "b-0"}, []string{<-resumedAt, <-resumedAt, <-resumedAt, <-resumedAt, <-resumedAt})
	assert.Regexp(t, `^.*keep trying.*\n.*connected\n.*missed.*\n.*keep trying.*\n.*connected\n.*restarted.*\n.*keep trying.*\n.*401.*\n$`, stderr)
}

func TestTextFromTheServerCannotDriveATerminal(t *testing.T) {
	const bad = "\x1b[2J\u009b31m\u202e\x7f\r\U000e0001"
	problem := health.Problem{Source: bad, Pipelines: []string{bad}, Reason: bad, Message: bad, Fails: []health.Probe{bad}}
	snapshot, err := json.Marshal(health.Snapshot{
		Health: bad, Epoch: bad, Problems: []health.Problem{problem}, Clearing: []health.Problem{problem},
		Pipelines:  map[string]health.Pipeline{bad: {Health: bad}},
		Components: []health.Component{{Source: bad, Status: health.StatusStarting}},
		CloudInit:  &health.CloudInit{Running: bad, Detail: bad}, Delivery: health.Delivery{Reason: bad},
	})
	require.NoError(t, err)
	events := sse("snapshot", "a-0", string(snapshot))
	for _, kind := range []health.Kind{health.KindStatus, health.KindProblem} {
		change, err := json.Marshal(health.Change{Kind: kind, Source: bad, Pipelines: []string{bad}, From: bad, To: bad, Reason: bad, Message: bad})
		require.NoError(t, err)
		events += sse("change", "a-1", string(change))
	}
	for args, server := range map[string]http.HandlerFunc{
		"probe":                answering(503, "receiver:"+bad+" stuck"),
		"probe live":           answering(500, bad),
		"status":               answering(200, string(snapshot)),
		"status --format=json": answering(200, string(snapshot)+"\r"),
		"watch":                streaming(make(chan string, 2), events),
		"watch --format=json":  streaming(make(chan string, 2), events),
	} {
		_, stdout, stderr := ask(t, server, append(strings.Fields(args), "--timeout=1m")...)
		assert.Contains(t, stdout+stderr, "[2J", args)
		assert.False(t, strings.ContainsFunc(stdout+stderr, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' }), "%s: %q", args, stdout+stderr)
	}
}
