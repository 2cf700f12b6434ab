// Package differential runs contrib's health_check and ours side by side, each in a collector of its own.
package differential

import (
	"testing"

	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }
