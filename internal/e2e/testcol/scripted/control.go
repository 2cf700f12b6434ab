package scripted

import (
	"encoding/json"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
)

// Usage is what the process holds after a garbage collection.
type Usage struct {
	HeapBytes  uint64
	Goroutines int
}

// ServeControl lets a test drive the scripted components, for the life of the process:
//
//	POST /report?source=receiver:script/a   with a JSON list of Events
//	POST /release?source=receiver:script/a  ends a Step's Block
//	POST /usage                             gives a Usage
//	POST /goroutines                        gives their stacks
func ServeControl(address string) error {
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err == nil {
		go serveControl(listener)
	}
	return err
}

func serveControl(listener net.Listener) {
	mux := http.NewServeMux()
	mux.Handle("POST /report", withScript(func(s *script, r *http.Request) error {
		var events []Event
		if err := json.NewDecoder(r.Body).Decode(&events); err != nil {
			return err
		}
		return report(s.host, events)
	}))
	mux.Handle("POST /release", withScript(func(s *script, r *http.Request) error {
		select {
		case s.release <- struct{}{}:
		case <-r.Context().Done():
		}
		return nil
	}))
	mux.HandleFunc("POST /usage", func(w http.ResponseWriter, _ *http.Request) {
		runtime.GC() // twice, to empty the pools too
		debug.FreeOSMemory()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		_ = json.NewEncoder(w).Encode(Usage{memory.HeapAlloc, runtime.NumGoroutine()})
	})
	mux.HandleFunc("POST /goroutines", func(w http.ResponseWriter, _ *http.Request) {
		_ = pprof.Lookup("goroutine").WriteTo(w, 1)
	})
	server := &http.Server{Handler: mux}
	server.SetKeepAlivesEnabled(false) // an idle connection would look like a leak
	_ = server.Serve(listener)
}

func withScript(do func(*script, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		found, isRunning := running.Load(r.URL.Query().Get("source"))
		if !isRunning {
			http.Error(w, "no such scripted component is running", http.StatusNotFound)
		} else if err := do(found.(*script), r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
}
