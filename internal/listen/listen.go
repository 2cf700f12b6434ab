package listen

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"

	"go.opentelemetry.io/collector/config/confignet"
)

// Open listens on addr by calling open, and explains a failure.
func Open(ctx context.Context, addr confignet.AddrConfig, open func(context.Context) (net.Listener, error)) (net.Listener, error) {
	if isUnix(addr) {
		removeStaleSocket(ctx, addr.Endpoint)
	}
	listener, err := open(ctx)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is taken: stop whatever holds it, or choose another endpoint: %w", addr.Endpoint, err)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %s: %w", addr.Endpoint, err)
	}
	return listener, nil
}

// removeStaleSocket clears what a killed collector leaves behind, which would fail every restart.
// Anything but a socket that nobody listens on is left alone.
func removeStaleSocket(ctx context.Context, path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err == nil {
		_ = conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path) // if this fails, so does listening, with a better message
	}
}
