package extension

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"go.uber.org/zap"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
	"github.com/readiness/readiness/internal/tracker"
)

func (c *CloudInitConfig) gateKey() gateKey { return gateKey{filepath.Clean(c.RootPath), c.ReadyWhen} }

func (e *Extension) gate() *tracker.Gate {
	config := e.config.CloudInit.Get()
	if config == nil {
		return nil
	}
	return &tracker.Gate{ReadyWhen: config.ReadyWhen, Timeout: config.Timeout, Memory: process.gate(config.gateKey())}
}

func (e *Extension) rememberGate() {
	if config := e.config.CloudInit.Get(); config != nil {
		process.remember(config.gateKey(), e.tracker.CloudInit().GateMemory)
	}
}

func (e *Extension) watchCloudInit() {
	config := e.config.CloudInit.Get()
	if config == nil {
		return
	}
	e.sources.run(func(ctx context.Context) {
		saidOnce := false
		cloudinit.Watch(ctx, config.RootPath, func(verdict health.CloudInit) {
			if reason := verdict.Systemd.Reason; reason != "" && verdict.Running != health.CloudInitDisabled && !saidOnce {
				saidOnce = true
				e.settings.Logger.Warn("systemd could not be asked, so a crash of cloud-init will look like slow work", zap.String("detail", reason))
			}
			e.tracker.SetCloudInit(verdict)
		})
	})
}

// holdStart waits for cloud-init's gate, if the pipelines are to be held back for it.
func (e *Extension) holdStart(ctx context.Context) error {
	config := e.config.CloudInit.Get()
	if config == nil || !config.HoldStart || e.reloaded {
		return nil
	}
	for announced := false; ; {
		changed := e.tracker.FindingsChanged()
		state := e.tracker.CloudInit()
		switch {
		case state.Passed:
			return nil
		case state.Verdict == nil:
		case config.ReadyWhen.Judge(*state.Verdict) == cloudinit.Failed:
			return holdError(fmt.Sprintf("ready_when: %s will not be met", config.ReadyWhen), state.Verdict)
		case state.TimedOut:
			return holdError(fmt.Sprintf("timed out after %s", config.Timeout), state.Verdict)
		case !announced:
			announced = true
			e.settings.Logger.Info("Holding the pipelines until cloud-init passes", zap.String("ready_when", string(config.ReadyWhen)))
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("hold_start: stopped while waiting for cloud-init: %w", ctx.Err())
		case <-e.sources.ctx.Done():
			return errors.New("hold_start: shut down while waiting for cloud-init")
		}
	}
}

// holdError is printed to the terminal as the process ends.
func holdError(why string, verdict *health.CloudInit) error {
	return fmt.Errorf("hold_start: %s: %s", why, safetext.Line(safetext.Message(verdict.Summary())))
}
