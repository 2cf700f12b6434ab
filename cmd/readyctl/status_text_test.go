package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/readiness/readiness/health"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func TestStatusTextPutsWhatFailsFirstAndTellsASharedProblemOnce(t *testing.T) {
	ago := func(seconds time.Duration) time.Time { return noon.Add(-seconds * time.Second) }
	ready := []health.Probe{health.Ready}
	snapshot := &health.Snapshot{
		Health: health.Failed, Since: ago(-5), Probes: health.Probes{Live: true, Startup: true},
		Problems: []health.Problem{
			{Source: "exporter:a", Pipelines: []string{"metrics"}, Reason: health.ReasonQueueFull, Message: "950 of 1000", Since: ago(300)},
			{Source: "receiver:b", Pipelines: []string{"logs"}, Reason: health.ReasonPermanentError, Message: "no\nport", Since: ago(9), Fails: ready},
			{Source: "receiver:b", Pipelines: []string{"traces"}, Reason: health.ReasonPermanentError, Message: "no\nport", Since: ago(10), Fails: ready},
		},
		Clearing: []health.Problem{{Source: "extension:c", Reason: health.ReasonRecoverableError, Since: ago(2), Fails: ready}},
		Pipelines: map[string]health.Pipeline{
			"logs": {Health: health.Failed}, "traces": {Health: health.Failed}, "metrics": {Health: health.Degraded, Ready: true},
		},
		Components: []health.Component{{Source: "receiver:d", Status: health.StatusStarting, Since: ago(4)}},
		CloudInit: &health.CloudInit{
			Running: health.CloudInitDone, Stages: []health.CloudInitStage{{Name: health.StageLocal, Start: 1, Finished: 2.5}},
		},
		Delivery: health.Delivery{Watching: true, Unwatched: []string{"exporter:e"}},
	}
	for i := range 10 {
		snapshot.Pipelines[fmt.Sprint("logs/", i)] = health.Pipeline{Health: health.OK, Ready: true}
	}
	assert.Equal(t, `failed for 0s: not ready, live, started

Problems
  receiver:b permanent_error: fails ready
    no\nport
    since 2026-01-02T11:59:50Z (10s), in logs, traces
  extension:c recoverable_error: gone, but fails ready until clear_after runs out
    began 2026-01-02T11:59:58Z (2s)
  exporter:a queue_full: fails no probe
    950 of 1000
    since 2026-01-02T11:55:00Z (5m0s), in metrics

Waiting for
  receiver:d starting for 4s

Pipelines
  failed    not ready  logs, traces
  degraded  ready      metrics
  ok        ready      logs/0, logs/1, logs/2, logs/3, logs/4, logs/5, logs/6, logs/7 and 2 more

Cloud-init
  cloud-init is done
  init-local: 1.5s

Delivery
  no metrics to judge by: exporter:e
`, statusText(painter{}, snapshot, noon))
}

func TestChangeLines(t *testing.T) {
	logs := []string{"logs"}
	for want, change := range map[string]health.Change{
		"receiver:a [logs] starting":                  {Kind: health.KindStatus, Source: "receiver:a", Pipelines: logs, To: "starting"},
		"exporter:a [logs] queue_full raised: 9 of 9": {Kind: health.KindProblem, Source: "exporter:a", Pipelines: logs, From: "clear", To: "raised", Reason: "queue_full", Message: "9 of 9"},
		"pipeline:logs fail -> pass":                  {Kind: health.KindProbe, Source: "pipeline:logs", Pipelines: logs, From: "fail", To: "pass"},
	} {
		change.Time = noon
		assert.Equal(t, "2026-01-02T12:00:00.000Z "+want, changeLine(painter{}, &change))
	}
}
