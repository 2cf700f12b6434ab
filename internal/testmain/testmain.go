// Package testmain is the TestMain that every package shares.
package testmain

import (
	"flag"
	"testing"

	"go.uber.org/goleak"
)

// Run runs the tests, then fails if they left a goroutine behind. Property tests get a fixed seed,
// which -rapid.seed overrides.
func Run(m *testing.M, options ...goleak.Option) {
	if seed := flag.Lookup("rapid.seed"); seed != nil {
		if err := seed.Value.Set("1"); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m, options...)
}
