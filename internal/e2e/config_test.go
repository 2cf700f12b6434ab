package e2e

import (
	"cmp"
	"fmt"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

// setup is a collector with a readiness extension on {{http}} and two pipelines. receiver:script/a is in
// traces and receiver:script/b in logs/audit. Each field is the inside of a YAML flow mapping or list.
type setup struct {
	readiness  string
	a, b       string
	extensions string // more of them, by id
	enable     string // their ids, to follow readiness
	telemetry  string
	withoutB   bool
}

func (s setup) String() string {
	logsFrom := "script/b"
	if s.withoutB {
		logsFrom = "script/a"
	}
	return fmt.Sprintf(`
extensions: {readiness: {endpoint: "{{http}}", %s}, %s}
receivers: {script/a: {%s}, script/b: {%s}}
exporters: {script: }
service:
  extensions: [readiness, %s]
  telemetry: {%s}
  pipelines:
    traces: {receivers: [script/a], exporters: [script]}
    logs/audit: {receivers: [%s], exporters: [script]}`,
		s.readiness, s.extensions, s.a, s.b, s.enable, cmp.Or(s.telemetry, "logs: {level: info}"), logsFrom)
}

const (
	receiverA = "receiver:script/a"
	receiverB = "receiver:script/b"

	withGRPC         = `grpc: {endpoint: "{{grpc}}"}, `
	failsRecoverable = `probes: {ready: {fail_on: [{reasons: [recoverable_error, permanent_error]}]}}, `
)

var (
	recovered   = scripted.Event{Status: health.StatusOK}
	recoverable = scripted.Event{Status: health.StatusRecoverableError, Error: "secret text"}
	permanent   = scripted.Event{Status: health.StatusPermanentError, Error: "secret text"}
)

func cloudInitAt(root, more string) string {
	return fmt.Sprintf("cloud_init: {root_path: %q, %s}, ", root, more)
}
