package grpcserver

import (
	"maps"
	"net"
	"slices"
	"sync"
)

// closingListener can close the connections that it has accepted. A grpc.Server cannot: even its Stop
// waits two minutes for a client that has connected and says nothing.
type closingListener struct {
	net.Listener

	mu   sync.Mutex // guards open, which is nil once they have been closed
	open map[*trackedConn]struct{}
}

type trackedConn struct {
	net.Conn
	listener *closingListener
}

func newClosingListener(listener net.Listener) *closingListener {
	return &closingListener{Listener: listener, open: map[*trackedConn]struct{}{}}
}

func (l *closingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		_ = conn.Close()
		return nil, net.ErrClosed
	}
	tracked := &trackedConn{conn, l}
	l.open[tracked] = struct{}{}
	return tracked, nil
}

func (l *closingListener) closeConnections() {
	l.mu.Lock()
	open := slices.Collect(maps.Keys(l.open))
	l.open = nil
	l.mu.Unlock()
	for _, conn := range open {
		_ = conn.Close()
	}
}

func (c *trackedConn) Close() error {
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}
