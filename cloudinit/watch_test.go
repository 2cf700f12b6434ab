//go:build unix

package cloudinit

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/systemd"
)

// rig runs a watcher on real files, a fake clock and a scripted systemd.
type rig struct {
	host
	touched chan struct{}

	mu      sync.Mutex // guards the rest
	state   *systemd.State
	failure error
	asks    int
	reports []string
}

var errSilent = errors.New("no answer")

// withRig starts a watcher on a host in its final stage.
func withRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{host: newHost(t), touched: make(chan struct{})}
		r.setStatus(status(health.StageFinal, ran, ran, ran, begun))
		r.answer(processPerStage("starting", active, active, active, working), nil)
		w := watcher{
			readFiles: func() files { return readFiles(hostRoot(r.root)) },
			touched:   r.touched,
			ask: func(context.Context) (*systemd.State, error) {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.asks++
				return r.state, r.failure
			},
		}
		go w.run(t.Context(), func(verdict health.CloudInit) {
			r.mu.Lock()
			defer r.mu.Unlock()
			report := verdict.ExtendedStatus
			if !verdict.Systemd.Asked {
				report += ", from files"
			}
			r.reports = append(r.reports, report)
			// A callback owns its argument.
			clear(verdict.Stages)
			clear(verdict.Errors)
		})
		require.Equal(t, []string{"running"}, r.after(0))
		test(t, r)
	})
}

func (r *rig) answer(state *systemd.State, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state, r.failure = state, failure
}

// after lets time pass, and returns what has been reported since the last call.
func (r *rig) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	reports := r.reports
	r.reports = nil
	return reports
}

func (r *rig) afterEvent() []string {
	r.touched <- struct{}{}
	return r.after(0)
}

func (r *rig) asksInAMinute() int {
	count := func() int {
		synctest.Wait()
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.asks
	}
	before := count()
	time.Sleep(time.Minute)
	return count() - before
}

func (r *rig) settle() {
	r.finish()
	require.Equal(r.t, []string{"done"}, r.afterEvent(), "progress is reported at once")
	r.answer(processPerStage("running", active, active, active, active), nil)
}

func TestNothingIsReportedWithoutAChange(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		assert.Empty(t, r.afterEvent())
		assert.Empty(t, r.after(time.Minute))
	})
}

func TestThePollFindsWhatSendsNoEvent(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer(processPerStage("degraded", active, active, active, failed), nil)
		assert.Equal(t, []string{"error - done"}, r.after(pendingPoll))
		r.finish()
		assert.Equal(t, []string{"done"}, r.after(settledPoll+confirmAfter))
	})
}

func TestAMomentsDisorderDoesNotFlicker(t *testing.T) {
	for name, disturb := range map[string]func(*rig){
		"the link vanishes": func(r *rig) { r.remove(statusLink) },
		"the file vanishes": func(r *rig) { r.remove(statusFile) },
		"the file is empty": func(r *rig) { r.write(statusFile, "") },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				for range 5 {
					disturb(r)
					assert.Empty(t, r.afterEvent())
					assert.Empty(t, r.after(confirmAfter/2))
					r.setStatus(status(health.StageFinal, ran, ran, ran, begun))
					// The status has been written again, which may show as a later last_update.
					assert.Subset(t, []string{"running"}, r.afterEvent())
				}
			})
		})
	}
}

func TestOnceSettledOnlyFilesAreWatched(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.settle()
		assert.Zero(t, r.asksInAMinute())

		r.setStatus(status(health.StageConfig, ran, ran, ran, ran))
		assert.Empty(t, r.afterEvent())
		assert.Equal(t, []string{"running"}, r.after(confirmAfter), "a re-run shows")
		r.settle()

		r.remove(stateFolder)
		assert.Empty(t, r.afterEvent())
		assert.Equal(t, []string{"unknown"}, r.after(confirmAfter), "a clean shows")
		assert.Zero(t, r.asksInAMinute())
	})
}

func TestACleanRightAfterTheResultLeavesSystemdAlone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.settle()
		r.remove(stateFolder)
		assert.Equal(t, []string{"unknown"}, r.after(settledPoll+confirmAfter))
		assert.Zero(t, r.asksInAMinute())
	})
}

