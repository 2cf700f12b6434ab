package tracker

import "sync/atomic"

// signal wakes any number of readers at a cost to the writer that does not depend on their number.
type signal struct{ waiters atomic.Pointer[chan struct{}] }

// next returns a channel that closes after the next fire. Take it before reading the state.
func (s *signal) next() <-chan struct{} {
	for {
		if existing := s.waiters.Load(); existing != nil {
			return *existing
		}
		fresh := make(chan struct{})
		if s.waiters.CompareAndSwap(nil, &fresh) {
			return fresh
		}
	}
}

func (s *signal) fire() {
	if s.waiters.Load() == nil {
		return
	}
	if waiters := s.waiters.Swap(nil); waiters != nil {
		go close(*waiters) // closing wakes each waiter in turn
	}
}
