// Package cloudinit tells whether cloud-init has finished with a machine, and
// how well.
//
// It reads cloud-init's files and, where it can, asks systemd over D-Bus. It
// never runs the cloud-init command, changes nothing and needs no root. When
// in doubt it answers that cloud-init is still running: a late answer costs
// time, but an early one puts work on a half-built machine.
//
// [Read] gives the present verdict, [Watch] follows it, and [ReadyWhen] turns
// it into a gate.
package cloudinit
