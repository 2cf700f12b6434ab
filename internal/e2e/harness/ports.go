package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
)

// Below the range from which the kernel picks, so that no outgoing connection takes a port meanwhile.
const firstPort, portCount = 14000, 18000

var (
	portOffset = rand.Int32N(portCount)
	portsGiven atomic.Int32
)

// FreeAddress returns a loopback host:port on which nothing listens.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	for range 1000 {
		port := firstPort + (portOffset+portsGiven.Add(1))%portCount
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port)))
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return address
		}
	}
	tb.Fatal("no free port")
	return ""
}
