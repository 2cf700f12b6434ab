package tracker

import (
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/health"
)

// StuckAfter is how long a component may take to start or to stop.
const StuckAfter = 30 * time.Second

// watchStuck runs the clock on an instance that has just moved.
//
// A recoverable error does not say that Start or Shutdown has returned: a component may be retrying
// inside it. But while it starts or stops, the collector makes those calls one at a time, so the
// instance that it called last is blocking it until it calls another.
func (t *Tracker) watchStuck(inst *instance, now time.Time) {
	status := inst.state.Status()
	if status == componentstatus.StatusRecoverableError && inst == t.blocking {
		return
	}
	t.unstick(inst, now)
	if status != componentstatus.StatusStarting && status != componentstatus.StatusStopping {
		return
	}
	if inst.of != nil && t.next.Phase != Running {
		t.nextLifecycleCall(now)
		t.blocking = inst
	}
	t.schedule(&inst.overdue, StuckAfter, func(now time.Time) {
		if inst.stuck == nil {
			inst.stuck = t.newProblem(inst.subject, health.ReasonStuck)
		}
		t.raise(inst.stuck, fmt.Sprintf("has been %s for over %s", statusWords[status], StuckAfter), now, now)
	})
}

// nextLifecycleCall notes that the collector has moved on from the instance that it called last.
func (t *Tracker) nextLifecycleCall(now time.Time) {
	if last := t.blocking; last != nil && last.state.Status() == componentstatus.StatusRecoverableError {
		t.unstick(last, now)
	}
	t.blocking = nil
}

func (t *Tracker) unstick(inst *instance, now time.Time) {
	t.cancel(&inst.overdue)
	t.clear(inst.stuck, now)
}
