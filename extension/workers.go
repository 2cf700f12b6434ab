package extension

import (
	"context"
	"sync"
)

// workers are goroutines that stop together.
type workers struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newWorkers() *workers {
	ctx, cancel := context.WithCancel(context.Background())
	return &workers{ctx: ctx, cancel: cancel}
}

func (w *workers) run(work func(context.Context)) { w.running.Go(func() { work(w.ctx) }) }

func (w *workers) stop() {
	w.cancel()
	w.running.Wait()
}
