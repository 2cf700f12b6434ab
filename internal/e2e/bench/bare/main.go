// Command bare is the least that net/http can do for a probe: the benchmarks' floor.
package main

import (
	"flag"
	"io"
	"log"
	"net/http"
	"time"
)

func main() {
	timeouts := flag.Bool("timeouts", false, "use the default timeouts of a collector's HTTP server")
	flag.Parse()
	server := &http.Server{Addr: flag.Arg(0), Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "ok")
	})}
	if *timeouts {
		server.ReadHeaderTimeout, server.WriteTimeout, server.IdleTimeout = time.Minute, 30*time.Second, time.Minute
	}
	log.Fatal(server.ListenAndServe())
}
