// Package systemdtest plays systemd's side of D-Bus, for tests that run
// without root. The boot tests check the same client against the real one.
package systemdtest

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/systemd"
)

// Root returns a temporary folder whose path is short enough to hold sockets.
func Root(tb testing.TB) string {
	tb.Helper()
	root, err := os.MkdirTemp("", "root") //nolint:usetesting // TempDir puts the test's name in the path.
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, os.RemoveAll(root)) })
	return root
}

// Listen gives each connection to the socket under root to handle, until the test ends.
func Listen(tb testing.TB, root, socket string, handle func(net.Conn)) {
	tb.Helper()
	path := filepath.Join(root, socket)
	require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o750))
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", path)
	require.NoError(tb, err)

	var handlers sync.WaitGroup
	handlers.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			handlers.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
	tb.Cleanup(func() {
		require.NoError(tb, listener.Close())
		handlers.Wait()
	})
}

// Hang is a handler that never answers.
func Hang(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// Refuse is a handler that hangs up after the handshake, as the bus does on a user without an account.
func Refuse(conn net.Conn) { shakeHands(conn, bufio.NewReader(conn)) }

// Answer returns a handler that answers from state. It hangs up on any call
// that is not one of the few read-only ones.
func Answer(state systemd.State) func(net.Conn) {
	return func(conn net.Conn) {
		in := bufio.NewReader(conn)
		shakeHands(conn, in)
		for {
			call, err := dbus.DecodeMessage(in)
			if err != nil {
				return
			}
			body := replyTo(call, state)
			if body == nil {
				return
			}
			reply := dbus.Message{Type: dbus.TypeMethodReply, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{
				dbus.FieldReplySerial: dbus.MakeVariant(call.Serial()),
				dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(body...)),
			}}
			if reply.EncodeTo(conn, binary.LittleEndian) != nil {
				return
			}
		}
	}
}

func shakeHands(out io.Writer, in *bufio.Reader) {
	for {
		line, err := in.ReadString('\n')
		switch {
		case err != nil || strings.HasPrefix(line, "BEGIN"):
			return
		case strings.HasPrefix(line, "AUTH EXTERNAL"):
			_, _ = io.WriteString(out, "OK 0123456789abcdef0123456789abcdef\r\n")
		default:
			_, _ = io.WriteString(out, "REJECTED EXTERNAL\r\n")
		}
	}
}

type unitRow struct {
	Name, Description, LoadState, ActiveState, SubState, Following string

	Path    dbus.ObjectPath
	JobID   uint32
	JobType string
	JobPath dbus.ObjectPath
}

func replyTo(call *dbus.Message, state systemd.State) []any {
	switch member := call.Headers[dbus.FieldMember].Value(); {
	case member == "Hello":
		return []any{":1.1"}
	case member == "Get" && call.Body[1] == "SystemState":
		return []any{dbus.MakeVariant(state.System)}
	case member == "Get" && call.Body[1] == "Environment":
		return []any{dbus.MakeVariant(state.Environment)}
	case member == "ListUnitsByPatterns":
		names, _ := call.Body[1].([]string)
		var rows []unitRow
		for _, name := range names {
			if unit, known := state.Units[name]; known {
				row := unitRow{Name: name, LoadState: unit.LoadState, ActiveState: unit.ActiveState, Path: "/", JobPath: "/"}
				if unit.HasJob {
					row.JobID = 1
				}
				rows = append(rows, row)
			}
		}
		return []any{rows}
	default:
		return nil
	}
}
