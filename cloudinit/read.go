package cloudinit

import (
	"context"
	"errors"
	"runtime"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
	"github.com/readiness/readiness/internal/systemd"
)

// Read returns the present verdict on the host whose "/" is at root. Whatever
// cannot be read makes the verdict unknown, with the path and the cause in its
// Detail. Read gives systemd under a second to answer, and less if ctx ends.
//
// Off Linux, the root "/" reads as not installed.
func Read(ctx context.Context, root string) health.CloudInit {
	host := newHostRoot(root)
	seen := evidence{units: newUnits(askSystemd(ctx, host))}
	seen.files = readFiles(host)
	return seen.judge()
}

func askSystemd(ctx context.Context, root hostRoot) (*systemd.State, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("systemd runs only on Linux")
	}
	return systemd.Ask(ctx, string(root), allUnits)
}

func newUnits(state *systemd.State, err error) units {
	if err != nil {
		return units{answer: health.CloudInitSystemd{Reason: safetext.Message(err.Error())}}
	}
	return units{State: *state, answer: health.CloudInitSystemd{Asked: true}}
}
