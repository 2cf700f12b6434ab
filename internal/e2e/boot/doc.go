// Package boot tests readyctl and the collector on real boots of systemd and
// cloud-init. Its tests need the build tag "boot", root, a mounted cgroup2 and,
// the first time, a Debian mirror.
//
// A guest is a set of namespaces on an overlay of a Debian root file system.
// It has no network, and its cloud-init is pinned to a local seed. That keeps a
// trusted guest apart from the host; it is no security boundary.
package boot
