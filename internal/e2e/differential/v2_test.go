package differential

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

// policies holds every kind of component_health, by the placeholder of its HTTP endpoint.
var policies = map[string]string{
	"http":        ``,
	"neither":     `component_health: {}`,
	"permanent":   `component_health: {include_permanent_errors: true}`,
	"recoverable": `component_health: {include_recoverable_errors: true}`,
	"both":        `component_health: {include_permanent_errors: true, include_recoverable_errors: true}`,
	"patient":     `component_health: {include_permanent_errors: true, include_recoverable_errors: true, recovery_duration: 1h}`,
}

const scriptedExtension = "extension:script/x"

func startPolicies(t *testing.T, components, pipelines string) pair {
	extensions := map[string]string{"script/x": "{}"}
	for server, keys := range policies {
		extensions["health_check/"+server] = fmt.Sprintf(
			`{use_v2: true, http: {endpoint: "{{%s}}", status: {include_attributes: %t}}, grpc: {endpoint: "{{%[1]s_grpc}}"}, %[3]s}`,
			server, server != "neither", keys)
	}
	return start(t, v2, withExtensions(extensions, components, pipelines))
}

// settle waits for each of contrib's instances, which record events in their own time.
func (p pair) settle(done func(root node) bool) {
	p.t.Helper()
	for server := range policies {
		p.contrib.Await(server+" to catch up", func() bool { return done(p.contrib.treeOf(server)) })
	}
}

// samePolicies compares the collector as a whole, and returns the codes by policy.
func (p pair) samePolicies(status string) map[string]int {
	p.t.Helper()
	p.settle(func(root node) bool { return root.Status == status })
	codes := map[string]int{}
	for server := range policies {
		codes[server] = p.same(http.MethodGet, server, "/status").Code
		p.sameCheck(server+"_grpc", "")
	}
	return codes
}

func TestV2LifecycleAnswersAlike(t *testing.T) {
	t.Parallel()
	p := startPolicies(t, blockingComponents, onePipeline).killedAtEnd()
	for _, s := range p.sides() {
		s.Report(receiverA) // it is in its Start
	}
	p.settle(func(root node) bool { return len(root.instances(receiverA)) > 0 })
	assert.Equal(t, http.StatusServiceUnavailable, p.samePolicies("StatusStarting")["both"])
	p.same(http.MethodGet, "http", "/status?verbose")

	for _, s := range p.sides() {
		s.Release(receiverA)
	}
	assert.Equal(t, http.StatusOK, p.up("/status").samePolicies("StatusOK")["both"])
	for _, path := range []string{
		"/", "/status/", "/config", "/status?verbose=false", "/status?verbose=0", "/status?verbose=False", "/status?pipeline=",
		"/status?pipeline=nope", "/status?pipeline=pipeline:traces", "/status?pipeline=traces&pipeline=nope", "/status?%zz&verbose",
	} {
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodDelete} {
			p.same(method, "http", path)
		}
	}
	assert.Equal(t, "NotFound", p.sameCheck("http_grpc", receiverA))

	for _, s := range p.sides() {
		s.Signal(syscall.SIGTERM)
		s.awaitStatus(receiverA, "StatusStopping")
	}
	assert.Equal(t, http.StatusServiceUnavailable, p.samePolicies("StatusStopping")["both"])
}

func TestAFatalErrorAnswersAlike(t *testing.T) {
	t.Parallel()
	p := startPolicies(t, slowToStop, onePipeline).killedAtEnd().up("/status")
	for _, s := range p.sides() {
		s.Report(scriptedExtension, failure(health.StatusFatalError, "boom"))
		s.awaitStatus(receiverA, "StatusStopping")
	}
	assert.Equal(t, http.StatusInternalServerError, p.samePolicies("StatusFatalError")["http"])
}

