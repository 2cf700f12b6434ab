package cloudinit

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/systemd"
)

const (
	// pendingPoll bounds how late a crash is noticed, since a crash changes no file.
	pendingPoll = 500 * time.Millisecond
	// settledPoll is for changes that send no event, such as a new mount.
	settledPoll = 5 * time.Second
	// confirmAfter outlasts the moment in which cloud-init replaces a link or clears its files.
	confirmAfter = 200 * time.Millisecond
	// keepAnswerFor outlasts a reload of systemd, during which it does not answer.
	keepAnswerFor = 5 * time.Second
	// retryRefusalAfter keeps a bus that refuses this user from logging it at every poll.
	retryRefusalAfter = 15 * time.Second
)

// Watch follows the verdict that Read would give, until ctx ends. It calls
// changed with the present verdict, and then with each that differs from the
// last. The calls are made one at a time on the caller's goroutine, and changed
// may keep its argument.
//
// Progress is reported at once. A step backwards, such as a file that vanishes,
// is reported only if it lasts. Once cloud-init has ended, systemd is asked
// again only when the files change.
func Watch(ctx context.Context, root string, changed func(health.CloudInit)) {
	host := newHostRoot(root)
	notifier := newNotifier(host)
	defer notifier.close()
	w := watcher{
		readFiles: func() files {
			notifier.arm()
			return readFiles(host)
		},
		ask:     func(ctx context.Context) (*systemd.State, error) { return askSystemd(ctx, host) },
		touched: notifier.touched,
	}
	w.run(ctx, changed)
}

type watcher struct {
	readFiles func() files
	ask       func(context.Context) (*systemd.State, error)
	touched   <-chan struct{}

	seen        evidence
	answeredAt  time.Time
	askNotUntil time.Time

	// reported is the last verdict given out. Its Running is empty before the first.
	reported health.CloudInit
	// hasEnded stays true once a verdict has said that cloud-init ended.
	hasEnded bool
	// doubted is a step backwards that has not yet lasted confirmAfter.
	doubted      health.CloudInit
	doubtedSince time.Time
}

func (w *watcher) run(ctx context.Context, changed func(health.CloudInit)) {
	for {
		verdict := w.look(ctx)
		if ctx.Err() != nil {
			return
		}
		if w.accept(verdict) {
			changed(verdict.Clone())
		}
		select {
		case <-ctx.Done():
			return
		case <-w.touched:
		case <-time.After(w.pause()):
		}
	}
}

func (w *watcher) look(ctx context.Context) health.CloudInit {
	if !w.settled() || !reflect.DeepEqual(w.readFiles(), w.seen.files) {
		w.refreshUnits(ctx)
		w.seen.files = w.readFiles()
	}
	return w.seen.judge()
}

// settled reports whether only a change of files can change the verdict.
func (w *watcher) settled() bool {
	if w.reported.Running.Ended() && w.doubtedSince.IsZero() {
		return true
	}
	lostSystemd := !w.answeredAt.IsZero() && !w.seen.units.answer.Asked
	return w.hasEnded && !w.seen.units.busy() && !lostSystemd
}

func (w *watcher) refreshUnits(ctx context.Context) {
	if time.Now().Before(w.askNotUntil) {
		return
	}
	state, err := w.ask(ctx)
	switch {
	case err == nil:
		w.answeredAt = time.Now()
	case w.seen.units.answer.Asked && time.Since(w.answeredAt) < keepAnswerFor:
		return
	case errors.Is(err, systemd.ErrRefused):
		w.askNotUntil = time.Now().Add(retryRefusalAfter)
	}
	w.seen.units = newUnits(state, err)
}

// accept reports whether verdict is to be given out now, and if so notes that it was.
func (w *watcher) accept(verdict health.CloudInit) bool {
	if reflect.DeepEqual(verdict, w.reported) {
		w.doubtedSince = time.Time{}
		return false
	}
	if w.isStepBack(verdict) {
		if w.doubtedSince.IsZero() || !reflect.DeepEqual(verdict, w.doubted) {
			w.doubted, w.doubtedSince = verdict, time.Now()
		}
		if time.Since(w.doubtedSince) < confirmAfter {
			return false
		}
	}
	w.reported, w.doubtedSince = verdict, time.Time{}
	w.hasEnded = w.hasEnded || verdict.Running.Ended()
	w.seen.finishSeen = verdict.Running == health.CloudInitDone && w.seen.result != nil
	return true
}

func (w *watcher) isStepBack(verdict health.CloudInit) bool {
	if w.reported.Running == "" {
		return false
	}
	return w.reported.Running == health.CloudInitDone ||
		verdict.Running == health.CloudInitUnknown ||
		len(verdict.Stages) < len(w.reported.Stages)
}

func (w *watcher) pause() time.Duration {
	switch {
	case !w.doubtedSince.IsZero():
		return time.Until(w.doubtedSince.Add(confirmAfter))
	case w.settled():
		return settledPoll
	default:
		return pendingPoll
	}
}
