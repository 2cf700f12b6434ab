package sharedcomponent

import (
	"context"
	"errors"
	"sync"

	"go.opentelemetry.io/collector/component"
)

var errStopped = errors.New("the shared component has been shut down: get a new handle from LoadOrStore")

// Component is one instance's handle on a shared component. It is safe for concurrent use.
type Component[V component.Component] struct {
	shared   *shared[V]
	release  func() (stop bool)
	instance instance
	shutdown sync.Once
}

type shared[V component.Component] struct {
	component V
	handles   int
	fanout    fanout

	lifecycle sync.Mutex // held through the component's Start and Shutdown; guards the rest
	started   bool
	startErr  error
	stopped   bool
}

// Unwrap returns the shared component.
func (c *Component[V]) Unwrap() V { return c.shared.component }

// Start starts the shared component, or waits for the call that is doing so, and returns that
// call's error. From then on host hears the component's status, beginning with the current one.
func (c *Component[V]) Start(ctx context.Context, host component.Host) error {
	s := c.shared
	s.lifecycle.Lock()
	defer s.lifecycle.Unlock()
	switch {
	case s.startErr != nil:
		return s.startErr
	case s.stopped || !s.fanout.join(&c.instance, host):
		return errStopped
	case !s.started:
		s.started = true
		s.startErr = s.component.Start(ctx, &sharedHost{fanout: &s.fanout, first: host})
	}
	return s.startErr
}

// Shutdown ends this handle's part. The one call that stops the component returns its error.
func (c *Component[V]) Shutdown(ctx context.Context) (err error) {
	c.shutdown.Do(func() {
		s := c.shared
		s.lifecycle.Lock()
		defer s.lifecycle.Unlock()
		defer s.fanout.leave(&c.instance)
		if c.release() && !s.stopped {
			s.stopped = true
			err = s.component.Shutdown(ctx)
		}
	})
	return err
}
