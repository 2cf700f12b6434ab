package systemd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/godbus/dbus/v5"
)

const (
	// PrivateSocket answers root from the first moment of boot.
	PrivateSocket = "run/systemd/private"
	// BusSocket answers everyone, but only once the bus has started.
	BusSocket = "run/dbus/system_bus_socket"

	// socketDeadline bounds the whole talk on one socket. Calls hang while
	// systemd reloads, and while the bus is listening but not yet started.
	socketDeadline = 400 * time.Millisecond

	managerName      = "org.freedesktop.systemd1"
	managerPath      = "/org/freedesktop/systemd1"
	managerInterface = "org.freedesktop.systemd1.Manager"
)

// ErrRefused means that the bus hung up on this user. Asking again soon would
// only fill the host's log.
var ErrRefused = errors.New("the system bus hung up")

// Ask reads the state of the systemd whose sockets lie under root. Each call
// makes a connection of its own, so a restart of systemd or of the bus needs
// no recovery. An error names the likely cure.
func Ask(ctx context.Context, root string, units []string) (*State, error) {
	// The bus comes first because a private connection costs PID 1 several milliseconds.
	state, busErr := askOn(ctx, root, BusSocket, units)
	if busErr == nil {
		return state, nil
	}
	state, privateErr := askOn(ctx, root, PrivateSocket, units)
	if privateErr == nil {
		return state, nil
	}
	privateIsForUs := !errors.Is(privateErr, fs.ErrNotExist) && !errors.Is(privateErr, fs.ErrPermission)
	if privateIsForUs && errors.Is(busErr, fs.ErrNotExist) {
		return nil, explain(PrivateSocket, privateErr)
	}
	return nil, explain(BusSocket, busErr)
}

func askOn(ctx context.Context, root, socket string, units []string) (*State, error) {
	ctx, cancel := context.WithTimeout(ctx, socketDeadline)
	defer cancel()

	state, err := converse(ctx, root, socket, units)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return state, err
}

func converse(ctx context.Context, root, socket string, units []string) (*State, error) {
	path, err := securejoin.SecureJoin(root, socket)
	if err != nil {
		return nil, err
	}
	stream, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	// The end of ctx closes the connection, which also frees a blocked call.
	conn, err := dbus.NewConn(stream, dbus.WithContext(ctx))
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	defer conn.Close()

	if err := conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))}); err != nil {
		return nil, err
	}
	if socket == BusSocket {
		// The bus takes calls in order, and if this one fails, so do the next.
		conn.BusObject().GoWithContext(ctx, "org.freedesktop.DBus.Hello", 0, nil)
	}
	return query(ctx, conn.Object(managerName, managerPath), units)
}

// unitRow is one row of ListUnitsByPatterns, in wire order.
type unitRow struct {
	Name, Description, LoadState, ActiveState, SubState, Following string

	Path    dbus.ObjectPath
	JobID   uint32
	JobType string
	JobPath dbus.ObjectPath
}

func query(ctx context.Context, manager dbus.BusObject, units []string) (*State, error) {
	// All three are sent before any is awaited. That saves round trips, and
	// systemd overlooks a lone short call that arrives with the end of the handshake.
	const get = "org.freedesktop.DBus.Properties.Get"
	calls := []*dbus.Call{
		manager.GoWithContext(ctx, get, dbus.FlagNoAutoStart, nil, managerInterface, "SystemState"),
		manager.GoWithContext(ctx, get, dbus.FlagNoAutoStart, nil, managerInterface, "Environment"),
		// Unlike ListUnitsByNames, this does not make systemd load units from disk.
		manager.GoWithContext(ctx, managerInterface+".ListUnitsByPatterns", dbus.FlagNoAutoStart, nil, []string{}, units),
	}
	state := &State{Units: make(map[string]Unit, len(units))}
	var rows []unitRow
	err := (<-calls[0].Done).Store(&state.System)
	if err == nil {
		err = (<-calls[1].Done).Store(&state.Environment)
	}
	if err == nil {
		err = (<-calls[2].Done).Store(&rows)
	}
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		state.Units[row.Name] = Unit{LoadState: row.LoadState, ActiveState: row.ActiveState, HasJob: row.JobID != 0}
	}
	return state, nil
}

// explain words err so that one cause always reads the same: a text that
// varied would count as a change of state.
func explain(socket string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no /%s: the bus has not started, the host has no systemd, or /run/dbus is not mounted under the root path", socket)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("permission denied on /%s: allow it in the security policy", socket)
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("nothing listens on /%s: if it is mounted, mount its folder instead of the socket", socket)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no answer on /%s within %v: systemd or the bus is starting or reloading", socket, socketDeadline)
	case hungUp(err) && socket == BusSocket:
		return fmt.Errorf("%w on UID %d: it serves only users with an account on the host, so run as one, such as 65534", ErrRefused, os.Geteuid())
	case hungUp(err):
		return fmt.Errorf("systemd hung up on /%s: it is restarting, or serves only root there", socket)
	default:
		return fmt.Errorf("/%s: %w", socket, err)
	}
}

func hungUp(err error) bool {
	for _, sign := range []error{
		io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, net.ErrClosed, dbus.ErrClosed,
	} {
		if errors.Is(err, sign) {
			return true
		}
	}
	return false
}
