package sharedcomponent

import (
	"sync"

	"go.opentelemetry.io/collector/component"
)

// Option adjusts NewMap.
type Option func(*options)

type options struct{ stopAtLast bool }

// WithStopAtLastShutdown keeps a component running until every handle, started or not, has been shut
// down. That suits exporters, which other pipelines may still be draining into. Without it the
// component stops at the first Shutdown, which suits receivers.
func WithStopAtLastShutdown() Option {
	return func(o *options) { o.stopAtLast = true }
}

// Map holds the shared components by key, usually their config. It is safe for concurrent use.
type Map[K comparable, V component.Component] struct {
	options options

	mu      sync.Mutex // guards entries, and each one's handles
	entries map[K]*shared[V]
}

// NewMap returns an empty Map.
func NewMap[K comparable, V component.Component](opts ...Option) *Map[K, V] {
	m := &Map[K, V]{entries: map[K]*shared[V]{}}
	for _, option := range opts {
		option(&m.options)
	}
	return m
}

// LoadOrStore returns a new handle on key's component, calling create if there is none. The key is
// free again once the component is told to stop. create must not use the Map.
func (m *Map[K, V]) LoadOrStore(key K, create func() (V, error)) (*Component[V], error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.entries[key]
	if entry == nil {
		created, err := create()
		if err != nil {
			return nil, err
		}
		entry = &shared[V]{component: created}
		m.entries[key] = entry
	}
	entry.handles++
	return &Component[V]{shared: entry, release: func() bool { return m.release(key, entry) }}, nil
}

// release gives up one handle, and reports whether the component is to stop.
func (m *Map[K, V]) release(key K, entry *shared[V]) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry.handles--
	if m.options.stopAtLast && entry.handles > 0 {
		return false
	}
	if m.entries[key] == entry {
		delete(m.entries, key)
	}
	return true
}
