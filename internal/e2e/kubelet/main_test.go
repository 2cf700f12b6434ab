//go:build kubelet && linux

package kubelet

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

// onHost runs a program on this machine.
func onHost(t *testing.T, program string, arguments ...string) {
	t.Helper()
	output, err := exec.Command(program, arguments...).CombinedOutput()
	require.NoError(t, err, "%s %q\n%s", program, arguments, output)
}
