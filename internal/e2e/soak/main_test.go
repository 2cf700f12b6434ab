//go:build soak

// Package soak loads a real collector in every way at once, and takes it to each of its limits.
package soak

import (
	"flag"
	"testing"
	"time"

	"github.com/readiness/readiness/internal/testmain"
)

var duration = flag.Duration("duration", 30*time.Second, "how long the load lasts")

// kubeletTimeout is a probe's default timeout: past it, a healthy collector counts as dead.
const kubeletTimeout = time.Second

func TestMain(m *testing.M) { testmain.Run(m) }