const (
	manyComponents = `
receivers: {script/a: {}, script/b: {}, script/shared: {}}
connectors: {forward: {}}
exporters: {script/out: {}, script/logs: {}}`
	manyPipelines = `
    traces: {receivers: [script/a, script/shared], exporters: [forward]}
    traces/next: {receivers: [forward], exporters: [script/out]}
    logs/x: {receivers: [script/b, script/shared], exporters: [script/out, script/logs]}`
)

// script draws events that the collector will pass on.
type script struct {
	random   *rand.Rand
	statuses map[string]health.Status
	repeated map[string]bool // the source's last event changed no status
}

func (s *script) next(step int) (source string, event scripted.Event) {
	sources := slices.Sorted(maps.Keys(s.statuses))
	source = sources[s.random.IntN(len(sources))]
	was := s.statuses[source]
	status := map[health.Status]health.Status{health.StatusOK: health.StatusRecoverableError, health.StatusRecoverableError: health.StatusOK}[was]
	switch draw := s.random.IntN(12); {
	case draw == 0:
		status = was
	case draw == 1 && len(sources) > 1:
		status = health.StatusPermanentError
	}
	s.statuses[source], s.repeated[source] = status, status == was
	if status == health.StatusPermanentError {
		delete(s.statuses, source)
	}
	event = scripted.Event{Status: status, Attributes: map[string]any{"step": step, "tags": []any{"<a>", true, 1.5}}}
	if status != health.StatusOK {
		event.Error = fmt.Sprintf("error %d: \"<é>\"\n", step)
	}
	return source, event
}

// withoutRollUpText blanks what the documented difference for a repeated status can change: which
// component a group takes its error and attributes from.
func withoutRollUpText(t *testing.T, body string, levels int) string {
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(body), &fields))
	delete(fields, "error")
	delete(fields, "attributes")
	if groups := fields["components"]; groups != nil && levels > 1 {
		var children map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(groups, &children))
		delete(fields, "components")
		for name, child := range children {
			fields[name] = json.RawMessage(withoutRollUpText(t, string(child), levels-1))
		}
	}
	blanked, err := json.Marshal(fields)
	require.NoError(t, err)
	return string(blanked)
}

var seeds = flag.Uint64("seeds", 2, "how many sequences of events to compare")

func TestSeededEventsAnswerAlike(t *testing.T) {
	t.Parallel()
	const steps = 24
	codes, exact := map[int]int{}, 0
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := startPolicies(t, manyComponents, manyPipelines).up("/status")
			p.samePolicies("StatusOK")
			events := &script{random: rand.New(rand.NewPCG(seed, 0)), statuses: map[string]health.Status{}, repeated: map[string]bool{}}
			for _, source := range []string{receiverA, "receiver:script/b", "receiver:script/shared", "exporter:script/out", "exporter:script/logs", scriptedExtension} {
				events.statuses[source] = health.StatusOK
			}
			for step := range steps {
				source, event := events.next(step)
				before := time.Now()
				p.report(source, event)
				p.settle(func(root node) bool { return root.heardOf(source, before) })
				anyRepeated := slices.Contains(slices.Collect(maps.Values(events.repeated)), true)
				group := []string{"traces", "traces/next", "logs/x", "extensions"}[step%4]
				for server := range policies {
					for path, levels := range map[string]int{"/status": 1, "/status?verbose": 2, "/status?verbose&pipeline=" + group: 1} {
						want, got := p.contrib.ask(http.MethodGet, server, path), p.ours.ask(http.MethodGet, server, path)
						if anyRepeated {
							want.Body, got.Body = withoutRollUpText(t, want.Body, levels), withoutRollUpText(t, got.Body, levels)
						} else {
							exact++
						}
						require.Equal(t, want, got, "%s of %s, after %s reported %+v", path, server, source, event)
						codes[got.Code]++
					}
					p.sameCheck(server+"_grpc", "")
					p.sameCheck(server+"_grpc", group)
				}
			}
		})
	}
	t.Logf("answers by code: %v; %d of them compared byte for byte", codes, exact)
	assert.Positive(t, codes[http.StatusOK])
	assert.Positive(t, codes[http.StatusInternalServerError])
	assert.Positive(t, exact)
}
