package extension

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/internal/tracker"
)

// process is what has to outlive a reload, which builds every extension anew.
var process = &processMemory{}

type processMemory struct {
	started atomic.Bool // the pipelines have been up

	mu    sync.Mutex // guards gates
	gates map[gateKey]tracker.GateMemory
}

// gateKey keeps a gate that was passed from standing in for a stricter one, or another machine's.
type gateKey struct {
	rootPath  string
	readyWhen cloudinit.ReadyWhen
}

func (p *processMemory) gate(key gateKey) tracker.GateMemory {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.gates[key]
}

func (p *processMemory) remember(key gateKey, memory tracker.GateMemory) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gates == nil {
		p.gates = map[gateKey]tracker.GateMemory{}
	}
	memory.Passed = memory.Passed || p.gates[key].Passed
	p.gates[key] = memory
}

// isReloading reports whether the extension that is being built comes after the process's first start.
// If a reload adds the first one, nothing has been remembered, and only the call stack can tell.
func (p *processMemory) isReloading() bool {
	if p.started.Load() {
		return true
	}
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasSuffix(frame.Function, "/otelcol.(*Collector).reloadConfiguration") {
			return true
		}
	}
	return false
}
