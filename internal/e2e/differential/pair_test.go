package differential

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

const gateOn = "--feature-gates=+extension.healthcheck.useComponentStatus"

// A zone that is not UTC shows whether times are written in the local one.
var zone = []string{"TZ=Asia/Kolkata"}

// pair is two collectors with one config.
type pair struct {
	t             *testing.T
	contrib, ours *side
}

// mode says which of the two are given contrib's feature gate.
type mode struct{ contrib, ours []string }

var (
	legacy = mode{}
	v2     = mode{contrib: []string{gateOn}}
	gated  = mode{[]string{gateOn}, []string{gateOn}}
)

func start(t *testing.T, m mode, config string, args ...string) pair {
	t.Helper()
	return pair{
		t:       t,
		contrib: startSide(t, config, harness.Options{Contrib: true, Args: slices.Concat(m.contrib, args), Env: zone}),
		ours:    startSide(t, config, harness.Options{Args: slices.Concat(m.ours, args), Env: zone}),
	}
}

func (p pair) sides() []*side { return []*side{p.contrib, p.ours} }

// up waits until the pipelines have started, and path says so.
func (p pair) up(path string) pair {
	p.t.Helper()
	for _, s := range p.sides() {
		s.AwaitLog("Everything is ready", 1)
		s.AwaitCode(path, http.StatusOK)
	}
	return p
}

// killedAtEnd is for collectors that are left blocked.
func (p pair) killedAtEnd() pair {
	for _, s := range p.sides() {
		p.t.Cleanup(s.Kill)
	}
	return p
}

// report has a component of both collectors report, and waits for contrib, which records events later.
func (p pair) report(source string, event scripted.Event) {
	p.t.Helper()
	before := time.Now()
	for _, s := range p.sides() {
		s.Report(source, event)
	}
	p.contrib.Await("contrib to record the event", func() bool { return p.contrib.tree().heardOf(source, before) })
}

// same requires one answer of both, byte for byte, and returns it.
func (p pair) same(method, server, path string) answer {
	p.t.Helper()
	want := p.contrib.ask(method, server, path)
	require.Equal(p.t, want, p.ours.ask(method, server, path), "%s %s of %s", method, path, server)
	return want
}

func (p pair) sameCheck(server, service string) string {
	p.t.Helper()
	want := p.contrib.check(server, service)
	require.Equal(p.t, want, p.ours.check(server, service), "Check %q of %s", service, server)
	return want
}

func failure(status health.Status, text string) scripted.Event {
	return scripted.Event{Status: status, Error: text}
}

// withExtensions writes a config that runs the extensions, by id, beside the given components and pipelines.
func withExtensions(extensions map[string]string, components, pipelines string) string {
	var config strings.Builder
	ids := slices.Sorted(maps.Keys(extensions))
	config.WriteString("extensions:\n")
	for _, id := range ids {
		fmt.Fprintf(&config, "  %s: %s\n", id, extensions[id])
	}
	fmt.Fprintf(&config, "%s\nservice:\n  extensions: [%s]\n  pipelines: %s\n", components, strings.Join(ids, ", "), pipelines)
	return config.String()
}

const (
	plainComponents = "receivers: {script/a: {}}\nexporters: {script/out: {}}"
	slowToStop      = "receivers: {script/a: {shutdown: {block: true}}}\nexporters: {script/out: {}}"
	onePipeline     = "{traces: {receivers: [script/a], exporters: [script/out]}}"
	// blockingComponents hold up the collector's start, and then its shutdown.
	blockingComponents = "receivers: {script/a: {start: {block: true}, shutdown: {block: true}}}\nexporters: {script/out: {}}"
	receiverA          = "receiver:script/a"
)

// with is withExtensions for one health_check.
func with(healthCheck, components, pipelines string) string {
	return withExtensions(map[string]string{"health_check": healthCheck}, components, pipelines)
}

func v2Block(keys string) string {
	return `{use_v2: true, http: {endpoint: "{{http}}"}, grpc: {endpoint: "{{grpc}}"}, ` + keys + "}"
}
