package fsm

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/extension/extensiontest"
)

type step struct {
	reports statuses
	err     error
}

type scripted struct {
	start, shutdown step
	host            component.Host
}

func (s *scripted) Start(_ context.Context, host component.Host) error {
	s.host = host
	return s.run(s.start)
}

func (s *scripted) Shutdown(context.Context) error { return s.run(s.shutdown) }

func (s *scripted) run(step step) error {
	for _, status := range step.reports {
		componentstatus.ReportStatus(s.host, componentstatus.NewEvent(status))
	}
	return step.err
}

func TestLifecycle(t *testing.T) {
	failure := errors.New("failed")
	for name, test := range map[string]struct {
		component scripted
		want      statuses
	}{
		"silent":               {scripted{}, statuses{starting, ok, stopping, stopped}},
		"reports for itself":   {scripted{start: step{reports: statuses{recoverable}}}, statuses{starting, recoverable, stopping, stopped}},
		"says what we would":   {scripted{start: step{reports: statuses{starting, ok}}, shutdown: step{reports: statuses{stopping, stopped}}}, statuses{starting, ok, stopping, stopped}},
		"Start fails":          {scripted{start: step{err: failure}}, statuses{starting, permanent, stopping, stopped}},
		"Shutdown fails":       {scripted{shutdown: step{err: failure}}, statuses{starting, ok, stopping, permanent}},
		"error on the way out": {scripted{shutdown: step{reports: statuses{recoverable}}}, statuses{starting, ok, stopping, recoverable, stopping, stopped}},
		"fatal":                {scripted{start: step{reports: statuses{fatal}}}, statuses{starting, fatal}},
	} {
		t.Run(name, func(t *testing.T) {
			machines, heard := recording()
			host := machines.Host(newID("a"), componenttest.NewNopHost())
			assert.Equal(t, test.component.start.err, host.Start(t.Context(), &test.component))
			assert.Equal(t, test.component.shutdown.err, host.Shutdown(t.Context(), &test.component))
			assert.Equal(t, test.want, *heard)
		})
	}
}

type ableHost struct {
	extensions map[component.ID]component.Component
	factory    component.Factory
}

func (h *ableHost) GetExtensions() map[component.ID]component.Component { return h.extensions }

func (h *ableHost) GetFactory(component.Kind, component.Type) component.Factory { return h.factory }

func TestTheWrappedHostShowsThrough(t *testing.T) {
	wrapped := &ableHost{map[component.ID]component.Component{component.MustNewID("pprof"): &scripted{}}, extensiontest.NewNopFactory()}
	host := New(nil).Host(newID("a"), wrapped)
	assert.Equal(t, wrapped.extensions, host.GetExtensions())
	assert.Same(t, wrapped.factory, host.GetFactory(component.KindExtension, extensiontest.NopType))
	assert.Same(t, wrapped, host.Unwrap())

	bare := New(nil).Host(newID("a"), nil)
	assert.Empty(t, bare.GetExtensions())
	assert.Nil(t, bare.GetFactory(component.KindExtension, extensiontest.NopType))
}
