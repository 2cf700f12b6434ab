package changelog

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

type fixture struct {
	*tracker.Tracker
	logs *observer.ObservedLogs
}

func logged(t *testing.T, test func(*testing.T, fixture)) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		f := fixture{tracker.New(tracker.Settings{Ready: []tracker.Rule{{Reasons: []health.Reason{health.ReasonPermanentError}}}}), logs}
		for _, name := range []string{"a", "b"} {
			f.send(name, componentstatus.StatusStarting)
			f.send(name, componentstatus.StatusOK)
		}
		f.Advance(tracker.Running)
		go Run(f.Tracker, zap.New(core))
		require.Equal(t, []string{"info probe:startup pass", "info probe:ready pass", "info collector ok"}, f.take(time.Second))
		test(t, f)
		f.Close()
		time.Sleep(time.Second)
	})
}

func (f fixture) send(name string, status componentstatus.Status) {
	event := componentstatus.NewEvent(status)
	if componentstatus.StatusIsError(status) {
		event = componentstatus.NewEvent(status, componentstatus.WithError(errors.New("boom")))
	}
	f.Report(componentstatus.NewInstanceID(component.MustNewID(name), component.KindExtension), event)
}

func (f fixture) flap(name string, times int) {
	for range times {
		f.send(name, componentstatus.StatusRecoverableError)
		f.send(name, componentstatus.StatusOK)
	}
}

func (f fixture) take(after time.Duration) []string {
	time.Sleep(after)
	var lines []string
	for _, entry := range f.logs.TakeAll() {
		fields := entry.ContextMap()
		line := fmt.Sprint(entry.Level, " ", fields["source"], " ", fields["to"])
		if fields["detail"] != "" {
			line += fmt.Sprint(": ", fields["detail"])
		}
		if suppressed, some := fields["suppressed"]; some {
			line += fmt.Sprint(" +", suppressed)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEachChangeOfVerdictIsLoggedOnceWithItsCause(t *testing.T) {
	logged(t, func(t *testing.T, f fixture) {
		f.send("a", componentstatus.StatusPermanentError)
		f.send("a", componentstatus.StatusPermanentError)
		assert.Equal(t, []string{
			"warn extension:a permanent_error: boom",
			"warn probe:ready fail: extension:a permanent_error",
			"warn collector failed: extension:a permanent_error",
		}, f.take(time.Hour))
	})
}

func TestAFlappingSourceIsLimitedAndEndsOnItsTrueState(t *testing.T) {
	logged(t, func(t *testing.T, f fixture) {
		f.send("b", componentstatus.StatusRecoverableError)
		f.take(time.Second)
		f.flap("a", 50)
		assert.Len(t, f.take(time.Second), burst)

		f.send("b", componentstatus.StatusPermanentError)
		assert.Len(t, f.take(time.Second), 3, "other sources are not held back")
		assert.Equal(t, []string{"info extension:a ok +89"}, f.take(window))
		f.flap("a", 1)
		assert.Len(t, f.take(time.Second), 2)
	})
}

func TestAVerdictIsLoggedEvenIfItsChangeWasMissed(t *testing.T) {
	logged(t, func(t *testing.T, f fixture) {
		f.send("a", componentstatus.StatusRecoverableError)
		synctest.Wait() // the log is in its pause
		f.logs.TakeAll()
		f.send("b", componentstatus.StatusPermanentError)
		f.flap("a", tracker.KeptChanges)
		assert.Equal(t, []string{
			"warn extension:b raised: boom", "warn probe:ready fail: extension:b permanent_error", "warn collector failed: extension:b permanent_error",
		}, f.take(time.Second))
	})
}