func TestACrashIsFoundAgainAfterSystemdMissesAQuestion(t *testing.T) {
	crashed := processPerStage("degraded", active, active, active, failed)
	withRig(t, func(t *testing.T, r *rig) {
		r.answer(crashed, nil)
		assert.Equal(t, []string{"error - done"}, r.after(time.Minute))
		r.answer(nil, errSilent)
		r.write(disabledFile, "")
		assert.Empty(t, r.afterEvent())
		r.answer(crashed, nil)
		assert.Equal(t, []string{"error - done"}, r.after(time.Minute), "only the boot status code has changed")
	})
}

func TestShutdownCastsDoubtOnlyOnANewResult(t *testing.T) {
	stopping := processPerStage("stopping", active, active, active, idle)
	withRig(t, func(t *testing.T, r *rig) {
		r.answer(stopping, nil)
		r.finish()
		assert.Equal(t, []string{"running"}, r.after(time.Minute))
	})
	withRig(t, func(t *testing.T, r *rig) {
		r.settle()
		r.answer(stopping, nil)
		r.write(disabledFile, "")
		assert.Equal(t, []string{"done"}, r.after(time.Minute))
	})
}

func TestSystemdsSilenceIsBridgedThenReportedOnce(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer(nil, errSilent)
		assert.Empty(t, r.after(keepAnswerFor-pendingPoll))
		assert.Equal(t, []string{"running, from files"}, r.after(time.Minute))
		r.answer(processPerStage("degraded", active, active, active, failed), nil)
		assert.Equal(t, []string{"error - done"}, r.after(pendingPoll))
	})
}

func TestARefusingBusIsSeldomAskedAndFilesGoOn(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.answer(nil, systemd.ErrRefused)
		assert.Equal(t, []string{"running, from files"}, r.after(keepAnswerFor))
		assert.Equal(t, int(time.Minute/retryRefusalAfter), r.asksInAMinute())
		r.finish()
		assert.Equal(t, []string{"done, from files"}, r.afterEvent())
	})
}

func TestWatchFollowsABootUntilCancelled(t *testing.T) {
	h := newHost(t)
	h.write(generatorEnabled, "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	steps := []func(){
		func() { h.setStatus(status(health.StageLocal, begun)) },
		func() { h.setStatus(status("", erred)) },
		func() {
			h.setStatus(status("", erred, ran, ran, ran))
			h.setResult(noError)
		},
		cancel,
	}
	var reports []string
	Watch(ctx, h.root, func(verdict health.CloudInit) {
		steps[len(reports)]()
		reports = append(reports, verdict.ExtendedStatus)
	})
	assert.Equal(t, []string{"not started", "running", "error - running", "error - done"}, reports)
}

// No poll runs here, so every step must be carried by an event.
func TestNotifierFollowsFoldersThatComeAndGo(t *testing.T) {
	h := newHost(t)
	for _, change := range []func(){
		func() { h.mkdir("var") },
		func() { h.mkdir(dataFolder) },
		func() { h.write(statusFile, allRan) },
		func() { h.mkdir(runFolder) },
		func() { h.link(resultLink, "nowhere") },
		func() { h.remove(stateFolder) },
		func() { h.write(disabledFile, "") },
	} {
		// A notifier for each step, so that no step passes on a late event of the last.
		n := newNotifier(hostRoot(h.root))
		require.NotNil(t, n.source, "no inotify instance is to be had")
		n.arm()
		change()
		select {
		case <-n.touched:
		case <-time.After(time.Minute):
			assert.Fail(t, "a change sent no event")
		}
		n.arm()
		assert.Subset(t, n.nearestFolders(), n.source.WatchList(), "a watch was left behind")
		assert.Subset(t, n.source.WatchList(), n.nearestFolders(), "a folder is not watched")
		n.close()
	}
}

func TestOtherFilesInAWatchedFolderAreIgnored(t *testing.T) {
	assert.True(t, concernsUs("/run/cloud-init"))
	assert.False(t, concernsUs("/run/utmp"))
}
