package tracker

import "time"

// alarm is a write that is due later, with no report to prompt it.
type alarm struct{ timer *time.Timer }

// schedule sets or moves an alarm.
func (t *Tracker) schedule(a *alarm, after time.Duration, write func(now time.Time)) {
	t.cancel(a)
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		t.update(func(now time.Time) {
			if a.timer == timer { // or else it was cancelled while waiting for the lock
				t.cancel(a)
				write(now)
			}
		})
	})
	a.timer = timer
	t.alarms[a] = struct{}{}
}

func (t *Tracker) cancel(a *alarm) {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
		delete(t.alarms, a)
	}
}
