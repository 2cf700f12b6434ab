// Package systemd reads the state of systemd and of a few units over D-Bus.
// It changes nothing.
package systemd

// State is one answer from systemd.
type State struct {
	// System is what "systemctl is-system-running" prints.
	System string
	// Environment is the manager's environment, as NAME=value.
	Environment []string
	// Units holds those of the units asked for that are part of this boot, by name.
	Units map[string]Unit
}

// BootOver reports whether every job of the boot has ended.
func (s *State) BootOver() bool { return s.System == "running" || s.System == "degraded" }

// ShuttingDown reports whether the machine is on its way down.
func (s *State) ShuttingDown() bool { return s.System == "stopping" }

// Unit is the state of one unit. The zero value is a unit that is no part of this boot.
type Unit struct {
	LoadState   string
	ActiveState string
	// HasJob is true while a start or a stop is queued or under way.
	HasJob bool
}

// Exists reports whether the unit has a file, even a masked one.
func (u Unit) Exists() bool { return u.LoadState != "" && u.LoadState != "not-found" }

// Masked reports whether the unit cannot be started.
func (u Unit) Masked() bool { return u.LoadState == "masked" }

// Active reports whether the unit is running or, for a oneshot, has succeeded.
func (u Unit) Active() bool { return u.ActiveState == "active" }

// Failed reports whether the unit has ended badly.
func (u Unit) Failed() bool { return u.ActiveState == "failed" }

// Busy reports whether the unit is queued, starting or stopping.
func (u Unit) Busy() bool {
	return u.HasJob || u.ActiveState == "activating" || u.ActiveState == "deactivating"
}
