// Package scripted has components that do what a test tells them, and one that records what it hears.
package scripted

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/readiness/readiness/health"
)

// Event is a status for a scripted component to report.
type Event struct {
	Status health.Status `json:"status" mapstructure:"status"`
	Error  string        `json:"error"  mapstructure:"error"`
	// Attributes holds any values that JSON can.
	Attributes map[string]any `json:"attributes" mapstructure:"attributes"`
}

var statuses = map[health.Status]componentstatus.Status{
	health.StatusStarting:         componentstatus.StatusStarting,
	health.StatusOK:               componentstatus.StatusOK,
	health.StatusRecoverableError: componentstatus.StatusRecoverableError,
	health.StatusPermanentError:   componentstatus.StatusPermanentError,
	health.StatusFatalError:       componentstatus.StatusFatalError,
	health.StatusStopping:         componentstatus.StatusStopping,
	health.StatusStopped:          componentstatus.StatusStopped,
}

func report(host component.Host, events []Event) error {
	for _, e := range events {
		status, known := statuses[e.Status]
		if !known {
			return fmt.Errorf("unknown status %q", e.Status)
		}
		attributes := pcommon.NewMap()
		if err := attributes.FromRaw(e.Attributes); err != nil {
			return err
		}
		options := []componentstatus.EventBuilderOption{componentstatus.WithAttributes(attributes)}
		if e.Error != "" {
			options = append(options, componentstatus.WithError(errors.New(e.Error)))
		}
		componentstatus.ReportStatus(host, componentstatus.NewEvent(status, options...))
	}
	return nil
}

// Config is the script of a receiver, exporter or extension of the type "script".
type Config struct {
	Start    Step `mapstructure:"start"`
	Shutdown Step `mapstructure:"shutdown"`
}

// Step is what happens inside Start or Shutdown, in this order.
type Step struct {
	Report []Event `mapstructure:"report"`
	// Block waits until the test releases the component.
	Block bool `mapstructure:"block"`
	// Fail is the text of the error to return.
	Fail string `mapstructure:"fail"`
}

// running holds each scripted component by source, from its Start to the end of its Shutdown.
var running sync.Map

type script struct {
	source  string
	config  *Config
	host    component.Host
	release chan struct{}
}

func newScript(kind string, id component.ID, config component.Config) *script {
	return &script{source: kind + ":" + id.String(), config: config.(*Config), release: make(chan struct{})}
}

func (s *script) Start(_ context.Context, host component.Host) error {
	s.host = host
	running.Store(s.source, s)
	return s.run(s.config.Start)
}

func (s *script) Shutdown(context.Context) error {
	if s.host == nil {
		return nil
	}
	defer running.Delete(s.source)
	return s.run(s.config.Shutdown)
}

func (s *script) run(step Step) error {
	if err := report(s.host, step.Report); err != nil {
		return err
	}
	if step.Block {
		<-s.release
	}
	if step.Fail != "" {
		return errors.New(step.Fail)
	}
	return nil
}
