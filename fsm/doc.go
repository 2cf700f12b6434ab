// Package fsm runs a state machine for each component instance, in which repeated and invalid
// transitions do nothing.
//
// State is one machine, as a plain value. Machines keeps one for each InstanceID and announces their
// transitions. Host lets a component drive its own through componentstatus.ReportStatus.
package fsm
