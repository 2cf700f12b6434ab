package tracker

import (
	"fmt"
	"time"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

// Gate says how cloud-init holds up readiness.
type Gate struct {
	ReadyWhen cloudinit.ReadyWhen
	// Timeout is zero for no limit.
	Timeout time.Duration
	// Memory comes from the tracker before a reload.
	Memory GateMemory
}

// GateMemory is what has to outlive a reload.
type GateMemory struct {
	Passed bool
	// WaitingSince is zero unless cloud-init has been seen, and has not ended.
	WaitingSince time.Time
}

// reasons lists the problems that fail readiness while the gate is shut.
func (g *Gate) reasons() []health.Reason {
	reasons := []health.Reason{health.ReasonCloudInitPending, health.ReasonCloudInitTimeout, health.ReasonCloudInitUnknown}
	if g.ReadyWhen != cloudinit.Finished {
		reasons = append(reasons, health.ReasonCloudInitFailed)
	}
	if g.ReadyWhen == cloudinit.Clean {
		reasons = append(reasons, health.ReasonCloudInitDegraded)
	}
	return reasons
}

type cloudInitState struct {
	gate         *Gate
	waitingSince time.Time
	latest       *health.CloudInit
	overdue      alarm

	pending, degraded, failed, timeout, unknown *problem
}

// CloudInit is cloud-init as the tracker sees it.
type CloudInit struct {
	// Verdict is nil until cloud-init has been read. It must not be modified.
	Verdict  *health.CloudInit
	TimedOut bool
	GateMemory
}

func (t *Tracker) watchCloudInit(gate *Gate) {
	if gate == nil {
		return
	}
	about := subject{health.SourceCloudInit, noPipelines}
	t.cloudInit = cloudInitState{
		gate:         gate,
		waitingSince: gate.Memory.WaitingSince,
		pending:      t.newProblem(about, health.ReasonCloudInitPending),
		degraded:     t.newProblem(about, health.ReasonCloudInitDegraded),
		failed:       t.newProblem(about, health.ReasonCloudInitFailed),
		timeout:      t.newProblem(about, health.ReasonCloudInitTimeout),
		unknown:      t.newProblem(about, health.ReasonCloudInitUnknown),
	}
	t.next.watchesCloudInit = true
	t.next.gatePassed = gate.Memory.Passed || gate.ReadyWhen == cloudinit.Always
	t.next.gateUnread = !t.next.gatePassed
}

// CloudInit returns what is known of cloud-init.
func (t *Tracker) CloudInit() CloudInit {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := &t.cloudInit
	return CloudInit{c.latest, c.timeout != nil && c.timeout.present, GateMemory{t.next.gatePassed, c.waitingSince}}
}

// FindingsChanged returns a channel that closes once there is news of cloud-init or of delivery.
func (t *Tracker) FindingsChanged() <-chan struct{} { return t.findingsChanged.next() }

// SetCloudInit takes the newest verdict on cloud-init, and keeps it. The settings must have a Gate.
func (t *Tracker) SetCloudInit(verdict health.CloudInit) {
	t.update(func(now time.Time) {
		c := &t.cloudInit
		from := ""
		if c.latest != nil {
			from = c.latest.ExtendedStatus
		}
		if verdict.ExtendedStatus != from {
			t.changes.add(now, &c.pending.subject, &move{health.KindStatus, from, verdict.ExtendedStatus}, "", safetext.Message(verdict.Summary()))
		}
		c.latest = &verdict
		if verdict.Running.Ended() {
			c.waitingSince = time.Time{}
		} else if c.waitingSince.IsZero() {
			c.waitingSince = now
		}
		t.judgeCloudInit(now)
	})
}

func (t *Tracker) judgeCloudInit(now time.Time) {
	c := &t.cloudInit
	verdict := c.latest
	set := func(p *problem, present bool, message string) {
		if present {
			t.raise(p, safetext.Message(message), now, now)
		} else {
			t.clear(p, now)
		}
	}

	limited := c.gate.Timeout > 0 && !c.waitingSince.IsZero()
	left := c.gate.Timeout - now.Sub(c.waitingSince)
	t.cancel(&c.overdue)
	if limited && left > 0 {
		t.schedule(&c.overdue, left, t.judgeCloudInit)
	}

	summary := verdict.Summary()
	pending := verdict.Running == health.CloudInitNotStarted || verdict.Running == health.CloudInitRunning
	set(c.pending, pending, summary)
	set(c.degraded, verdict.Condition == health.ConditionDegraded, summary)
	set(c.failed, verdict.Condition == health.ConditionError, summary)
	set(c.unknown, verdict.Condition == health.ConditionUnknown || !pending && !verdict.Running.Ended(), summary)
	set(c.timeout, limited && left <= 0, fmt.Sprintf("not finished after %s: %s", c.gate.Timeout, summary))

	// The gate passes only with none of its reasons present, so it leaves no cause behind.
	t.next.gatePassed = t.next.gatePassed || c.gate.ReadyWhen.Judge(*verdict) == cloudinit.Passed
	t.next.gateUnread = false
	t.findingsChanged.fire() // its readers take the lock, so they see all of this
}
