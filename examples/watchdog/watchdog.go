// Package watchdog is a complete example of an extension that both reads readiness and adds to it.
//
// It requires a file to exist, such as a licence or a device node, and reports that as a part of its
// own. And it keeps the collector's health in another file, for a script or a login banner to read.
package watchdog

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension"
	"go.uber.org/zap"

	readiness "github.com/readiness/readiness/extension"
	"github.com/readiness/readiness/health"
)

type config struct {
	RequiredFile string `mapstructure:"required_file"`
	HealthFile   string `mapstructure:"health_file"`
}

func (c *config) Validate() error {
	if c.RequiredFile == "" || c.HealthFile == "" {
		return errors.New("set both required_file and health_file to paths")
	}
	return nil
}

// NewFactory returns the factory of the extension type "watchdog".
func NewFactory() extension.Factory {
	return extension.NewFactory(component.MustNewType("watchdog"), func() component.Config { return &config{} },
		func(_ context.Context, settings extension.Settings, c component.Config) (extension.Extension, error) {
			return &watchdog{settings: settings, config: c.(*config), cancel: func() {}}, nil
		}, component.StabilityLevelDevelopment)
}

type watchdog struct {
	settings extension.Settings
	config   *config
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func (w *watchdog) Start(_ context.Context, host component.Host) error {
	client, err := readiness.Find(host)
	if err != nil {
		return err
	}
	part, err := client.PartHost(component.KindExtension, w.settings.ID, "required_file")
	if err != nil {
		return err
	}
	w.check(part) // before the pipelines start, since a part that is only starting fails no probe

	// Start's own context may end as soon as it returns.
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	w.running.Go(func() {
		for {
			select {
			case <-time.After(time.Second):
				w.check(part)
			case <-ctx.Done():
				return
			}
		}
	})
	w.running.Go(func() {
		for event := range client.Subscribe(ctx) {
			if event.Snapshot != nil {
				w.publish(event.Snapshot.Health)
			} else if event.Change.Kind == health.KindHealth {
				w.publish(health.State(event.Change.To))
			}
		}
		w.publish(client.Snapshot().Health) // a cancel ends the loop at once, with changes unread
	})
	return nil
}

// check need not remember what it said last, because a repeat does nothing.
func (w *watchdog) check(part component.Host) {
	if _, err := os.Stat(w.config.RequiredFile); err != nil {
		componentstatus.ReportStatus(part, componentstatus.NewRecoverableErrorEvent(err))
	} else {
		componentstatus.ReportStatus(part, componentstatus.NewEvent(componentstatus.StatusOK))
	}
}

// publish renames the file into place, so that a reader never finds it empty.
func (w *watchdog) publish(state health.State) {
	draft := w.config.HealthFile + ".new"
	err := os.WriteFile(draft, []byte(state+"\n"), 0o644)
	if err == nil {
		err = os.Rename(draft, w.config.HealthFile)
	}
	if err != nil {
		w.settings.Logger.Warn("Cannot write health_file", zap.Error(err))
	}
}

func (w *watchdog) Shutdown(context.Context) error {
	w.cancel()
	w.running.Wait()
	return nil
}
