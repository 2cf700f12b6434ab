// Package e2e tests the product as its users meet it: in real collectors, over real sockets.
package e2e

import (
	"testing"

	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }
