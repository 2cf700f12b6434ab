// Package serial delivers values in order without holding a lock during delivery.
package serial

import "sync"

// Queue holds values that await delivery. Its owner's mutex guards it. The zero value is ready.
type Queue[T any] struct {
	pending  []T
	draining bool
}

// Push adds a value. The owner's mutex must be held.
func (q *Queue[T]) Push(value T) { q.pending = append(q.pending, value) }

// Backlogged reports whether so much awaits delivery that the owner should shed what it can. The
// owner's mutex must be held.
func (q *Queue[T]) Backlogged() bool { return len(q.pending) >= 1024 }

// Discard drops all that awaits delivery. The owner's mutex must be held.
func (q *Queue[T]) Discard() { q.pending = nil }

// Idle reports whether all has been delivered. The owner's mutex must be held.
func (q *Queue[T]) Idle() bool { return !q.draining && len(q.pending) == 0 }

// Drain delivers the pending values, unless another call is doing so already: that one then takes
// them over, which is what lets deliver push more. mu is held on entry and on return, and released
// around each delivery.
func (q *Queue[T]) Drain(mu sync.Locker, deliver func(T)) {
	if q.draining {
		return
	}
	q.draining = true
	defer func() { q.draining = false }()
	for len(q.pending) > 0 {
		value := q.pending[0]
		clear(q.pending[:1])
		if len(q.pending) == 1 {
			q.pending = q.pending[:0] // keeps the room, so that the usual single value allocates nothing
		} else {
			q.pending = q.pending[1:]
		}
		unlocked(mu, deliver, value)
	}
}

func unlocked[T any](mu sync.Locker, deliver func(T), value T) {
	mu.Unlock()
	defer mu.Lock()
	deliver(value)
}
