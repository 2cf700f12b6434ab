package fsm

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/internal/wraphost"
)

var (
	_ component.Host           = (*Host)(nil)
	_ componentstatus.Reporter = (*Host)(nil)
)

// Host is a component.Host whose status reports drive one instance's machine. They do not reach the
// wrapped host. It is safe for concurrent use.
type Host struct {
	machines *Machines
	id       *componentstatus.InstanceID
	wrapped  component.Host
}

// Host returns a host for id that leaves all but status to wrapped.
func (m *Machines) Host(id *componentstatus.InstanceID, wrapped component.Host) *Host {
	return &Host{machines: m, id: id, wrapped: wrapped}
}

// Report feeds an event to the instance's machine.
func (h *Host) Report(event *componentstatus.Event) { h.machines.Report(h.id, event) }

// GetExtensions returns the wrapped host's extensions.
func (h *Host) GetExtensions() map[component.ID]component.Component {
	return wraphost.GetExtensions(h.wrapped)
}

// GetFactory returns the wrapped host's factory, or nil if it has none.
func (h *Host) GetFactory(kind component.Kind, componentType component.Type) component.Factory {
	return wraphost.GetFactory(h.wrapped, kind, componentType)
}

// Unwrap returns the wrapped host, for its other abilities.
func (h *Host) Unwrap() component.Host { return h.wrapped }

// Start starts c on this host. The instance is Starting meanwhile. It is then PermanentError if that
// failed, and otherwise OK, unless c has reported for itself.
func (h *Host) Start(ctx context.Context, c component.Component) error {
	h.Report(componentstatus.NewEvent(starting))
	if err := c.Start(ctx, h); err != nil {
		h.Report(componentstatus.NewPermanentErrorEvent(err))
		return err
	}
	h.machines.reportIfStarting(h.id, componentstatus.NewEvent(ok))
	return nil
}

// Shutdown stops c. The instance is Stopping meanwhile. It is then PermanentError if that failed, and
// otherwise Stopped.
func (h *Host) Shutdown(ctx context.Context, c component.Component) error {
	h.Report(componentstatus.NewEvent(stopping))
	if err := c.Shutdown(ctx); err != nil {
		h.Report(componentstatus.NewPermanentErrorEvent(err))
		return err
	}
	// An error that c reported on its way out has left Stopping, the only way to Stopped.
	if status := h.machines.State(h.id).Status(); status != stopping && status != none {
		h.Report(componentstatus.NewEvent(stopping))
	}
	h.Report(componentstatus.NewEvent(stopped))
	return nil
}
