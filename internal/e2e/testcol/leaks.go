package main

import (
	"fmt"
	"os"

	"go.uber.org/goleak"
)

// reportLeaks prints the goroutines that outlive the collector. The harness fails the test on them.
func reportLeaks() {
	if err := goleak.Find(
		goleak.IgnoreAnyFunction("github.com/readiness/readiness/internal/e2e/testcol/scripted.serveControl"),
		// otlp_http leaves its idle connections open.
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"),
	); err != nil {
		fmt.Fprintln(os.Stderr, "LEAKED GOROUTINES:", err)
	}
}
