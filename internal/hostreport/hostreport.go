// Package hostreport tells the collector what only this extension knows, so that every status watcher
// hears of cloud-init and of delivery.
package hostreport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
	"github.com/readiness/readiness/internal/tracker"
)

// maxListed bounds the problems that one event names.
const maxListed = 32

// Run reports to host whenever there is news, until ctx ends. A message with newer numbers is no news.
//
// It reports only OK and RecoverableError: all of this may heal, which a PermanentError cannot.
func Run(ctx context.Context, t *tracker.Tracker, host component.Host, withDelivery bool) {
	reported := pcommon.NewMap()
	for ctx.Err() == nil {
		changed := t.FindingsChanged()
		problems := slices.DeleteFunc(t.Problems(), func(p health.Problem) bool {
			if p.Source == health.SourceCloudInit {
				return p.Reason == health.ReasonCloudInitDegraded
			}
			return !withDelivery || !tracker.IsDeliveryReason(p.Reason)
		})
		if details := describe(t.CloudInit().Verdict, problems); !details.Equal(reported) {
			details.CopyTo(reported)
			componentstatus.ReportStatus(host, newEvent(problems, details))
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func describe(verdict *health.CloudInit, problems []health.Problem) pcommon.Map {
	details := pcommon.NewMap()
	if verdict != nil {
		details.PutStr("cloud_init.running", string(verdict.Running))
		details.PutStr("cloud_init.condition", string(verdict.Condition))
		details.PutStr("cloud_init.extended_status", verdict.ExtendedStatus)
		details.PutStr("cloud_init.stage", string(verdict.Stage))
		details.PutStr("cloud_init.datasource", verdict.Datasource)
		details.PutStr("cloud_init.summary", safetext.Message(verdict.Summary()))
	}
	if len(problems) > 0 {
		details.PutInt("problem_count", int64(len(problems)))
		listed := details.PutEmptySlice("problems")
		for _, p := range problems[:min(len(problems), maxListed)] {
			listed.AppendEmpty().SetStr(p.Source + " " + string(p.Reason))
		}
	}
	return details
}

func newEvent(problems []health.Problem, details pcommon.Map) *componentstatus.Event {
	if len(problems) == 0 {
		return componentstatus.NewEvent(componentstatus.StatusOK, componentstatus.WithAttributes(details))
	}
	var lines []string
	for _, p := range problems[:min(len(problems), maxListed)] {
		lines = append(lines, fmt.Sprintf("%s %s: %s", p.Source, p.Reason, p.Message))
	}
	return componentstatus.NewEvent(componentstatus.StatusRecoverableError,
		componentstatus.WithError(errors.New(safetext.Message(strings.Join(lines, "; ")))), componentstatus.WithAttributes(details))
}
