// Package streamlimit bounds the streams that are open, over HTTP and gRPC together.
package streamlimit

import (
	"fmt"
	"sync/atomic"
)

// Max is the most streams that may be open at once.
const Max = 1024

// ErrFull is the refusal of one more.
var ErrFull = fmt.Errorf("%d streams are open, which is the limit: close one, or try again later", Max)

// Limit counts open streams. The zero value is ready.
type Limit struct{ open atomic.Int32 }

// Acquire takes a place, to be given back with Release, or returns ErrFull.
func (l *Limit) Acquire() error {
	for {
		open := l.open.Load()
		if open >= Max {
			return ErrFull
		}
		if l.open.CompareAndSwap(open, open+1) {
			return nil
		}
	}
}

// Release gives a place back.
func (l *Limit) Release() { l.open.Add(-1) }
