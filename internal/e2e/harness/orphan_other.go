//go:build !linux

package harness

import "os/exec"

// dieWithParent needs Linux.
func dieWithParent(*exec.Cmd) {}
