package tracker

import (
	"testing"

	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }
