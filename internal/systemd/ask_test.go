//go:build unix

package systemd_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/systemd"
	"github.com/readiness/readiness/internal/systemd/systemdtest"
	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

var (
	names   = []string{"queued.service", "masked.service"}
	booting = systemd.State{
		System:      "starting",
		Environment: []string{"LANG=C"},
		Units: map[string]systemd.Unit{
			"queued.service": {LoadState: "loaded", ActiveState: "inactive", HasJob: true},
			"masked.service": {LoadState: "masked", ActiveState: "inactive"},
		},
	}
)

type sockets map[string]func(net.Conn)

func (s sockets) listen(t *testing.T) string {
	root := systemdtest.Root(t)
	for socket, handle := range s {
		systemdtest.Listen(t, root, socket, handle)
	}
	return root
}

// askAgainIfLate allows for a machine so loaded that a prompt answer misses the deadline.
func askAgainIfLate(t *testing.T, root string) (*systemd.State, error) {
	state, err := systemd.Ask(t.Context(), root, names)
	for retries := 3; retries > 0 && err != nil && strings.Contains(err.Error(), "no answer"); retries-- {
		state, err = systemd.Ask(t.Context(), root, names)
	}
	return state, err
}

func TestAskUsesWhicheverSocketAnswers(t *testing.T) {
	answer := systemdtest.Answer(booting)
	for name, listening := range map[string]sockets{
		"private":          {systemd.PrivateSocket: answer},
		"bus":              {systemd.BusSocket: answer},
		"the bus hangs":    {systemd.BusSocket: systemdtest.Hang, systemd.PrivateSocket: answer},
		"the bus hangs up": {systemd.BusSocket: systemdtest.Refuse, systemd.PrivateSocket: answer},
	} {
		t.Run(name, func(t *testing.T) {
			state, err := askAgainIfLate(t, listening.listen(t))
			require.NoError(t, err)
			assert.Equal(t, booting, *state)
		})
	}
}

func TestAskNamesTheCure(t *testing.T) {
	for want, listening := range map[string]sockets{
		"/run/dbus is not mounted":                     {},
		"no answer on /run/dbus/system_bus_socket":     {systemd.BusSocket: systemdtest.Hang},
		"no answer on /run/systemd/private":            {systemd.PrivateSocket: systemdtest.Hang},
		"systemd hung up on /run/systemd/private":      {systemd.PrivateSocket: systemdtest.Refuse},
		"hung up on UID " + strconv.Itoa(os.Geteuid()): {systemd.BusSocket: systemdtest.Refuse},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := askAgainIfLate(t, listening.listen(t))
			require.ErrorContains(t, err, want)
		})
	}
}

func TestRefusalIsToldFromOtherFailures(t *testing.T) {
	_, err := askAgainIfLate(t, sockets{systemd.BusSocket: systemdtest.Refuse}.listen(t))
	require.ErrorIs(t, err, systemd.ErrRefused)
	_, err = systemd.Ask(t.Context(), sockets{}.listen(t), names)
	require.NotErrorIs(t, err, systemd.ErrRefused)
}

func TestAskEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	root := sockets{systemd.BusSocket: func(conn net.Conn) {
		cancel()
		systemdtest.Hang(conn)
	}}.listen(t)

	_, err := systemd.Ask(ctx, root, names)
	require.ErrorIs(t, err, context.Canceled)
}

func TestLinkToASocketStaysUnderTheRoot(t *testing.T) {
	outside := sockets{systemd.BusSocket: systemdtest.Answer(booting)}.listen(t)
	root := systemdtest.Root(t)
	require.NoError(t, os.Symlink(filepath.Join(outside, "run"), filepath.Join(root, "run")))

	_, err := systemd.Ask(t.Context(), root, names)
	require.ErrorContains(t, err, "there is no /run/dbus/system_bus_socket")
}
