//go:build install && linux

package install

import "testing"

// One architecture for each system, since each pair costs minutes on a cold cache.
func TestModuleCompilesForOtherSystems(t *testing.T) {
	folder := clone(t)
	for system, architecture := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		t.Run(system, func(t *testing.T) {
			run(t, folder, "env", "GOOS="+system, "GOARCH="+architecture, "go", "build", "-trimpath", "./...")
		})
	}
}
