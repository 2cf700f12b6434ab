// Package listen checks and opens the servers' addresses, with plain words for the usual mistakes.
package listen

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/config/confignet"
)

func isTCP(addr confignet.AddrConfig) bool {
	return slices.Contains([]confignet.TransportType{
		confignet.TransportTypeTCP, confignet.TransportTypeTCP4, confignet.TransportTypeTCP6,
	}, addr.Transport)
}

func isUnix(addr confignet.AddrConfig) bool { return addr.Transport == confignet.TransportTypeUnix }

// Validate says what is wrong with an address, and how to write it.
func Validate(addr confignet.AddrConfig) error {
	endpoint := addr.Endpoint
	switch {
	case endpoint == "":
		return errors.New("endpoint is empty: use host:port, such as localhost:13132")
	case strings.HasPrefix(endpoint, "unix:"), isTCP(addr) && strings.HasPrefix(endpoint, "/"):
		path := strings.TrimPrefix(strings.TrimPrefix(endpoint, "unix:"), "//")
		return fmt.Errorf("endpoint %q: for a unix socket, write endpoint: %s and transport: unix", endpoint, path)
	case isUnix(addr), addr.Transport == confignet.TransportTypeNpipe:
		return nil
	case !isTCP(addr):
		return fmt.Errorf("transport is %q: use tcp, tcp4, tcp6, unix or npipe", addr.Transport)
	case strings.Contains(endpoint, "://"):
		return errors.New("endpoint is a URL: use just host:port, such as localhost:13133")
	}
	_, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		if bracketed, isIPv6 := bracket(endpoint); isIPv6 {
			return fmt.Errorf("endpoint %q: an IPv6 address needs brackets and a port, as in %q", endpoint, bracketed)
		}
		return fmt.Errorf("endpoint %q is not host:port, such as localhost:13133", endpoint)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("endpoint %q: the port must be a number from 0 to 65535", endpoint)
	}
	return nil
}

// bracket rewrites a bare IPv6 address, taking its last group for the port if it can be one.
func bracket(endpoint string) (string, bool) {
	if at := strings.LastIndexByte(endpoint, ':'); at > 0 {
		host, port := endpoint[:at], endpoint[at+1:]
		_, portErr := strconv.ParseUint(port, 10, 16)
		if ip, err := netip.ParseAddr(host); err == nil && portErr == nil && ip.Is6() {
			return net.JoinHostPort(host, port), true
		}
	}
	ip, err := netip.ParseAddr(strings.Trim(endpoint, "[]"))
	return net.JoinHostPort(ip.String(), "13133"), err == nil && ip.Is6()
}

// IsLoopback reports whether addr is a TCP address that only this machine can reach.
func IsLoopback(addr confignet.AddrConfig) bool {
	host, _, err := net.SplitHostPort(addr.Endpoint)
	return isTCP(addr) && err == nil && isLoopbackHost(host)
}

// IsLocal reports whether addr is on loopback or a unix socket.
func IsLocal(addr confignet.AddrConfig) bool { return isUnix(addr) || IsLoopback(addr) }

func isLoopbackHost(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// Collide reports whether two addresses are sure to want the same port or socket.
func Collide(a, b confignet.AddrConfig) bool {
	if !isTCP(a) || !isTCP(b) {
		return a.Endpoint != "" && a.Transport == b.Transport && a.Endpoint == b.Endpoint
	}
	hostA, portA, errA := net.SplitHostPort(strings.Replace(a.Endpoint, "localhost:", "127.0.0.1:", 1))
	hostB, portB, errB := net.SplitHostPort(strings.Replace(b.Endpoint, "localhost:", "127.0.0.1:", 1))
	wildcards := []string{"", "0.0.0.0", "::"}
	return errA == nil && errB == nil && portA == portB && portA != "0" && a.Transport == b.Transport &&
		(hostA == hostB || slices.Contains(wildcards, hostA) || slices.Contains(wildcards, hostB))
}
