package tracker

import (
	"slices"
	"time"

	"github.com/readiness/readiness/health"
)

// subject is what a status or a problem is about. It never changes, so outputs may share it.
type subject struct {
	source    string
	pipelines []string // sorted, and empty rather than nil
}

// problem is one thing that can be wrong with a subject. It outlasts each spell of being present,
// because a rule's clear_after spans them.
type problem struct {
	subject
	reason  health.Reason
	matches []*match

	present bool
	since   time.Time
	message string
	status  *instance // set if the problem is this instance's own status, which has the newest message
}

// match is one rule's view of one problem.
type match struct {
	rule    *rule
	cause   *Cause
	failing bool
	alarm   alarm
}

func (t *Tracker) newProblem(about subject, reason health.Reason) *problem {
	p := &problem{subject: about, reason: reason}
	for _, r := range t.rules {
		if cause := r.causeFor(p); cause != nil {
			p.matches = append(p.matches, &match{rule: r, cause: cause})
		}
	}
	return p
}

// raise makes p present as of since. If it is present already, only its message changes.
func (t *Tracker) raise(p *problem, message string, since, now time.Time) {
	p.message = message
	if p.present {
		return
	}
	p.present, p.since = true, since
	t.problems[p] = struct{}{}
	t.announce(p, moveToRaised, message, now)
	for _, m := range p.matches {
		t.cancel(&m.alarm)
		if m.failing || m.rule.gate && t.next.gatePassed {
			continue
		}
		if wait := m.rule.after - now.Sub(since); wait > 0 {
			t.schedule(&m.alarm, wait, func(time.Time) { t.setFailing(m, true) })
		} else {
			t.setFailing(m, true)
		}
	}
}

// keepFailing spares a problem the wait of each rule that was failing on the one it replaces, so that
// a component cannot pass a probe again by getting worse.
func (t *Tracker) keepFailing(old, replacement *problem) {
	if old == nil {
		return
	}
	for _, m := range replacement.matches {
		if slices.ContainsFunc(old.matches, func(was *match) bool { return was.rule == m.rule && was.failing }) {
			t.cancel(&m.alarm)
			t.setFailing(m, true)
		}
	}
}

func (t *Tracker) clear(p *problem, now time.Time) {
	if p == nil || !p.present {
		return
	}
	p.present = false
	delete(t.problems, p)
	t.announce(p, moveToClear, "", now)
	for _, m := range p.matches {
		t.cancel(&m.alarm)
		if m.failing && m.rule.clearAfter > 0 {
			t.schedule(&m.alarm, m.rule.clearAfter, func(time.Time) { t.setFailing(m, false) })
		} else {
			t.setFailing(m, false)
		}
	}
}

func (t *Tracker) announce(p *problem, made *move, message string, now time.Time) {
	if p.status == nil { // or else the status change says it
		t.changes.add(now, &p.subject, made, p.reason, message)
	}
}

func (p *problem) text() string { return p.source + " " + string(p.reason) }

// fails lists the probes that p is failing.
func (p *problem) fails() []health.Probe {
	probes := []health.Probe{}
	for _, m := range p.matches {
		if m.failing && !slices.Contains(probes, m.rule.probe) {
			probes = append(probes, m.rule.probe)
		}
	}
	slices.Sort(probes)
	return probes
}

func (t *Tracker) setFailing(m *match, failing bool) {
	if m.failing == failing {
		return
	}
	m.failing = failing
	// Published verdicts share the old list, so it is replaced and never edited.
	causes, step := t.next.causes, 1
	if failing {
		t.next.causes = append(slices.Clip(causes), m.cause)
	} else {
		at := slices.Index(causes, m.cause)
		t.next.causes, step = slices.Concat(causes[:at], causes[at+1:]), -1
	}
	if m.rule.probe == health.Ready {
		for _, id := range m.cause.pipelines {
			affected := t.pipelines[id]
			affected.causes += step
			t.unsettled = append(t.unsettled, affected)
		}
	}
}
