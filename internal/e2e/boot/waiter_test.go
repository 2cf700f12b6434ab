//go:build boot && linux

package boot

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	ourGate      = "readyctl cloud-init wait"
	upstreamGate = "cloud-init status --wait"
	asNobody     = "setpriv --reuid=65534 --regid=65534 --clear-groups "
)

// waiter is a command that systemd starts at the first moment of boot.
type waiter struct {
	guest *guest
	name  string
}

func (g *guest) addWaiter(name, command string) waiter {
	g.write("etc/"+name+".sh", fmt.Sprintf(
		"%[2]s > /out/%[1]s.log 2>&1\necho $? > /out/%[1]s.tmp\nmv /out/%[1]s.tmp /out/%[1]s.exit\n", name, command))
	g.addUnit(name+".service", "sysinit.target", fmt.Sprintf(
		"[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/sh /etc/%s.sh\n", name))
	return waiter{g, name}
}

func (w waiter) exited() bool { return exists(w.guest.out(w.name + ".exit")) }

func (w waiter) exitedAt() time.Time {
	info, err := os.Stat(w.guest.out(w.name + ".exit"))
	require.NoError(w.guest.tb, err)
	return info.ModTime()
}

// answer waits for the command to end, and returns what it printed and its exit code.
func (w waiter) answer() (string, int) {
	tb := w.guest.tb
	tb.Helper()
	w.guest.await(w.name+" to exit", w.exited)
	printed, err := os.ReadFile(w.guest.out(w.name + ".log"))
	require.NoError(tb, err)
	text, err := os.ReadFile(w.guest.out(w.name + ".exit"))
	require.NoError(tb, err)
	code, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(tb, err)
	return string(printed), code
}
